#include "analyzer/compare/document.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/report/sections.h"

namespace gprof::analyzer::compare {
namespace {

std::string markdown_text(std::string_view text) {
  constexpr std::string_view kSpecial = "\\`*_[]<>|~&#$@!";
  std::string escaped;
  for (const char letter : text) {
    if (kSpecial.find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::size_t longest_backtick_run(std::string_view text) {
  std::size_t longest = 0;
  std::size_t run = 0;
  for (const char letter : text) {
    run = letter == '`' ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  return longest;
}

std::string code_span(std::string_view text, bool in_table = false) {
  const std::string fence(longest_backtick_run(text) + 1, '`');
  std::string inside;
  for (const char letter : text) {
    if (letter == '|' && in_table) inside += '\\';
    inside += letter;
  }
  return fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", inside);
}

void end_block(std::string& text) {
  if (!text.empty() && !text.ends_with("\n\n")) text += '\n';
}

}  // namespace

void Document::heading(std::string_view text) {
  if (markdown_) {
    end_block(text_);
    text_ += fmt::format("### {}\n\n", markdown_text(text));
  } else {
    page_.gap();
    page_.line(text);
  }
}

void Document::paragraph(std::string_view text) {
  if (markdown_) {
    end_block(text_);
    text_ += markdown_text(text) + "\n\n";
  } else {
    page_.paragraph("", text);
  }
}

void Document::alert(std::string_view code) {
  if (markdown_) {
    end_block(text_);
    text_ += fmt::format("> {}\n\n", code_span(code));
  } else {
    page_.paragraph(kAlertPrefix, code);
  }
}

void Document::item(std::string_view name, std::string_view text, std::string_view code) {
  const std::string_view colon = name.empty() || text.empty() ? "" : ": ";
  if (markdown_) {
    text_ +=
        fmt::format("- {}{}{}\n", name.empty() ? "" : code_span(name), colon, markdown_text(text));
    if (!code.empty()) text_ += fmt::format("\n  {}\n", code_span(code));
  } else {
    page_.paragraph("- ", fmt::format("{}{}{}", name, colon, text));
    if (!code.empty()) page_.paragraph("    ", code);
  }
}

void Document::code_lines(const std::vector<std::string>& lines) {
  end_block(text_);
  // Never wrapped or cut, since they are to be copied.
  for (const std::string& line : lines) text_ += fmt::format("    {}\n", line);
}

void Document::table(const std::vector<Page::Row>& rows, bool named) {
  if (!markdown_) {
    page_.gap();
    page_.table(rows);
    return;
  }
  end_block(text_);
  for (const Page::Row& row : rows) {
    const bool is_heading = &row == &rows.front();
    for (const std::string& cell : row) {
      const bool is_name = named && !is_heading && &cell == &row.front();
      text_ += fmt::format("| {} ", is_name ? code_span(cell, true) : markdown_text(cell));
    }
    text_ += "|\n";
    if (!is_heading) continue;
    text_ += "|---|";
    for (std::size_t column = 1; column < row.size(); ++column) text_ += "---:|";
    text_ += '\n';
  }
  text_ += '\n';
}

void Document::write(std::ostream& out) const {
  page_.write(out);
  out << std::string_view(text_).substr(0, text_.size() - (text_.ends_with("\n\n") ? 1 : 0));
}

}  // namespace gprof::analyzer::compare
