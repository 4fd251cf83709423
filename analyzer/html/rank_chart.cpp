#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analyzer/html/figures.h"
#include "analyzer/html/markup.h"
#include "analyzer/html/page.h"
#include "analyzer/queries/rank_wording.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer::html {
namespace {

constexpr std::size_t kMostRankRows = 32;
constexpr std::size_t kFewRankRows = 16;
constexpr int kLevels = 20;

// The outline of an area that is as high as each cell's share.
std::string area(const std::vector<Slice>& cells, bool with_communicating) {
  std::string path = fmt::format("M0 {}", kLevels);
  int last = kLevels;
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    const float share =
        cells[cell].computing + (with_communicating ? cells[cell].communicating : 0);
    // Any work at all stays in sight.
    const int height =
        std::clamp(static_cast<int>(std::lround(share * kLevels)), share > 0 ? 1 : 0, kLevels);
    if (std::exchange(last, kLevels - height) != kLevels - height)
      path += fmt::format("H{}V{}", cell, last);
  }
  return path + fmt::format("H{}V{}", cells.size(), kLevels);
}

}  // namespace

std::string rank_chart(const Trace& trace, const Analysis& analysis, const RankMap& map) {
  if (map.rows.empty() || !map.span.valid()) return {};
  const std::size_t each = (map.rows.size() + kMostRankRows - 1) / kMostRankRows;
  const std::size_t shown = (map.rows.size() + each - 1) / each;
  const std::size_t columns = ProcessUse::kSlices / (shown > kFewRankRows ? 2 : 1);
  const Fitted rows = fit(shown, kRanksRoom, [&](std::size_t band) {
    const RankRow& row =
        map.rows[map.most_unusual(band * each, std::min((band + 1) * each, map.rows.size()))];
    const std::vector<Slice> cells = resample(row.cells, map.span, map.span, columns);
    return fmt::format(R"(<span{}>{}</span><svg viewBox="0 0 {} {}" preserveAspectRatio="none"{}>)"
                       "<path class=\"talking\" d=\"{}\"/><path class=\"busy\" d=\"{}\"/></svg>\n",
                       row.straggler ? R"( class="straggler")" : "",
                       escaped(elide_middle(row.name, 24)), columns, kLevels,
                       tooltip(row.name, rank_details(analysis, row.process)), area(cells, true),
                       area(cells, false));
  });
  std::vector<Key> keys = {
      {"busy", "computing"}, {"talking", "only communicating"}, {"cell", idle_in_words(analysis)}};
  if (std::ranges::any_of(map.rows, [](const RankRow& row) { return row.straggler.has_value(); }))
    keys.push_back({"bad", "straggler"});
  return fmt::format(
      R"(<figure><div class="rows ranks{}">{}<span></span><div class="ends"><span>{}</span>)"
      "<span>{}</span></div></div>{}{}{}</figure>\n",
      shown > kFewRankRows ? " many" : "", rows.markup, format_moment(map.span.start),
      format_moment(map.span.end), legend(keys),
      note(each == 1 ? ""
                     : fmt::format("Of {}, each row is the most unusual of {}.",
                                   count_ranks(trace, map.rows.size()), format_count(each))),
      rows.remark("row"));
}

}  // namespace gprof::analyzer::html
