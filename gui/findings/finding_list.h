#pragma once

#include <QListView>

#include "gui/document/selection.h"

namespace gprof::gui {

// The ranked findings or, where there are none, how much that says. With a range selected, it
// leaves out the findings of kernels that did not run in it.
class FindingList : public QListView {
  Q_OBJECT

 public:
  FindingList(const Document& document, Selection& selection);

  // Tall enough for the first few findings.
  [[nodiscard]] QSize sizeHint() const override;

 protected:
  void keyPressEvent(QKeyEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

 private:
  void choose(const QModelIndex& index);
  void follow_selection();
  void follow_range();

  const Document& document_;
  Selection& selection_;
  bool following_ = false;  // the current row is changing, but not by the user's choice
};

// The list under its title and counts.
QWidget* findings_pane(const Document& document, Selection& selection);

}  // namespace gprof::gui
