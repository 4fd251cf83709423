add_subdirectory(format)
if(NOT GPROF_HAVE_CUDA)
  return()
endif()

# gprof_add_gpu_code(OUTPUT SOURCE nvcc-options...) compiles kernels into test-bin/.
function(gprof_add_gpu_code output source)
  add_custom_command(OUTPUT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${output}
    COMMAND ${CMAKE_CUDA_COMPILER} ${ARGN} -o ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${output}
            ${CMAKE_CURRENT_SOURCE_DIR}/${source}
    DEPENDS ${source})
  add_custom_target(${output} DEPENDS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${output})
endfunction()

# One library under several names, in a folder that tests put on the library path.
add_library(stand_in SHARED
  stand_in/driver.cpp stand_in/graphs.cpp stand_in/kernels.cpp stand_in/live_counters.cpp
  stand_in/machine.cpp stand_in/measuring.cpp stand_in/memory.cpp stand_in/sampling.cpp
  stand_in/tracing.cpp)
target_link_libraries(stand_in PRIVATE gprof_cuda_headers ${CMAKE_DL_LIBS})
set(stand_in_folder ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/stand-in)
set_target_properties(stand_in PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${stand_in_folder})
if(GPROF_SANITIZER_INCLUDE)
  target_sources(stand_in PRIVATE stand_in/sanitizer.cpp)
  target_link_libraries(stand_in PRIVATE gprof_sanitizer_headers)
endif()
foreach(name libcupti.so.${CUDAToolkit_VERSION_MAJOR} libsanitizer-public.so)
  add_custom_command(TARGET stand_in POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink libcuda.so.1 ${stand_in_folder}/${name})
endforeach()

add_library(stand_in_nvml SHARED stand_in/nvml.cpp)
set_target_properties(stand_in_nvml PROPERTIES
  OUTPUT_NAME nvidia-ml SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${stand_in_folder})
add_dependencies(stand_in stand_in_nvml)

add_library(no_locks MODULE stand_in/no_locks.cpp)
add_library(faulty_reads MODULE stand_in/faulty_reads.cpp)
add_library(python_probe MODULE python/probe.cpp)
target_link_libraries(python_probe PRIVATE gprof_python)

gprof_add_gpu_code(kernels.cubin scenarios/kernels.cu --cubin -lineinfo -arch=sm_90)
gprof_add_gpu_code(kernels.fatbin scenarios/kernels.cu --fatbin -lineinfo
  -gencode=arch=compute_75,code=compute_75 -gencode=arch=compute_90,code=sm_90)
gprof_add_gpu_code(edited_kernels.cubin programs/edited_kernels.cu --cubin -lineinfo -arch=sm_90)
add_executable(scenarios
  scenarios/annotations.cpp
  scenarios/capturing.cpp
  scenarios/collectives.cpp
  scenarios/decoding.cpp
  scenarios/endings.cpp
  scenarios/floods.cpp
  scenarios/graphs.cpp
  scenarios/long_jobs.cpp
  scenarios/measuring.cpp
  scenarios/phases.cpp
  scenarios/processes.cpp
  scenarios/scenario.cpp
  scenarios/stacks.cpp)
# Optimised, as frames without a frame pointer are the hard ones.
set_source_files_properties(scenarios/stacks.cpp PROPERTIES COMPILE_OPTIONS -O2)
# Linked to the stand-in for its name alone: the library path decides which driver runs.
target_link_libraries(scenarios PRIVATE stand_in gprof_cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(scenarios PRIVATE -g1)
set_target_properties(scenarios PROPERTIES SKIP_BUILD_RPATH ON)
add_dependencies(scenarios kernels.cubin kernels.fatbin edited_kernels.cubin no_locks)

# Two libraries that take each other's place, with frames of different sizes.
foreach(bytes 1024 2048)
  add_library(frame_${bytes} MODULE scenarios/sized_frame.cpp)
  target_compile_options(frame_${bytes} PRIVATE -O2 -DFRAME_BYTES=${bytes})
  add_dependencies(scenarios frame_${bytes})
endforeach()

# PyTorch's libraries by their names. One has a read-only GOT, and the others are bound lazily.
foreach(name c10 c10_cuda torch_cpu)
  add_library(${name} SHARED stand_in/torch.cpp)
  target_compile_options(${name} PRIVATE -O0 -DLIB_${name})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${stand_in_folder}/torch)
  add_dependencies(scenarios ${name})
endforeach()
target_link_libraries(c10_cuda PRIVATE c10)
target_link_options(c10_cuda PRIVATE LINKER:-z,now,-z,relro)
target_link_libraries(torch_cpu PRIVATE c10)
target_link_options(torch_cpu PRIVATE LINKER:--no-as-needed)

foreach(sm IN LISTS GPROF_ARCHITECTURES)
  gprof_add_gpu_code(inspected_${sm}.cubin cubin/inspected_kernels.cu --cubin -lineinfo -arch=sm_${sm})
  list(APPEND inspected_cubins inspected_${sm}.cubin)
endforeach()
set(linked --cubin -rdc=true -dlink -arch=sm_75 -lcudadevrt)
gprof_add_gpu_code(unusual_debug.cubin cubin/unusual_kernels.cu ${linked} -G)
gprof_add_gpu_code(unusual_optimised.cubin cubin/unusual_kernels.cu ${linked} -lineinfo)
add_dependencies(scenarios unusual_optimised.cubin)
gprof_add_test(collector_test
  SOURCES cubin/machine_code_test.cpp cuda/metrics_test.cpp inject/capture_test.cpp
          inject/captured_memory_test.cpp inject/launched_work_test.cpp
          inject/whole_launches_test.cpp inject/stacks_test.cpp
          cubin/unusual_kernels_test.cpp launcher/helper_process_test.cpp
          launcher/planning_test.cpp launcher/source_test.cpp launcher/watch_test.cpp cuda/system_test.cpp replay/tally_test.cpp
          replay/warp_arithmetic_test.cpp store/store_test.cpp trial/trial_test.cpp
  LIBRARIES gprof_collector gprof_launcher gprof_trial
  NEEDS ${inspected_cubins} unusual_debug.cubin unusual_optimised.cubin)
target_sources(collector_test PRIVATE format/library_files_test.cpp)
list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit_include)
target_compile_definitions(collector_test PRIVATE GPROF_TOOLKIT_INCLUDE="${toolkit_include}")
list(JOIN GPROF_ARCHITECTURES , inspected_architectures)
target_compile_definitions(collector_test PRIVATE
  GPROF_INSPECTED_ARCHITECTURES=${inspected_architectures})
