#pragma once

#include "analyzer/present/stacks/frame_names.h"
#include "gui/widgets/theme.h"

namespace gprof::gui {

// The user's own frames are strong, and a library's are grey. `variant` tells neighbours apart.
QColor stack_colour(analyzer::StackRole role, std::size_t variant, const Theme& theme);

}  // namespace gprof::gui
