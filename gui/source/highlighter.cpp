#include "gui/source/highlighter.h"

#include <QStringList>
#include <array>

namespace gprof::gui {
namespace {

// Things that can span lines. A block state is a position here, or -1.
struct Block {
  const char* opener;
  const char* closer;
  bool python;
};
constexpr std::array<Block, 3> kBlocks = {
    {{"/*", "*/", false}, {R"(""")", R"(""")", true}, {"'''", "'''", true}}};

bool is_keyword(QStringView word, bool python) {
  static const QStringList kCpp =
      QString(
          "alignas asm auto bool break case catch char class const constexpr continue decltype "
          "default delete do double else enum extern false float for goto if inline int long "
          "namespace new noexcept nullptr operator private public reinterpret_cast return short "
          "signed size_t sizeof static static_assert static_cast struct switch template this "
          "throw true try typedef typename union unsigned using void volatile while")
          .split(' ');
  static const QStringList kPython =
      QString(
          "False None True and as assert break class continue def del elif else except finally "
          "for from if import in is lambda not or pass raise return try while with yield")
          .split(' ');
  return (python ? kPython : kCpp).contains(word);
}

bool is_cuda_word(QStringView word) {
  static const QStringList kBuiltIns = {"threadIdx", "blockIdx", "blockDim",
                                        "gridDim",   "warpSize", "dim3"};
  return word.startsWith(u"__") || kBuiltIns.contains(word);
}

qsizetype end_of_word(const QString& line, qsizetype at, bool number) {
  const auto belongs = [number](QChar next) {
    return next.isLetterOrNumber() || next == '_' || (number && (next == '.' || next == '\''));
  };
  while (at < line.size() && belongs(line[at])) ++at;
  return at;
}

qsizetype end_of_string(const QString& line, qsizetype start) {
  qsizetype at = start + 1;
  while (at < line.size() && line[at] != line[start]) at += line[at] == '\\' ? 2 : 1;
  return std::min(at + 1, line.size());
}

}  // namespace

Highlighter::Highlighter(QTextDocument* text, const Theme& theme)
    : QSyntaxHighlighter(text), theme_(theme) {}

void Highlighter::choose_language(std::string_view path) {
  python_ = path.ends_with(".py");
}

void Highlighter::set_theme(const Theme& theme) {
  theme_ = theme;
  rehighlight();
}

void Highlighter::highlightBlock(const QString& line) {
  setCurrentBlockState(-1);
  qsizetype at = previousBlockState() >= 0 ? colour_block(line, 0, 0, previousBlockState()) : 0;
  while (at < line.size()) at = colour_token(line, at);
}

qsizetype Highlighter::colour_token(const QString& line, qsizetype start) {
  const QStringView rest = QStringView(line).sliced(start);
  for (int block = 0; block < std::ssize(kBlocks); ++block) {
    const QLatin1String opener(kBlocks[block].opener);
    if (kBlocks[block].python == python_ && rest.startsWith(opener)) {
      return colour_block(line, start, start + opener.size(), block);
    }
  }
  const QColor keyword = theme_.pick(0x7c3aad, 0xc9a0f0);
  const QChar first = rest.front();
  if (python_ ? first == '#' : rest.startsWith(u"//"))
    return colour(start, line.size(), theme_.muted);
  if (first == '"' || first == '\'') {
    return colour(start, end_of_string(line, start), theme_.pick(0x23753a, 0x94d19a));
  }
  if (first == (python_ ? '@' : '#'))
    return colour(start, end_of_word(line, start + 1, false), keyword);
  if (first.isDigit()) {
    return colour(start, end_of_word(line, start, true), theme_.pick(0x0b7285, 0x72cfdd));
  }
  const qsizetype end = end_of_word(line, start, false);
  const QStringView word = rest.first(end - start);
  if (word.isEmpty()) return start + 1;
  if (is_keyword(word, python_)) return colour(start, end, keyword);
  return is_cuda_word(word) ? colour(start, end, theme_.pick(0x1d5fc2, 0x82b4ff)) : end;
}

qsizetype Highlighter::colour_block(const QString& line, qsizetype start, qsizetype search_from,
                                    int block) {
  const QLatin1String closer(kBlocks[block].closer);
  const qsizetype close = line.indexOf(closer, search_from);
  if (close < 0) setCurrentBlockState(block);
  return colour(start, close < 0 ? line.size() : close + closer.size(), theme_.muted);
}

qsizetype Highlighter::colour(qsizetype start, qsizetype end, const QColor& ink) {
  setFormat(static_cast<int>(start), static_cast<int>(end - start), ink);
  return end;
}

}  // namespace gprof::gui
