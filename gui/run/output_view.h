#pragma once

#include <QPlainTextEdit>
#include <QStringDecoder>

namespace gprof::gui {

// The last part of a program's output, as plain text.
class OutputView : public QPlainTextEdit {
  Q_OBJECT

 public:
  OutputView();

  void start_afresh();
  // Terminal codes are dropped, and a carriage return starts its line again, as progress bars want.
  void add(QByteArray bytes);

 private:
  enum class Escape { kNone, kBegun, kSequence };

  [[nodiscard]] bool is_terminal_code(QChar letter);

  QStringDecoder decoder_{QStringDecoder::Utf8};
  Escape escape_ = Escape::kNone;
  bool returned_ = false;
  QString line_;  // the last, which is not yet ended
};

}  // namespace gprof::gui
