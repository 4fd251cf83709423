#pragma once

#include "gui/document/document.h"
#include "gui/widgets/theme.h"

namespace gprof::gui {

// GPU work is strong, and the host's is pale. O(1).
QColor colour_of(const Document& document, EventRef event, const Theme& theme);

// Events a pixel apart are far apart in memory; this lets a lane fetch all of its own at once.
void prefetch_colour(const Document& document, EventRef event);

QColor transfer_colour(analyzer::OpKind kind, bool to_host, const Theme& theme);
QColor frame_colour(const analyzer::Frame& frame, const Theme& theme);
QColor faded(const QColor& colour, const Theme& theme);  // for what a search does not match
// Of all that the profiler itself caused.
QColor pause_colour(const Theme& theme);

}  // namespace gprof::gui
