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
add_subdirectory(benchmarks)
add_subdirectory(fuzz)
if(GPROF_HAVE_CUDA)
  add_subdirectory(gpu)
endif()
if(GPROF_HAVE_QT)
  add_subdirectory(gui)
endif()

# Whole programs under gprof-collect. The frameworks' tests run if this pytest's Python has them.
find_program(GPROF_PYTEST NAMES pytest pytest-3)
set(pytest ${GPROF_PYTEST} -q --build=${PROJECT_BINARY_DIR})
add_test(NAME Gallery.Recordings COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/gallery
  ${CMAKE_CURRENT_SOURCE_DIR}/gpu/test_live_counters.py)
add_test(NAME Formats.ExportsAndImports COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/analyzer)
add_test(NAME Install.IntoAPrefix COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/install)
add_test(NAME Python.Module COMMAND ${PROJECT_SOURCE_DIR}/scripts/test-python ${PROJECT_BINARY_DIR})
add_test(NAME Layers.AreChecked COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/layers)
if(GPROF_HAVE_CUDA)
  # These mostly wait, so they can run beside other tests.
  set(watching collector/test_watch.py collector/test_gpu_state.py collector/test_live_sampling.py)
  list(TRANSFORM watching PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  add_test(NAME Collector.WatchesOnTheStandIn COMMAND ${pytest} ${watching})
  list(TRANSFORM watching PREPEND --ignore=)
  add_test(NAME Collector.OnTheStandIn
    COMMAND ${pytest} ${watching} ${CMAKE_CURRENT_SOURCE_DIR}/collector)
  add_test(NAME Collector.OnTheGpu COMMAND ${pytest} --gpu ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(Collector.OnTheStandIn Collector.OnTheGpu PROPERTIES
    RUN_SERIAL ON SKIP_RETURN_CODE 77 TIMEOUT 1800)
endif()
