// The ticks of the time axis. No Qt.
#pragma once

#include <string>
#include <vector>

#include "gui/timeline/time_scale.h"

namespace gprof::gui {

struct Tick {
  analyzer::Time time = 0;
  std::string label;
};

// Round times, about `spacing` pixels apart or more. Labels are real times, so they jump at a fold.
std::vector<Tick> ruler_ticks(const TimeScale& scale, double spacing);

}  // namespace gprof::gui
