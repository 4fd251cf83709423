#pragma once

#include "gui/app/options.h"

namespace gprof::gui {

// Starts Qt and runs the window until it is closed, or until its screenshot is saved.
// Throws Failure.
void run_app(const Options& options);

// One line on stderr.
void report_failure(std::string_view message);

}  // namespace gprof::gui
