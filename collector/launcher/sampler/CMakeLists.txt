# Samples the program's threads from outside.
add_library(gprof_sampler STATIC
  binary.cpp
  burst_sources.cpp
  code_map.cpp
  fault_guard.cpp
  frame_tree.cpp
  gpu_monitor.cpp
  gpu_readings.cpp
  guest_part.cpp
  helper_process.cpp
  live_process.cpp
  nvml.cpp
  nvml_process.cpp
  other_mounts.cpp
  pace.cpp
  perf_samples.cpp
  proc_file.cpp
  process_tree.cpp
  sample_part.cpp
  sampled_process.cpp
  sampled_thread.cpp
  sampler.cpp
  stack_reader.cpp
  thread_state.cpp
  unwinder.cpp)
target_include_directories(gprof_sampler SYSTEM PRIVATE ${GPROF_DW_INCLUDE})
target_link_libraries(gprof_sampler PUBLIC gprof_python gprof_settings Threads::Threads
  PRIVATE gprof_cuda ${GPROF_DW_LIBRARIES} ${CMAKE_DL_LIBS})
