#pragma once

class QWidget;

namespace gprof::gui {

// Opens a dialog that lists the timeline's mouse actions and keys.
void show_timeline_controls(QWidget* parent);

}  // namespace gprof::gui
