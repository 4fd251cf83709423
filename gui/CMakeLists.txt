add_library(gprof_gui STATIC
  app/banner.cpp
  app/main_window.cpp
  app/message_page.cpp
  app/options.cpp
  app/startup.cpp
  app/trace_tab.cpp
  app/workspace.cpp
  details/details_pane.cpp
  document/document.cpp
  document/load_job.cpp
  document/selection.cpp
  findings/finding_model.cpp
  findings/findings_pane.cpp
  kernels/kernel_model.cpp
  kernels/kernel_pane.cpp
  source/highlighter.cpp
  source/source_pane.cpp
  source/source_view.cpp
  timeline/event_colours.cpp
  timeline/lane_layout.cpp
  timeline/launch_tags.cpp
  timeline/minimap.cpp
  timeline/row_layout.cpp
  timeline/ruler.cpp
  timeline/scene.cpp
  timeline/scene_painter.cpp
  timeline/scene_plot.cpp
  timeline/time_scale.cpp
  timeline/timeline_canvas.cpp
  timeline/timeline_pane.cpp
  widgets/callout.cpp
  widgets/flat_header.cpp
  widgets/labels.cpp
  widgets/pane.cpp
  widgets/plain_text.cpp
  widgets/row_delegate.cpp
  widgets/theme.cpp)
target_link_libraries(gprof_gui
  PUBLIC gprof_analyzer Qt6::Widgets
  PRIVATE Qt6::PrintSupport QCustomPlotQt6::QCustomPlotQt6)
set_target_properties(gprof_gui PROPERTIES AUTOMOC ON)

add_executable(gprof-gui main.cpp)
target_link_libraries(gprof-gui PRIVATE gprof_gui)
