# nvprof's metric names, each with today's formula in nvprof's units, or with none. An event
# with no formula has that of the metric of its name.
file(READ nvprof_metrics.tsv nvprof_metrics)
file(READ nvprof_events.tsv nvprof_events)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS nvprof_metrics.tsv nvprof_events.tsv)
file(CONFIGURE OUTPUT generated/nvprof_metrics_table.h @ONLY CONTENT
"inline constexpr char kNvprofMetricsTable[] = R\"(@nvprof_metrics@)\";
inline constexpr char kNvprofEventsTable[] = R\"(@nvprof_events@)\";\n")

add_subdirectory(sampler)

add_library(gprof_system STATIC
  system/child_process.cpp
  system/installation.cpp
  system/kernel_name.cpp
  system/own_process.cpp
  system/signal_witness.cpp)
target_link_libraries(gprof_system PUBLIC gprof_cuda)

add_library(gprof_launcher STATIC
  addresses_run.cpp
  doctor.cpp
  job.cpp
  job_presence.cpp
  kept_launches.cpp
  machine.cpp
  measuring_run.cpp
  metric_names.cpp
  old_outputs.cpp
  profile.cpp
  rank_share.cpp
  requests.cpp
  trace_lock.cpp
  trace_output.cpp
  measure/device_functions.cpp
  measure/disassembler.cpp
  measure/further_passes.cpp
  measure/instruments.cpp
  measure/job_sharing.cpp
  measure/launch_weights.cpp
  measure/measurer.cpp
  measure/missing_memory.cpp
  measure/passes.cpp
  measure/plan.cpp
  measure/progress_line.cpp
  measure/reasons.cpp
  measure/replay_process.cpp
  measure/result_writer.cpp
  measure/schedule.cpp
  measure/source_keeper.cpp
  measure/traced_classes.cpp
  measure/verification.cpp
  symbols/binaries.cpp
  symbols/compiled_lines.cpp
  symbols/host_names.cpp
  symbols/inductor_cache.cpp
  symbols/linked_libraries.cpp
  symbols/recorded_stacks.cpp
  symbols/shown_lines.cpp
  symbols/symbolizer.cpp
  watch/history.cpp
  watch/own_parts.cpp
  watch/upkeep.cpp)
target_include_directories(gprof_launcher SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated
  ${GPROF_DW_INCLUDE})
target_link_libraries(gprof_launcher PRIVATE ${GPROF_DW_LIBRARIES})
target_link_libraries(gprof_launcher PUBLIC gprof_cubin gprof_loops gprof_replay_protocol gprof_sampler gprof_settings
  gprof_system)

add_executable(gprof-collect main.cpp nvprof_options.cpp options.cpp)
target_link_libraries(gprof-collect PRIVATE gprof_launcher CLI11::CLI11)
add_dependencies(gprof-collect gprof-inject gprof-measure)
# CLI11 is slow to optimise, and runs once.
set_source_files_properties(nvprof_options.cpp options.cpp PROPERTIES COMPILE_OPTIONS -O0)
