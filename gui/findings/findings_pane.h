#pragma once

#include "gui/document/selection.h"
#include "gui/widgets/pane.h"

class QListView;

namespace gprof::gui {

// The ranked findings or, where there are none, how much that says.
class FindingsPane : public Pane {
  Q_OBJECT

 public:
  FindingsPane(const Document& document, Selection& selection);

  // Tall enough for the first few findings.
  [[nodiscard]] QSize sizeHint() const override;

 private:
  void choose(const QModelIndex& index);
  void follow_selection();

  Selection& selection_;
  QListView* list_;
  bool following_ = false;  // the current row is changing, but not by the user's choice
};

}  // namespace gprof::gui
