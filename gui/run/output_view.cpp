#include "gui/run/output_view.h"

#include <QScrollBar>
#include <utility>

#include "gui/widgets/theme.h"

namespace gprof::gui {

OutputView::OutputView() {
  constexpr int kMostLines = 10'000;
  setAccessibleName("Output");
  setReadOnly(true);
  setFont(fixed_font(font()));
  setMaximumBlockCount(kMostLines);
}

void OutputView::start_afresh() {
  clear();
  decoder_.resetState();
  escape_ = Escape::kNone;
  line_.clear();
}

void OutputView::add(QByteArray bytes) {
  constexpr qsizetype kMostBytesAtOnce = 1 << 16;
  constexpr qsizetype kLongestLine = 2000;
  // A program can print faster than text can be laid out.
  if (bytes.size() > kMostBytesAtOnce) {
    bytes = "\n[" + QByteArray::number(bytes.size() - kMostBytesAtOnce) +
            " bytes are not shown]\n" + bytes.right(kMostBytesAtOnce);
  }
  QString ended;
  const QString text = decoder_(bytes);
  for (const QChar letter : text) {
    if (is_terminal_code(letter)) continue;
    if (letter == '\n' || line_.size() == kLongestLine) ended += std::exchange(line_, {}) + '\n';
    if (std::exchange(returned_, letter == '\r') && letter != '\r') line_.clear();
    if (letter >= ' ' || letter == '\t') line_ += letter;
  }
  const bool at_end = verticalScrollBar()->value() == verticalScrollBar()->maximum();
  QTextCursor cursor(document());
  cursor.movePosition(QTextCursor::End);
  cursor.movePosition(QTextCursor::StartOfBlock, QTextCursor::KeepAnchor);
  cursor.insertText(ended + line_);
  if (at_end) verticalScrollBar()->setValue(verticalScrollBar()->maximum());
}

bool OutputView::is_terminal_code(QChar letter) {
  const Escape before = escape_;
  if (letter == '\033') {
    escape_ = Escape::kBegun;
  } else if (before == Escape::kBegun) {
    escape_ = letter == '[' ? Escape::kSequence : Escape::kNone;
  } else if (letter >= '@' || letter == '\n') {
    escape_ = Escape::kNone;
  }
  return letter != '\n' && (before != Escape::kNone || escape_ != Escape::kNone);
}

}  // namespace gprof::gui
