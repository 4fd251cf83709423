gprof_add_test(gui_test OWN_MAIN
  SOURCES
    app_driver.cpp
    command_test.cpp
    layout_test.cpp
    loading_test.cpp
    main.cpp
    odd_traces_test.cpp
    recordings_test.cpp
    sample_traces.cpp
    time_scale_test.cpp
    timeline_test.cpp
    tour_test.cpp
  LIBRARIES gprof_gui gprof_generated_trace Qt6::Test
  NEEDS gprof-gui)
