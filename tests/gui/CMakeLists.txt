gprof_add_test(gui_test OWN_MAIN
  SOURCES
    app_driver.cpp
    command_test.cpp
    layout_test.cpp
    loading_test.cpp
    main.cpp
    odd_traces_test.cpp
    sample_traces.cpp
    time_scale_test.cpp
    timeline_test.cpp
    tour_test.cpp
  LIBRARIES gprof_gui gprof_generated_trace Qt6::Test
  NEEDS gprof-gui)
# Qt's and GoogleTest's headers are then compiled once.
set_target_properties(gui_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
  UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
