#include "analyzer/html/page.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/html/assets.h"
#include "analyzer/html/markup.h"

namespace gprof::analyzer::html {
namespace {

std::size_t indent_of(std::string_view text) {
  return std::min(text.find_first_not_of(' '), text.size());
}

std::string unindented(std::string_view text) {
  return prose(text.substr(indent_of(text)));
}

// "Kernels (counts are for one launch)" has two parts.
std::pair<std::string, std::string> title_and_aside(std::string_view title) {
  const std::size_t open = title.find(" (");
  if (open == std::string_view::npos || !title.ends_with(')')) return {escaped(title), ""};
  const std::string_view aside = title.substr(open + 2, title.size() - open - 3);
  return {escaped(title.substr(0, open)), fmt::format(" <small>{}</small>", escaped(aside))};
}

// A number goes with its words, for sorting.
std::string figure_cell(const Cell& cell, std::string_view unknown) {
  const std::string words = escaped(cell.words(unknown));
  const std::optional<double> number = cell.value.number();
  if (!number) return fmt::format("<td>{}</td>", words);
  return fmt::format(R"(<td data-value="{}"{}>{}</td>)", *number,
                     cell.unit == Unit::kShare ? R"( class="share")" : "", words);
}

std::string table_markup(const Block& block, std::size_t room, const ColourOf& colour_of) {
  const Grid& grid = block.grid;
  std::string headings;
  for (const std::string& heading : grid.headings)
    headings += fmt::format("<th>{}</th>", unindented(heading));
  const Fitted rows = fit(grid.rows.size(), room, [&](std::size_t position) {
    const std::vector<Cell>& cells = grid.rows[position];
    const std::string name = cells.front().words(grid.unknown);
    std::string row = fmt::format(R"(<tr class="{}"><th scope="row"{}>{}</th>)",
                                  colour_of ? colour_of(block, position) : "",
                                  indent_of(name) > 0 ? R"( class="in")" : "", unindented(name));
    for (std::size_t column = 1; column < grid.headings.size(); ++column)
      row += figure_cell(column < cells.size() ? cells[column] : Cell(), grid.unknown);
    return row + "</tr>\n";
  });
  return fmt::format(
      "<div "
      "class=\"table\"><table{}><thead><tr>{}</tr></thead><tbody>\n{}</tbody></table></div>\n{}",
      grid.has_names ? R"( class="names")" : "", headings, rows.markup, rows.remark("row"));
}

// A document shows what belongs to what by indenting, as for a terminal.
std::string line_markup(const Block& block) {
  constexpr std::size_t kIndentOfQuotes = 8;
  const std::size_t indent = indent_of(block.lead + block.text);
  const std::string text = unindented(block.text);
  if (indent_of(block.lead) < block.lead.size()) {
    return fmt::format("<p class=\"hanging{}\"><span>{}</span><span>{}</span></p>\n",
                       indent > 0 ? " in" : "",
                       block.lead == "- " ? "&bull;" : unindented(block.lead), text);
  }
  const bool is_aside = text.starts_with('(') && text.ends_with(')');
  return fmt::format("<p class=\"{}\">{}</p>\n",
                     is_aside                    ? "note"
                     : indent >= kIndentOfQuotes ? "quote"
                     : indent > 0                ? "in"
                                                 : "line",
                     text);
}

std::string block_markup(const Block& block, std::size_t table_room, const ColourOf& colour_of) {
  switch (block.kind) {
    case Block::Kind::kSection:
    case Block::Kind::kHeading:
      return fmt::format("<h3>{}</h3>\n", escaped(block.text));
    case Block::Kind::kLine:
    case Block::Kind::kParagraph:
      return line_markup(block);
    case Block::Kind::kAlert:
      return fmt::format("<p class=\"alert\">{}</p>\n", prose(block.text));
    case Block::Kind::kItem:
      return fmt::format("<p class=\"item {}\"><b>{}</b> {}<code>{}</code></p>\n",
                         colour_of ? colour_of(block, 0) : "", escaped(block.name),
                         escaped(block.text), escaped(block.code));
    case Block::Kind::kDetail:
      return fmt::format("<dl><dt>{}</dt><dd>{}</dd></dl>\n", escaped(block.name),
                         escaped(block.text));
    case Block::Kind::kCommand:
      return fmt::format("<pre class=\"command\">{}</pre>\n", escaped(block.text));
    case Block::Kind::kGrid:
      return table_markup(block, table_room, colour_of);
    case Block::Kind::kGap:
      return "<div class=\"gap\"></div>";
  }
  return {};
}

std::string sources_of(std::span<const Asset> assets) {
  std::string sources;
  for (const Asset& asset : assets) sources += fmt::format(" 'sha256-{}'", asset.sha256);
  return sources;
}

}  // namespace

std::string lay_out(std::span<const Block> blocks, std::size_t room, const ColourOf& colour_of) {
  // A long table leaves room for what comes after it.
  const auto tables = std::ranges::count(blocks, Block::Kind::kGrid, &Block::kind);
  const std::size_t table_room = room * 4 / 5 / std::max<std::size_t>(tables, 1);
  const Fitted fitted = fit(blocks.size(), room, [&](std::size_t position) {
    return block_markup(blocks[position], table_room, colour_of);
  });
  return fitted.markup + fitted.remark("line");
}

Page::Page(std::string_view title, std::string_view subject)
    : title_(escaped(title)), subject_(escaped(subject)) {}

void Page::section(std::string_view title) {
  const auto [name, aside] = title_and_aside(title);
  body_ += closing_;
  if (is_reference_) {
    body_ += fmt::format("<details class=\"reference\"><summary>{}{}</summary>\n", name, aside);
    closing_ = "</details>\n";
    return;
  }
  ++sections_;
  contents_ += fmt::format(R"(<a href="#part-{}">{}</a>)", sections_, name);
  body_ += fmt::format("<section id=\"part-{}\"><h2>{}{}</h2>\n", sections_, name, aside);
}

void Page::add(std::span<const Block> blocks, std::size_t room, Block::Kind opening) {
  auto sections = static_cast<std::size_t>(std::ranges::count(blocks, opening, &Block::kind));
  for (auto first = blocks.begin(); first != blocks.end();) {
    if (first->kind == opening) {
      section(first++->text);
      --sections;
    }
    const auto last = std::ranges::find(first, blocks.end(), opening, &Block::kind);
    const std::string markup = lay_out({first, last}, room / (sections + 1), colour_of);
    room -= std::min(room, markup.size());
    body_ += markup;
    first = last;
  }
}

void Page::add_headline(std::span<const Block> blocks) {
  if (blocks.empty()) return;
  body_ += fmt::format("<h1>{}</h1>\n<div class=\"remarks\">{}</div>\n",
                       escaped(blocks.front().text), lay_out(blocks.subspan(1), kPartRoom));
}

void Page::begin_reference(std::string_view title) {
  section(title);
  is_reference_ = true;
  closing_.clear();
}

void Page::write(std::ostream& out) const {
  out << fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; )"
                     R"(form-action 'none'; require-trusted-types-for 'script'; )"
                     R"(style-src{}; script-src{}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{} - gprof-cuda</title>
)",
                     sources_of(style_sheets()), sources_of(scripts()), title_);
  for (const Asset& sheet : style_sheets()) out << "<style>" << sheet.text << "</style>\n";
  out << fmt::format(
      "</head>\n<body>\n<header><b>{}</b><span>{}</span></header>\n<nav>{}</nav>\n<main>\n", title_,
      subject_, contents_);
  out << body_ << closing_ << (is_reference_ ? "</section>\n" : "") << "</main>\n";
  for (const Asset& script : scripts()) out << "<script>" << script.text << "</script>\n";
  out << "</body>\n</html>\n";
}

}  // namespace gprof::analyzer::html
