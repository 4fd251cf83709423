#include "gui/source/source_view.h"

#include <QPainter>
#include <QScrollBar>
#include <QTextBlock>
#include <algorithm>
#include <array>
#include <utility>

#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"
#include "gui/source/hanging_layout.h"
#include "gui/source/highlighter.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/row_delegate.h"

namespace gprof::gui {
namespace {

constexpr std::array kCostColumns = {std::pair("GPU work", &analyzer::LineCosts::gpu),
                                     std::pair("Waiting", &analyzer::LineCosts::wait),
                                     std::pair("GPU idle", &analyzer::LineCosts::idle)};

// Only the rows' ends are line breaks; Qt would also break at other letters, and so misnumber them.
QString displayable_source(const std::vector<analyzer::SourceRow>& rows) {
  constexpr std::size_t kLongestLine = 2000;
  constexpr std::size_t kTabStop = 4;
  std::string result;
  for (const analyzer::SourceRow& row : rows) {
    std::string_view raw = row.is_gap ? "..." : row.text;
    if (raw.ends_with('\r')) raw.remove_suffix(1);
    std::string line;
    for (const char byte : raw) {
      line.append(byte == '\t' ? kTabStop - line.size() % kTabStop : 1, byte == '\t' ? ' ' : byte);
    }
    result += analyzer::elide_end(analyzer::safe_text(line), kLongestLine);
    if (&row != &rows.back()) result += '\n';
  }
  return QString::fromStdString(result);
}

QTextDocument* hanging_document(QObject* parent) {
  auto* document = new QTextDocument(parent);
  document->setDocumentLayout(new HangingLayout(document));
  return document;
}

}  // namespace

SourceView::SourceView(const Document& document)
    : document_(document),
      margin_(new QWidget(this)),
      titles_(new QWidget(this)),
      highlighter_(new Highlighter(hanging_document(this), Theme(palette()))) {
  setDocument(highlighter_->document());
  setAccessibleName("Source");
  setReadOnly(true);
  setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
  // The fault is often at the end of a long line.
  setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
  setFont(fixed_font(font()));
  margin_->installEventFilter(this);
  titles_->installEventFilter(this);
  connect(this, &QPlainTextEdit::updateRequest, margin_, qOverload<>(&QWidget::update));
}

void SourceView::show_line(const analyzer::Location& location, std::optional<Severity> severity,
                           bool scroll) {
  if (location.source != source_) load(location.source);
  line_ = static_cast<int>(location.line);
  severity_ = severity;
  mark_line();
  if (scroll) scroll_to_line();
}

void SourceView::show_counts(const analyzer::CodeProfile& profile, analyzer::CodeMeasure measure) {
  profile_ = &profile;
  costs_.reset();
  measure_ = measure;
  most_on_a_line_ = 0;
  for (const auto& [line, counts] : profile.lines) {
    most_on_a_line_ = std::max(most_on_a_line_, counts.of(measure));
  }
  const QString widest = shown(analyzer::format_count(most_on_a_line_));
  counts_width_ = most_on_a_line_ == 0 ? 0 : fontMetrics().horizontalAdvance(widest) + 12;
  place_margin();
  margin_->update();
}

void SourceView::show_costs(std::map<std::uint32_t, analyzer::LineCosts> costs) {
  profile_ = nullptr;
  most_on_a_line_ = 0;
  for (const auto& [line, own] : costs_.emplace(std::move(costs))) {
    most_on_a_line_ =
        std::max<std::uint64_t>(most_on_a_line_, std::max({own.gpu, own.wait, own.idle}));
  }
  counts_width_ = fontMetrics().horizontalAdvance("GPU work") + 10;
  place_margin();
  margin_->update();
}

SourceView::LineCount SourceView::count_at(int line, int column) const {
  if (costs_) {
    const auto found = costs_->find(line);
    const Time time = found == costs_->end() ? 0 : found->second.*kCostColumns[column].second;
    if (time == 0) return {};
    return {shown(analyzer::format_cost(found->second, kCostColumns[column].second)),
            static_cast<double>(time) / static_cast<double>(most_on_a_line_)};
  }
  const analyzer::CodeCounts* counts = counts_at(line);
  const std::uint64_t count = counts == nullptr ? 0 : counts->of(measure_);
  if (count == 0) return {};
  return {shown(analyzer::format_count(count)),
          static_cast<double>(count) / static_cast<double>(most_on_a_line_)};
}

void SourceView::changeEvent(QEvent* event) {
  QPlainTextEdit::changeEvent(event);
  if (event->type() != QEvent::PaletteChange) return;
  highlighter_->set_theme(Theme(palette()));
  mark_line();
}

void SourceView::resizeEvent(QResizeEvent* event) {
  QPlainTextEdit::resizeEvent(event);
  place_margin();
  // The line is often chosen before the view has its size. The event is the viewport's, which also
  // changes when a scroll bar appears, and that must not undo the reader's scrolling.
  if (std::exchange(last_size_, size()) != size()) scroll_to_line();
}

void SourceView::mouseReleaseEvent(QMouseEvent* event) {
  QPlainTextEdit::mouseReleaseEvent(event);
  if (!textCursor().hasSelection()) choose_line(line_at(event->position().toPoint().y()));
}

bool SourceView::eventFilter(QObject* watched, QEvent* event) {
  if (watched == titles_ && event->type() == QEvent::Paint) {
    paint_titles();
    return true;
  }
  if (watched == margin_ && event->type() == QEvent::Paint) {
    paint_margin();
    return true;
  }
  if (watched == margin_ && event->type() == QEvent::MouseButtonPress) {
    const int line = line_at(static_cast<QMouseEvent*>(event)->position().toPoint().y());
    if (const auto flag = worst_findings_.find(line); flag != worst_findings_.end()) {
      emit flag_clicked(flag->second);
    } else {
      choose_line(line);
    }
    return true;
  }
  if (watched == margin_ && event->type() == QEvent::ToolTip) {
    const int line = line_at(static_cast<QHelpEvent*>(event)->y());
    const analyzer::CodeCounts* counts = counts_at(line);
    margin_->setToolTip(counts == nullptr
                            ? QString()
                            : tooltip_html("Line " + std::to_string(line),
                                           code_details(document_.trace, *profile_, *counts)));
  }
  return QPlainTextEdit::eventFilter(watched, event);
}

void SourceView::load(Index source) {
  source_ = source;
  worst_findings_.clear();
  const std::vector<analyzer::Finding>& findings = document_.analysis.findings;
  for (Index finding = 0; finding < findings.size(); ++finding) {
    const analyzer::Location& location = findings[finding].location;
    if (location.source == source) worst_findings_.emplace(location.line, finding);
    const std::optional<analyzer::HostPlace>& host = findings[finding].host;
    if (host && location.source == analyzer::kNone &&
        host->file == document_.trace.sources[source].path) {
      worst_findings_.emplace(host->line, finding);
    }
  }
  highlighter_->choose_language(document_.trace.sources[source].path);
  rows_ = analyzer::list_source(document_.trace.sources[source]);
  setPlainText(displayable_source(rows_));
  place_margin();
}

int SourceView::line_of(const QTextBlock& block) const {
  const auto row = static_cast<std::size_t>(block.blockNumber());
  return row < rows_.size() && !rows_[row].is_gap ? static_cast<int>(rows_[row].line) : 0;
}

QTextBlock SourceView::block_of(int line) const {
  const auto row =
      std::ranges::find(rows_, static_cast<std::uint32_t>(line), &analyzer::SourceRow::line);
  if (row == rows_.end()) return {};
  return document()->findBlockByNumber(static_cast<int>(row - rows_.begin()));
}

int SourceView::line_at(int y) const {
  return line_of(cursorForPosition({0, y}).block());
}

const analyzer::CodeCounts* SourceView::counts_at(int line) const {
  if (profile_ == nullptr) return nullptr;
  const auto found = profile_->lines.find({source_, line});
  return found == profile_->lines.end() ? nullptr : &found->second;
}

void SourceView::choose_line(int line) {
  if (line == 0) return;
  if (line != line_) severity_.reset();
  line_ = line;
  mark_line();
  emit line_clicked({source_, static_cast<std::uint32_t>(line)});
}

void SourceView::mark_line() {
  const QTextBlock block = block_of(line_);
  if (!block.isValid()) return setExtraSelections({});
  const Theme theme(palette());
  QTextEdit::ExtraSelection mark{QTextCursor(block), {}};
  // With its line feed, so that every row of a wrapped line is marked to the edge.
  mark.cursor.movePosition(block.next().isValid() ? QTextCursor::NextBlock
                                                  : QTextCursor::EndOfBlock);
  mark.cursor.setPosition(block.position(), QTextCursor::KeepAnchor);
  mark.format.setBackground(theme.tint(severity_ ? theme.of(*severity_) : theme.accent));
  mark.format.setProperty(QTextFormat::FullWidthSelection, true);
  setExtraSelections({mark});
}

void SourceView::scroll_to_line() {
  const QTextBlock block = block_of(line_);
  if (!block.isValid()) return;
  // A finding's causes are above it; a kernel's body is below its first line.
  const int lines_in_view = viewport()->height() / fontMetrics().lineSpacing();
  verticalScrollBar()->setValue(block.firstLineNumber() - lines_in_view / (severity_ ? 2 : 6));
  // Lines may wrap only now that they are in view. If it can't all be seen, its start is.
  QTextCursor cursor(block);
  for (const auto end : {QTextCursor::EndOfBlock, QTextCursor::StartOfBlock}) {
    cursor.movePosition(end);
    setTextCursor(cursor);
    ensureCursorVisible();
  }
}

void SourceView::place_margin() {
  const std::uint32_t last_line = rows_.empty() ? 1 : rows_.back().line;
  const int width = fontMetrics().horizontalAdvance(QString::number(last_line)) +
                    fontMetrics().height() + 16 + columns() * counts_width_;
  const QMargins wanted(width, costs_ ? fontMetrics().height() + 6 : 0, 0, 0);
  if (wanted != viewportMargins()) setViewportMargins(wanted);
  const QRect room = contentsRect();
  margin_->setGeometry(room.left(), room.top() + wanted.top(), width, room.height() - wanted.top());
  titles_->setGeometry(room.left(), room.top(), width + viewport()->width(), wanted.top());
}

int SourceView::columns() const {
  return costs_ ? static_cast<int>(kCostColumns.size()) : 1;
}

QRect SourceView::cell_area(int column, int top) const {
  return {margin_->width() - (columns() - column) * counts_width_, top, counts_width_,
          fontMetrics().height()};
}

void SourceView::paint_titles() {
  const Theme theme(palette());
  QPainter painter(titles_);
  painter.setFont(font());
  painter.fillRect(titles_->rect(), blend(theme.base, theme.text, 0.04));
  painter.fillRect(0, titles_->height() - 1, titles_->width(), 1, theme.rule);
  for (int column = 0; column < columns(); ++column) {
    paint_text(painter, cell_area(column, 2).adjusted(0, 0, -6, 0), kCostColumns[column].first,
               theme.muted, Qt::AlignRight);
  }
}

void SourceView::paint_margin() {
  const Theme theme(palette());
  QPainter painter(margin_);
  painter.setFont(font());
  painter.fillRect(margin_->rect(), blend(theme.base, theme.text, 0.04));
  for (QTextBlock block = firstVisibleBlock(); block.isValid(); block = block.next()) {
    const QRect bounds = blockBoundingGeometry(block).translated(contentOffset()).toRect();
    if (bounds.top() > margin_->height()) break;
    const int line = line_of(block);
    if (line == 0) continue;
    const int side = fontMetrics().height();
    paint_text(painter, QRect(0, bounds.top(), cell_area(0, 0).left() - 6, side),
               QString::number(line), line == line_ ? theme.text : theme.muted, Qt::AlignRight);
    for (int column = 0; column < columns(); ++column) {
      const LineCount count = count_at(line, column);
      if (count.heat == 0) continue;
      const QRect cell = cell_area(column, bounds.top());
      painter.fillRect(cell, theme.heat(count.heat));
      paint_text(painter, cell.adjusted(0, 0, -6, 0), count.text, theme.text, Qt::AlignRight);
    }
    if (const auto flag = worst_findings_.find(line); flag != worst_findings_.end()) {
      paint_flag(painter, QRectF(4, bounds.top() + 1, side - 1, side - 1),
                 document_.analysis.findings[flag->second].severity, theme);
    }
  }
}

}  // namespace gprof::gui
