#pragma once

#include <QWidget>

#include "gui/document/selection.h"

class QLabel;
class QStackedWidget;

namespace gprof::gui {

class Callout;
class LineLabel;
class SourceView;

// The selected finding's evidence and advice, over its source line.
class SourcePane : public QWidget {
  Q_OBJECT

 public:
  SourcePane(const Document& document, Selection& selection);

 private:
  void follow_selection();
  void show_finding(const analyzer::Finding& finding);
  void show_kernel(Index kernel);
  // `problem` says why there is no source, or why it may mislead.
  void show_source(const analyzer::Location& location, std::optional<Severity> severity,
                   const std::string& problem);

  const Document& document_;
  const Selection& selection_;
  Callout* card_;
  LineLabel* title_;
  QLabel* evidence_;
  QLabel* advice_;
  LineLabel* place_;
  QLabel* caveat_;
  QStackedWidget* pages_;
  SourceView* view_;
  QLabel* absence_;  // in place of the view
};

}  // namespace gprof::gui
