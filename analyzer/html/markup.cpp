#include "analyzer/html/markup.h"

#include <fmt/format.h>

#include <regex>

#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer::html {

std::string clipped(std::string_view text) {
  // In bytes, since any number of combining marks take no column.
  constexpr std::size_t kLongestText = 3000;
  std::string safe = safe_text(text.substr(0, 2 * kLongestText));
  if (safe.size() <= kLongestText) return safe;
  std::size_t end = kLongestText;
  while ((static_cast<unsigned char>(safe[end]) & 0xc0) == 0x80) --end;  // inside a character
  return safe.substr(0, end) + "...";
}

std::string escaped(std::string_view text) {
  std::string markup;
  for (const char letter : clipped(text)) {
    if (std::string_view("&<>\"'").find(letter) == std::string_view::npos) {
      markup += letter;
    } else {
      markup += fmt::format("&#{};", static_cast<int>(letter));
    }
  }
  return markup;
}

std::string prose(std::string_view text) {
  static const std::regex unbroken(
      R"( (--[a-z][a-z-]{0,30}|~?[0-9][0-9.,]{0,20} (?:[num]?s|(?:[KMGT]i)?B)\b))");
  return std::regex_replace(escaped(text), unbroken, R"( <span class="unbroken">$1</span>)");
}

// Safe text has no tab and no line end.
std::string tooltip(std::string_view title, const std::vector<Detail>& details) {
  std::string text = escaped(title);
  for (const Detail& detail : details)
    text += fmt::format("\n{}\t{}", escaped(detail.name), escaped(detail.value));
  return fmt::format(R"( data-tip="{}")", text);
}

std::string timeline_link(Span span) {
  return fmt::format(R"( data-span="{} {}")", span.start, span.end);
}

std::string note(std::string_view text) {
  return text.empty() ? "" : fmt::format("<p class=\"note\">{}</p>\n", prose(text));
}

std::string Fitted::remark(std::string_view noun) const {
  if (left_out == 0) return {};
  return fmt::format(
      "<p class=\"thinned\">Left out to keep this file small: {}. The text report has all.</p>\n",
      counted(left_out, fmt::format("more {}", noun)));
}

Fitted fit(std::size_t count, std::size_t room,
           const std::function<std::string(std::size_t position)>& item) {
  Fitted fitted{.left_out = count};
  for (; fitted.left_out > 0; --fitted.left_out) {
    const std::string next = item(count - fitted.left_out);
    if (fitted.markup.size() + next.size() > room) break;
    fitted.markup += next;
  }
  return fitted;
}

std::string legend(const std::vector<Key>& keys) {
  std::string items;
  for (const Key& key : keys)
    items += fmt::format(R"(<li><i class="{}"></i>{}</li>)", key.colour, escaped(key.words));
  return fmt::format("<ul class=\"legend\">{}</ul>\n", items);
}

std::string switcher(const std::vector<View>& views) {
  if (views.size() == 1) return views.front().markup;
  std::string buttons;
  std::string panels;
  for (const View& view : views) {
    const bool is_first = &view == &views.front();
    buttons +=
        fmt::format(R"(<button aria-pressed="{}">{}</button>)", is_first, escaped(view.name));
    panels += fmt::format("<div{}>{}</div>\n", is_first ? "" : " hidden", view.markup);
  }
  return fmt::format("<div class=\"switcher\"><div class=\"choices\">{}</div>\n{}</div>\n", buttons,
                     panels);
}

std::string percent(double part, double whole) {
  return fmt::format("{:.3f}%", whole > 0 ? 100 * part / whole : 0);
}

}  // namespace gprof::analyzer::html
