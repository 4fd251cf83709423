#pragma once

#include <QPlainTextEdit>
#include <map>
#include <optional>

#include "analyzer/queries/code_profile.h"
#include "analyzer/queries/source_listing.h"
#include "analyzer/stats/host/host_lines.h"
#include "gui/document/document.h"

namespace gprof::gui {

class Highlighter;

// A stored source file, with line numbers, counts, and a flag at each line that has a finding.
class SourceView : public QPlainTextEdit {
  Q_OBJECT

 public:
  explicit SourceView(const Document& document);

  // Scrolls to the line, and marks it in the colour of `severity` or, with none, neutrally.
  void show_line(const analyzer::Location& location, std::optional<Severity> severity,
                 bool scroll = true);

  // The profile must last until the next is shown.
  void show_counts(const analyzer::CodeProfile& profile, analyzer::CodeMeasure measure);

  // In place of the counts: a column each for GPU work, waiting and idle time, by line.
  void show_costs(std::map<std::uint32_t, analyzer::LineCosts> costs);

  struct LineCount {
    QString text;  // empty where nothing was counted
    double heat = 0;
  };
  [[nodiscard]] LineCount count_at(int line, int column = 0) const;
  // The line of the file that a block shows; 0 for a gap.
  [[nodiscard]] int line_of(const QTextBlock& block) const;

 signals:
  void line_clicked(const gprof::analyzer::Location& location);
  void flag_clicked(gprof::analyzer::Index finding);

 protected:
  void changeEvent(QEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void load(Index source);
  [[nodiscard]] QTextBlock block_of(int line) const;
  [[nodiscard]] int line_at(int y) const;
  [[nodiscard]] const analyzer::CodeCounts* counts_at(int line) const;
  void choose_line(int line);
  void mark_line();
  void scroll_to_line();
  void place_margin();
  void paint_margin();
  void paint_titles();
  [[nodiscard]] int columns() const;
  [[nodiscard]] QRect cell_area(int column, int top) const;

  const Document& document_;
  QWidget* margin_;
  QWidget* titles_;  // of the columns of costs
  Highlighter* highlighter_;
  Index source_ = analyzer::kNone;
  std::vector<analyzer::SourceRow> rows_;  // one for each block
  std::map<int, Index> worst_findings_;    // by line
  const analyzer::CodeProfile* profile_ = nullptr;
  analyzer::CodeMeasure measure_{};
  std::optional<std::map<std::uint32_t, analyzer::LineCosts>> costs_;
  std::uint64_t most_on_a_line_ = 0;
  int counts_width_ = 0;  // of one column
  QSize last_size_;
  int line_ = 0;
  std::optional<Severity> severity_;
};

}  // namespace gprof::gui
