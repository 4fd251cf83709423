#pragma once

#include <QSyntaxHighlighter>
#include <string_view>

#include "gui/widgets/theme.h"

namespace gprof::gui {

// Colours CUDA C++, and the Python that Triton and Numba kernels are written in.
class Highlighter : public QSyntaxHighlighter {
 public:
  Highlighter(QTextDocument* text, const Theme& theme);

  // Takes effect on the next text.
  void choose_language(std::string_view path);
  void set_theme(const Theme& theme);

 protected:
  void highlightBlock(const QString& line) override;

 private:
  // Each colours from `start`, and returns where to go on.
  qsizetype colour_token(const QString& line, qsizetype start);
  qsizetype colour_block(const QString& line, qsizetype start, qsizetype search_from, int block);
  qsizetype colour(qsizetype start, qsizetype end, const QColor& ink);

  Theme theme_;
  bool python_ = false;
};

}  // namespace gprof::gui
