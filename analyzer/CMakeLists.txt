add_library(gprof_analyzer STATIC
  analysis.cpp
  export/export.cpp
  export/formats.cpp
  export/legacy_csv.cpp
  metrics/activity.cpp
  metrics/first_launch.cpp
  metrics/kernel_stats.cpp
  metrics/not_measured.cpp
  metrics/run_times.cpp
  metrics/sample_weights.cpp
  metrics/source_counts.cpp
  model/join_measurements.cpp
  model/kept_waiting.cpp
  model/link_calls.cpp
  model/loader.cpp
  model/merge.cpp
  model/nvtx.cpp
  model/part.cpp
  model/span.cpp
  model/trace.cpp
  occupancy.cpp
  report/json_report.cpp
  report/page.cpp
  report/sections.cpp
  report/summary.cpp
  report/text_report.cpp
  report/wording.cpp
  rules/bank_conflict.cpp
  rules/divergence.cpp
  rules/divergent_branch.cpp
  rules/finding.cpp
  rules/gathers.cpp
  rules/library_kernels.cpp
  rules/rules.cpp
  rules/uncoalesced_global.cpp
  rules/wasteful_lines.cpp
  text/kernel_names.cpp
  text/kind_names.cpp
  text/safe_text.cpp
  text/units.cpp
  timeline/describe_event.cpp
  timeline/folded_time.cpp
  timeline/lane.cpp
  timeline/navigation.cpp
  timeline/timeline.cpp)
target_link_libraries(gprof_analyzer PUBLIC gprof_format PRIVATE fmt::fmt nlohmann_json::nlohmann_json)

add_executable(gprof-analyze cli/commands.cpp cli/main.cpp)
target_link_libraries(gprof-analyze PRIVATE gprof_analyzer fmt::fmt CLI11::CLI11)
# CLI11 is slow to optimise, and runs once.
set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_OPTIONS -O0)
