#include "analyzer/report/page.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/text/safe_text.h"

namespace gprof::analyzer {
namespace {

constexpr std::size_t kColumnGap = 2;
constexpr std::size_t kNarrowestNames = 16;
constexpr std::size_t kDetailNameWidth = 21;

std::string padding(std::string_view text, std::size_t width) {
  std::string blanks(width - std::min(width, display_width(text)), ' ');
  return blanks;
}

}  // namespace

void Page::line(std::string_view text) {
  lines_.push_back(elide_end(text, kWidth));
}

void Page::paragraph(std::string_view prefix, std::string_view text, std::size_t most_lines) {
  const std::size_t indent = display_width(prefix);
  const std::size_t width = kWidth - std::min(indent, kWidth - kNarrowestNames);
  std::vector<std::string> lines = wrap(text, width);
  if (lines.size() > most_lines) {
    std::string& last = lines[most_lines - 1];
    last = elide_end(fmt::format("{} {} ...", last, lines[most_lines]), width);
    lines.resize(most_lines);
  }
  for (const std::string& wrapped : lines) {
    const bool first = &wrapped == &lines.front();
    lines_.push_back((first ? std::string(prefix) : std::string(indent, ' ')) + wrapped);
  }
}

void Page::table(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], display_width(row[column]));
    }
  }
  std::size_t figures = 0;
  for (std::size_t column = 1; column < widths.size(); ++column) {
    figures += widths[column] + kColumnGap;
  }
  widths[0] = std::min(widths[0], kWidth - std::min(figures, kWidth - kNarrowestNames));

  for (const Row& row : rows) {
    std::string text = elide_middle(row[0], widths[0]);
    text += padding(text, widths[0]);
    for (std::size_t column = 1; column < row.size(); ++column) {
      text += padding(row[column], widths[column] + kColumnGap);
      text += row[column];
    }
    text.erase(text.find_last_not_of(' ') + 1);
    lines_.push_back(std::move(text));
  }
}

void Page::details(std::string_view indent, const std::vector<Detail>& details) {
  for (const Detail& detail : details) {
    paragraph(fmt::format("{}{}{}  ", indent, detail.name, padding(detail.name, kDetailNameWidth)),
              detail.value);
  }
}

void Page::gap() {
  if (!lines_.empty() && !lines_.back().empty()) lines_.emplace_back();
}

void Page::append(const Page& other) {
  lines_.insert(lines_.end(), other.lines_.begin(), other.lines_.end());
}

void Page::write(std::ostream& out) const {
  for (const std::string& text : lines_) {
    if (!text.empty() || &text != &lines_.back()) out << text << '\n';
  }
}

}  // namespace gprof::analyzer
