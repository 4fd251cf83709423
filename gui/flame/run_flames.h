#pragma once

#include "gui/document/selection.h"
#include "gui/flame/flame_pane.h"

class QComboBox;

namespace gprof::gui {

// The flame graphs of a document's unfolded ranks: in the selected range, or else in the steady
// steps or the whole run. Choosing a box selects its line and its longest launch or gap.
class RunFlames : public FlamePane {
  Q_OBJECT

 public:
  RunFlames(const Document& document, Selection& selection);

 private:
  RunFlames(const Document& document, Selection& selection, QComboBox* part);

  void offer_parts();
  void count();
  void choose(const FlameCanvas& canvas, Index box);

  const Document& document_;
  Selection& selection_;
  QComboBox* part_;
  Span example_;  // of the box that was chosen last
  Task counting_;
};

}  // namespace gprof::gui
