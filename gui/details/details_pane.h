#pragma once

#include <QTextEdit>

#include "gui/document/selection.h"

namespace gprof::gui {

// All that is known about the selected event and kernel or, with neither, about the run.
class DetailsPane : public QTextEdit {
  Q_OBJECT

 public:
  enum class First { kEvent, kKernel };

  DetailsPane(const Document& document, const Selection& selection, First first);

 protected:
  void changeEvent(QEvent* event) override;

 private:
  void follow_selection();

  const Document& document_;
  const Selection& selection_;
  First first_;
};

}  // namespace gprof::gui
