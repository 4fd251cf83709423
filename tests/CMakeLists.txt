find_package(GTest REQUIRED)
include(GoogleTest)

# Test programs stay out of bin/ and lib/, which hold only what users run.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)

add_library(gprof_test_support STATIC support/run_program.cpp support/scratch_folder.cpp)
target_compile_definitions(gprof_test_support PUBLIC
  GPROF_BIN_DIR="${PROJECT_BINARY_DIR}/bin"
  GPROF_TEST_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
  GPROF_RECORDINGS_DIR="${CMAKE_CURRENT_SOURCE_DIR}/recordings")

# gprof_add_test(NAME SOURCES ... [LIBRARIES ...] [NEEDS targets...] [OWN_MAIN])
function(gprof_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "OWN_MAIN" "" "SOURCES;LIBRARIES;NEEDS")
  add_executable(${name} ${arg_SOURCES})
  # GoogleTest's macros take several times longer to optimise than to run.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE gprof_test_support GTest::gmock ${arg_LIBRARIES})
  if(NOT arg_OWN_MAIN)
    target_link_libraries(${name} PRIVATE GTest::gtest_main)
  endif()
  if(arg_NEEDS)
    add_dependencies(${name} ${arg_NEEDS})
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)
endfunction()

add_subdirectory(collector)
add_subdirectory(analyzer)
if(GPROF_HAVE_CUDA)
  add_subdirectory(benchmarks)
  add_subdirectory(gpu)
endif()
if(GPROF_HAVE_QT)
  add_subdirectory(gui)
endif()
