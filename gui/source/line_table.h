#pragma once

#include "gui/document/selection.h"

namespace gprof::gui {

// The user's lines in the whole job, the costliest first: in a steady step, if steps are most of
// it.
QWidget* line_table(const Document& document, Selection& selection);

// Which part of the run its times are of.
QString line_table_remark(const Document& document);

}  // namespace gprof::gui
