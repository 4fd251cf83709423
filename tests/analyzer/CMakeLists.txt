# Also for the GUI's tests.
add_library(gprof_generated_trace STATIC generated_job.cpp generated_trace.cpp generated_watch.cpp)
target_link_libraries(gprof_generated_trace PUBLIC gprof_queries gprof_test_support)

gprof_add_test(analyzer_test
  SOURCES command_test.cpp kernels_test.cpp model_test.cpp occupancy_test.cpp text_test.cpp
    recordings_test.cpp tables_test.cpp
  LIBRARIES gprof_generated_trace nlohmann_json::nlohmann_json
  NEEDS gprof-analyze)
gprof_add_test(advice_test
  SOURCES addresses_test.cpp framework_rules_test.cpp host_rules_test.cpp kernel_fixes_test.cpp
    idle_causes_test.cpp line_rules_test.cpp
    run_rules_test.cpp ranks_test.cpp stalls_test.cpp verdict_test.cpp
  LIBRARIES gprof_generated_trace nlohmann_json::nlohmann_json)
if(GPROF_HAVE_CUDA)
  target_link_libraries(analyzer_test PRIVATE gprof_cuda_headers)
  set_source_files_properties(occupancy_test.cpp PROPERTIES COMPILE_DEFINITIONS GPROF_HAVE_CUDA)
endif()

gprof_add_test(compare_test
  SOURCES compare_command_test.cpp compare_test.cpp gate_test.cpp steps_test.cpp large_tables_test.cpp
    html_test.cpp library_test.cpp open_ranges_test.cpp round_trip_test.cpp set_apart_test.cpp
    stretch_test.cpp
  LIBRARIES gprof_library gprof_html gprof_generated_trace nlohmann_json::nlohmann_json
  NEEDS gprof-analyze)
gprof_add_test(replays_test SOURCES faults_test.cpp gpu_state_test.cpp live_counters_test.cpp host_loading_test.cpp likeness_test.cpp replays_compared_test.cpp
    unusual_kernels_test.cpp windows_test.cpp
  LIBRARIES gprof_generated_trace nlohmann_json::nlohmann_json
  NEEDS gprof-analyze)
gprof_add_test(privacy_test SOURCES privacy_test.cpp
  LIBRARIES gprof_generated_trace
  NEEDS gprof-analyze)
