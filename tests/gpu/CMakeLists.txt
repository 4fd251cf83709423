# Programs for the tests that need a GPU. Building them needs none.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin/gpu)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-g1>" "$<$<COMPILE_LANGUAGE:CXX>:-g1>")

add_executable(unusual programs/unusual.cu programs/unoptimised.cu)
target_link_libraries(unusual PRIVATE CUDA::cuda_driver)
set_target_properties(unusual PROPERTIES CUDA_RUNTIME_LIBRARY Shared CUDA_SEPARABLE_COMPILATION ON)
target_link_options(unusual PRIVATE $<HOST_LINK:LINKER:-rpath,${CUDAToolkit_LIBRARY_DIR}>)
set_source_files_properties(programs/unoptimised.cu PROPERTIES COMPILE_OPTIONS -G)
set_source_files_properties(programs/unusual.cu PROPERTIES COMPILE_OPTIONS -lineinfo)

add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>")

add_library(plug_in MODULE programs/plug_in.cu)
set_target_properties(plug_in PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
add_executable(managed_variable programs/managed_variable.cu)

add_library(runtime_cases OBJECT programs/runtime_cases.cu)
foreach(runtime Static Shared)
  string(TOLOWER ${runtime}_runtime program)
  add_executable(${program} $<TARGET_OBJECTS:runtime_cases>)
  target_link_libraries(${program} PRIVATE CUDA::cuda_driver ${CMAKE_DL_LIBS})
  set_target_properties(${program} PROPERTIES CUDA_RUNTIME_LIBRARY ${runtime} LINKER_LANGUAGE CUDA)
  target_link_options(${program} PRIVATE LINKER:-rpath,${CUDAToolkit_LIBRARY_DIR})
endforeach()

# The shared runtime keeps it small.
set(kinds graphs.cu lanes.cu launches.cu main.cu memory.cu sizes.cu twin.cu)
list(TRANSFORM kinds PREPEND programs/kinds/)
add_executable(kinds ${kinds})
target_link_libraries(kinds PRIVATE CUDA::cuda_driver)
set_target_properties(kinds PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
target_link_options(kinds PRIVATE LINKER:-rpath,${CUDAToolkit_LIBRARY_DIR})

# Slow to compile, so the driver does most of it.
add_executable(random_accesses programs/random_accesses.cu)
set_target_properties(random_accesses PROPERTIES CUDA_ARCHITECTURES "75-virtual;80-virtual")

add_executable(live_counters programs/live_counters.cu)
set_target_properties(live_counters PROPERTIES CUDA_ARCHITECTURES "75-virtual;80-virtual")

add_executable(units programs/units.cu)
set_target_properties(units PROPERTIES CUDA_ARCHITECTURES "75-virtual;80-virtual")

if(TARGET CUDA::cublas)
  add_executable(libraries programs/libraries.cu)
  target_link_libraries(libraries PRIVATE CUDA::cublas)
  # Thrust is slow to compile, so only once: the driver compiles this for later chips.
  set_target_properties(libraries PROPERTIES CUDA_ARCHITECTURES 75-virtual)
endif()
