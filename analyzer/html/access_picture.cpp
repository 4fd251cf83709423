#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "analyzer/html/figures.h"
#include "analyzer/html/markup.h"
#include "analyzer/stats/addresses/access_map.h"
#include "analyzer/stats/addresses/pattern_wording.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer::html {
namespace {

// In the picture's own units. Lanes and banks share their columns.
constexpr double kLeftMargin = 62;
constexpr double kColumn = 24;
constexpr double kAllColumns = kColumn * kWarpSize;
constexpr double kCellHeight = 18;
constexpr double kTargetsTop = 54;

struct Drawing {
  std::string shapes;
  double height = 0;

  void box(std::string_view colour, double x, double y, double width, double tall) {
    shapes +=
        fmt::format(R"(<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.2f}" height="{:.1f}"/>)",
                    colour, x, y, width, tall);
    height = std::max(height, y + tall);
  }
  void label(std::string_view style, double x, double top, std::string_view text) {
    shapes += fmt::format(R"(<text class="{}" x="{:.0f}" y="{:.0f}">{}</text>)", style, x, top + 13,
                          text);
    height = std::max(height, top + kCellHeight);
  }
  void numbered_cell(std::uint32_t number, double top, bool is_used) {
    box(is_used ? "cell" : "unused", kLeftMargin + kColumn * number + 1, top, kColumn - 2,
        kCellHeight);
    label(fmt::format("middle{}{}", is_used ? "" : " muted", number % 4 == 0 ? "" : " minor"),
          middle_of(number), top, std::to_string(number));
  }
  void link(std::string_view colour, std::uint32_t lane, double x) {
    shapes += fmt::format(
        R"(<path class="link {0}" d="M{1} {2}C{1} {3} {4:.1f} {3} {4:.1f} {5}"/>)", colour,
        middle_of(lane), kCellHeight, (kCellHeight + kTargetsTop) / 2, x, kTargetsTop);
  }
  static double middle_of(std::uint32_t column) { return kLeftMargin + kColumn * (column + 0.5); }
};

void draw_sectors(Drawing& drawing, const WarpAccess& access) {
  constexpr double kWidestSector = 150;
  constexpr double kSectorHeight = 24;
  constexpr double kDigitWidth = 7;
  const std::vector<SectorUse> sectors = sector_map(access);
  const auto count = static_cast<double>(sectors.size());
  const double pitch = std::min(kAllColumns / count, kWidestSector);
  drawing.label("muted", 0, kTargetsTop + 3, "sectors");
  double labelled_to = 0;
  for (std::size_t at = 0; at < sectors.size(); ++at) {
    const SectorUse& sector = sectors[at];
    const bool adjoins =
        at + 1 == sectors.size() || sectors[at + 1].offset == sector.offset + kBytesInSector;
    const double left =
        kLeftMargin + (kAllColumns - pitch * count) / 2 + pitch * static_cast<double>(at) + 1;
    const double byte = (pitch - (adjoins ? 2 : std::max(3.0, pitch / 5))) / kBytesInSector;
    drawing.box("wasted", left, kTargetsTop, byte * kBytesInSector, kSectorHeight);
    for (std::uint32_t first = 0; first < kBytesInSector; ++first) {
      const int used = std::countr_one(sector.used_bytes >> first);
      if (used > 0)
        drawing.box("busy", left + byte * first, kTargetsTop, byte * used, kSectorHeight);
      first += used;
    }
    for (std::uint32_t rest = sector.lanes; rest != 0; rest &= rest - 1) {
      const int lane = std::countr_zero(rest);
      const auto place = static_cast<double>(access.addresses[lane] % kBytesInSector);
      drawing.link("busy", lane, left + byte * (place + access.bytes / 2.0));
    }
    const std::string offset = "+" + format_count(sector.offset);
    const double end = left + kDigitWidth * static_cast<double>(offset.size());
    if (left < labelled_to || end > kLeftMargin + kAllColumns) continue;
    drawing.label("muted minor", left, kTargetsTop + kSectorHeight, offset);
    labelled_to = end + 2 * kDigitWidth;
  }
}

void draw_banks(Drawing& drawing, const WarpAccess& access) {
  constexpr double kTallestStack = 96;
  constexpr double kTurnsTop = kTargetsTop + kCellHeight + 3;
  const std::vector<Wavefront> passes = bank_map(access);
  const double row = std::min(kCellHeight, kTallestStack / static_cast<double>(passes.size()));
  drawing.label("muted", 0, kTargetsTop, "banks");
  drawing.label("muted", 0, kTurnsTop, "turns");
  std::uint32_t linked = 0;
  for (std::uint32_t bank = 0; bank < kBanks; ++bank) {
    bool is_used = false;
    double top = kTurnsTop;
    for (const Wavefront& pass : passes) {
      const std::string_view colour = pass.is_conflict ? "bad" : "busy";
      if (pass.lanes[bank] != 0) {
        is_used = true;
        drawing.box(colour, kLeftMargin + kColumn * bank + 1, top, kColumn - 2, row * 0.75);
      }
      for (std::uint32_t rest = pass.lanes[bank] & ~linked; rest != 0; rest &= rest - 1)
        drawing.link(colour, std::countr_zero(rest), Drawing::middle_of(bank));
      linked |= pass.lanes[bank];
      top += row;
    }
    drawing.numbered_cell(bank, kTargetsTop, is_used);
  }
}

}  // namespace

std::string access_picture(const Pattern& pattern) {
  const WarpAccess& access = *pattern.example;
  Drawing drawing;
  drawing.label("muted", 0, 0, "lanes");
  for (std::uint32_t lane = 0; lane < kWarpSize; ++lane)
    drawing.numbered_cell(lane, 0, (access.active >> lane & 1) != 0);
  (is_shared(access) ? draw_banks : draw_sectors)(drawing, access);
  return fmt::format(
      "<figure class=\"access\"><figcaption>One warp: {0}.</figcaption>"
      "<svg role=\"img\" aria-label=\"{0}\" viewBox=\"0 0 {1} "
      "{2:.0f}\">{3}</svg>{4}</figure>\n",
      escaped(describe_cost(access)), kLeftMargin + kAllColumns, drawing.height + 1, drawing.shapes,
      legend(is_shared(access)
                 ? std::vector<Key>{{"busy", "served at once"}, {"bad", "waits for a busy bank"}}
                 : std::vector<Key>{{"busy", "bytes used"}, {"wasted", "moved and not used"}}));
}

}  // namespace gprof::analyzer::html
