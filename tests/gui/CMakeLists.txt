gprof_add_test(gui_test OWN_MAIN
  SOURCES
    addresses_test.cpp
    app_driver.cpp
    command_test.cpp
    compare_test.cpp
    figures_test.cpp
    habits_test.cpp
    imported_test.cpp
    layout_test.cpp
    loading_test.cpp
    main.cpp
    odd_traces_test.cpp
    ranks_test.cpp
    recordings_test.cpp
    replays_test.cpp
    run_test.cpp
    sample_traces.cpp
    selection_test.cpp
    small_window_test.cpp
    stacks_test.cpp
    tables_test.cpp
    time_scale_test.cpp
    timeline_test.cpp
    tour_test.cpp
    views_test.cpp
    windows_test.cpp
  LIBRARIES gprof_gui gprof_generated_trace Qt6::Test
  NEEDS gprof-analyze gprof-gui)

add_executable(write_samples EXCLUDE_FROM_ALL write_samples.cpp sample_traces.cpp)
target_link_libraries(write_samples PRIVATE gprof_generated_trace)
set_target_properties(write_samples PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/test-bin)
