// One HTML file, made of sections. It holds its style and scripts, and may load nothing.
#pragma once

#include <functional>
#include <ostream>
#include <span>
#include <string>
#include <string_view>

#include "analyzer/present/document.h"

namespace gprof::analyzer::html {

// The most bytes that each part of a page may take. Whatever does not fit is thinned, and says so.
inline constexpr std::size_t kPartRoom = 60'000;  // of ReportParts, but for the next two
inline constexpr std::size_t kTablesRoom = 300'000;
inline constexpr std::size_t kKernelsRoom = 700'000;
inline constexpr std::size_t kFindingsRoom = 900'000;
inline constexpr std::size_t kStepsRoom = 150'000;
inline constexpr std::size_t kHistoryRoom = 300'000;
inline constexpr std::size_t kRanksRoom = 500'000;
inline constexpr std::size_t kRooflineRoom = 300'000;
inline constexpr std::size_t kFlamesRoom = 1'400'000;
inline constexpr std::size_t kTimelineRoom = 3'800'000;
inline constexpr std::size_t kFrameRoom = 500'000;  // the style, scripts, headings and remarks
static_assert(12 * kPartRoom + kHistoryRoom + 2 * kTablesRoom + kKernelsRoom + kFindingsRoom +
                  kStepsRoom + kRanksRoom + kRooflineRoom + kFlamesRoom + kTimelineRoom +
                  kFrameRoom <
              10'000'000);

// The class of an item, or of one row of a table. It may be empty.
using ColourOf = std::function<std::string_view(const Block& block, std::size_t row)>;

// Blocks with no section of their own: a title among them becomes a lesser heading.
std::string lay_out(std::span<const Block> blocks, std::size_t room,
                    const ColourOf& colour_of = {});

class Page {
 public:
  // Both are text. The second says what ran.
  Page(std::string_view title, std::string_view subject);

  // Begins one, and lists it in the contents. What the title has in brackets is set apart.
  void section(std::string_view title);
  void add(std::string_view markup) { body_ += markup; }
  // Their titles of the kind `opening` begin sections, which share the room.
  void add(std::span<const Block> blocks, std::size_t room,
           Block::Kind opening = Block::Kind::kSection);
  // The first block is the page's headline.
  void add_headline(std::span<const Block> blocks);
  // Sections after this are for looking things up, and are closed until the reader opens them.
  void begin_reference(std::string_view title);

  void write(std::ostream& out) const;

  ColourOf colour_of;

 private:
  std::string title_;
  std::string subject_;
  std::string contents_;
  std::string body_ = "<section>\n";
  std::string closing_ = "</section>\n";  // what the end of `body_` lacks
  std::size_t sections_ = 0;
  bool is_reference_ = false;
};

}  // namespace gprof::analyzer::html
