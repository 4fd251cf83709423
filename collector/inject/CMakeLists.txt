# What the launcher tells the collector.
add_library(gprof_settings STATIC kernel_filter.cpp settings.cpp)
target_link_libraries(gprof_settings PRIVATE nlohmann_json::nlohmann_json)

add_library(gprof_collector STATIC
  call_dispatcher.cpp
  capture_control.cpp
  collector.cpp
  driver_calls.cpp
  early_exit.cpp
  kernel_launch.cpp
  recorder.cpp
  session.cpp
  measure/budget.cpp
  measure/code_drop.cpp
  measure/graph_measurer.cpp
  measure/in_place.cpp
  measure/instruments.cpp
  measure/kernel_book.cpp
  measure/launch_gate.cpp
  measure/measurer.cpp
  measure/module_catalog.cpp
  measure/policy.cpp
  measure/program_state.cpp
  measure/progress_line.cpp
  measure/readings.cpp
  measure/reasons.cpp
  measure/replay.cpp
  measure/result_writer.cpp
  measure/workbench.cpp
  trace/activity_buffers.cpp
  trace/activity_kinds.cpp
  trace/activity_translator.cpp
  trace/cache_requests.cpp
  trace/cupti_records.cpp
  trace/launch_times.cpp
  trace/tracer.cpp)
target_link_libraries(gprof_collector PUBLIC gprof_cuda gprof_settings Threads::Threads)

# What every injected library has, whoever calls it.
add_library(gprof_guest OBJECT nvtx.cpp process_end.cpp)
target_link_libraries(gprof_guest PUBLIC gprof_collector)

# A guest in someone else's process: it brings its own C++ runtime, exports only its entry points,
# and is never unloaded.
function(gprof_add_guest_library name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE gprof_guest)
  target_link_options(${name} PRIVATE -static-libstdc++ LINKER:-z,nodelete LINKER:-z,defs
    LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
endfunction()

gprof_add_guest_library(gprof-inject entry_point.cpp)
