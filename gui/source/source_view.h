#pragma once

#include <QPlainTextEdit>
#include <map>
#include <optional>

#include "gui/document/document.h"

namespace gprof::gui {

class Highlighter;

// A stored source file, with line numbers and a flag at each line that has a finding.
class SourceView : public QPlainTextEdit {
  Q_OBJECT

 public:
  explicit SourceView(const Document& document);

  // Scrolls to the line, and marks it in the colour of `severity` or, with none, neutrally.
  void show_line(const analyzer::Location& location, std::optional<Severity> severity);

 signals:
  void flag_clicked(gprof::analyzer::Index finding);

 protected:
  void changeEvent(QEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void load(Index source);
  void mark_line();
  void scroll_to_line();
  void place_margin();
  void paint_margin();

  const Document& document_;
  QWidget* margin_;
  Highlighter* highlighter_;
  Index source_ = analyzer::kNone;
  std::map<int, Index> worst_findings_;  // by line
  QSize last_size_;
  int line_ = 0;
  std::optional<Severity> severity_;
};

}  // namespace gprof::gui
