# What the launcher tells the collector.
add_library(gprof_settings STATIC alarm.cpp counter_wait.cpp kernel_filter.cpp launchers.cpp
  settings.cpp window_schedule.cpp)
target_link_libraries(gprof_settings PUBLIC gprof_store)

add_library(gprof_collector STATIC
  capture_control.cpp
  driver_calls.cpp
  graph_queries.cpp
  kernel_launch.cpp
  nccl_calls.cpp
  program_state.cpp
  recorder.cpp
  session.cpp
  window_keeper.cpp
  capture/argument_classes.cpp
  capture/backlog.cpp
  capture/capture_policy.cpp
  capture/capture_taker.cpp
  capture/capturer.cpp
  capture/class_book.cpp
  capture/graph_book.cpp
  capture/graph_reader.cpp
  capture/managed_memory.cpp
  capture/memory_reader.cpp
  capture/module_book.cpp
  capture/piece_keeper.cpp
  capture/reach.cpp
  capture/snapshot.cpp
  capture/texture_book.cpp
  capture/timing_events.cpp
  entry/call_dispatcher.cpp
  entry/collector.cpp
  entry/graph_nodes.cpp
  entry/launch_leak.cpp
  stacks/backward_frames.cpp
  stacks/code_origin.cpp
  stacks/frame_rule.cpp
  stacks/frame_tree.cpp
  stacks/host_stacks.cpp
  stacks/imports.cpp
  stacks/known_calls.cpp
  stacks/loaded_binary.cpp
  stacks/pool_book.cpp
  stacks/python_stacks.cpp
  stacks/stack_taker.cpp
  stacks/torch_hooks.cpp
  stacks/unwinder.cpp
  trace/activity_buffers.cpp
  trace/activity_kinds.cpp
  trace/activity_translator.cpp
  trace/cache_requests.cpp
  trace/code_facts.cpp
  trace/copy_sizes.cpp
  trace/cupti_records.cpp
  trace/end_markers.cpp
  trace/flusher.cpp
  trace/graph_sampler.cpp
  trace/graph_tracer.cpp
  trace/graph_traits.cpp
  trace/graphs/graph_sample.cpp
  trace/graphs/sample_book.cpp
  trace/graphs/whole_launches.cpp
  trace/graphs/whole_switch.cpp
  trace/held_work.cpp
  trace/launch_times.cpp
  trace/launched_work.cpp
  trace/long_kernel.cpp
  trace/recording_pauses.cpp
  trace/rest_keeper.cpp
  trace/stream_book.cpp
  trace/submissions.cpp
  trace/tracer.cpp
  trace/untraced_calls.cpp
  trace/unwanted_calls.cpp)
# Nothing of it is exported, so the compiler may inline all of it.
target_compile_options(gprof_collector PRIVATE -fno-semantic-interposition)
target_include_directories(gprof_collector SYSTEM PRIVATE ${GPROF_XXHASH_INCLUDE})
target_link_libraries(gprof_collector
  PUBLIC gprof_cubin gprof_cuda gprof_python gprof_settings Threads::Threads)

# A guest in someone else's process: it brings its own C++ runtime, exports only its entry points,
# and is never unloaded.
add_library(gprof-inject MODULE entry/entry_point.cpp nvtx.cpp process_end.cpp)
target_link_libraries(gprof-inject PRIVATE gprof_collector)
target_link_options(gprof-inject PRIVATE -static-libstdc++ LINKER:-z,nodelete LINKER:-z,defs
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
