// The pieces that all of the page is made of. A std::string that is returned in this folder is
// markup, and the program's text gets into one only through escaped() or prose().
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/present/wording.h"

namespace gprof::analyzer::html {

// Safe text, of at most a few thousand bytes. A longer one ends with "...".
std::string clipped(std::string_view text);

// clipped(), for an element's content or a quoted attribute.
std::string escaped(std::string_view text);

// escaped(), for sentences: no line breaks within an option such as --mode, or in 5 ms.
std::string prose(std::string_view text);

// The attribute from which the page's script makes a tooltip.
std::string tooltip(std::string_view title, const std::vector<Detail>& details);
// The attribute with which a click shows that time on the timeline.
std::string timeline_link(Span span);

// A remark in small print. Nothing if it is empty.
std::string note(std::string_view text);

// As many of `count` items as fit in `room` bytes, from the first.
struct Fitted {
  std::string markup;
  std::size_t left_out = 0;

  // Says how many were left out, if any.
  [[nodiscard]] std::string remark(std::string_view noun) const;
};
Fitted fit(std::size_t count, std::size_t room,
           const std::function<std::string(std::size_t position)>& item);

struct Key {
  std::string_view colour;  // a class of page.css
  std::string words;
};
std::string legend(const std::vector<Key>& keys);

// Buttons that choose among views of one thing. With only one, it is that view alone.
struct View {
  std::string name;
  std::string markup;
};
std::string switcher(const std::vector<View>& views);

// 100 times `part` over `whole`, for a length in SVG.
std::string percent(double part, double whole = 1);

}  // namespace gprof::analyzer::html
