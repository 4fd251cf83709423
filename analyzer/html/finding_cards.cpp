#include <fmt/format.h>

#include <algorithm>

#include "analyzer/html/figures.h"
#include "analyzer/html/markup.h"
#include "analyzer/html/page.h"
#include "analyzer/queries/code_profile.h"
#include "analyzer/queries/host_code.h"
#include "analyzer/queries/source_listing.h"
#include "analyzer/report/sections.h"
#include "analyzer/stats/host/place_wording.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer::html {
namespace {

constexpr std::uint32_t kLinesAround = 4;
constexpr std::size_t kLongestSourceLine = 400;
constexpr std::size_t kOtherLinesRoom = 10'000;
constexpr std::size_t kCardsOpen = 6;

std::string untabbed(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  std::string text;
  for (const char letter : line.substr(0, kLongestSourceLine))
    text += letter == '\t' ? std::string_view("    ") : std::string_view(&letter, 1);
  return line.size() > kLongestSourceLine ? text + "..." : text;
}

CodeProfile profile_behind(const Trace& trace, const Analysis& analysis, const Finding& finding) {
  const auto kernel = std::ranges::find(analysis.kernels, finding.kernel, &KernelStats::kernel);
  if (kernel == analysis.kernels.end() || finding.scope != Scope::kLine) return {};
  const auto shape = std::ranges::find(kernel->shapes, finding.shape, &ShapeStats::shape);
  return shape == kernel->shapes.end() ? CodeProfile()
                                       : code_profile(trace, *shape, finding.sample);
}

// The finding's line among its neighbours. Those of a kernel have their counts.
std::string excerpt(const Trace& trace, const Analysis& analysis, const Finding& finding) {
  const Location at = finding.location.source == kNone && finding.host
                          ? host_source(trace, *finding.host).location
                          : finding.location;
  if (text_at(trace.sources, at).empty()) return {};
  CodeProfile profile = profile_behind(trace, analysis, finding);
  if (profile.launches > 1) profile = {};  // sums over a graph's nodes are no launch's counts
  const CodeMeasure measure = measure_behind(finding);
  std::vector<SourceRow> rows = list_source(trace.sources[at.source]);
  std::erase_if(rows, [&](const SourceRow& row) {
    return std::max(row.line, at.line) - std::min(row.line, at.line) > kLinesAround;
  });
  const auto has_text = [](const SourceRow& row) { return !row.text.empty(); };
  rows.erase(std::find_if(rows.rbegin(), rows.rend(), has_text).base(), rows.end());
  rows.erase(rows.begin(), std::ranges::find_if(rows, has_text));
  const bool has_counts = std::ranges::count(profile.measures, measure) > 0;
  std::string markup = has_counts ? fmt::format("<p>{}</p>", name_of(measure)) : "";
  for (const SourceRow& row : rows) {
    const auto counts = profile.lines.find({at.source, row.line});
    const bool is_counted = counts != profile.lines.end();
    markup +=
        fmt::format("<div{}{}><i>{}</i><code>{}</code><em>{}</em></div>\n",
                    row.line == at.line ? R"( class="blamed")" : "",
                    is_counted ? tooltip(fmt::format("line {}", row.line),
                                         code_details(trace, profile, counts->second))
                               : "",
                    row.is_gap ? "..." : std::to_string(row.line), escaped(untabbed(row.text)),
                    has_counts && is_counted && counts->second.of(measure) > 0
                        ? format_count(counts->second.of(measure))
                        : "");
  }
  return fmt::format("<div class=\"source\">{}</div>\n", markup);
}

std::string other_lines(const Trace& trace, const Finding& finding) {
  std::vector<std::string> lines;
  const auto add = [&](std::string_view lead, const std::string& place,
                       const std::optional<std::string>& quote) {
    lines.push_back(fmt::format("<p class=\"also\">{} {} <code>{}</code></p>\n", lead,
                                escaped(place), escaped(quote.value_or(""))));
  };
  for (const Location& call : finding.inlined_at) {
    const Finding at{.location = call};
    add("Inlined at", place_of(trace, at), quote_of(trace, at));
  }
  for (const auto& [lead, place] : other_lines_of(finding))
    add(lead, place_in_words(place), quote_of(trace, place));
  const Fitted fitted =
      fit(lines.size(), kOtherLinesRoom, [&](std::size_t line) { return lines[line]; });
  return fitted.markup + fitted.remark("line");
}

}  // namespace

std::string finding_cards(const Trace& trace, const Analysis& analysis,
                          const std::function<std::optional<Span>(const Finding&)>& moment_of) {
  const Fitted cards = fit(analysis.findings.size(), kFindingsRoom, [&](std::size_t position) {
    const Finding& finding = analysis.findings[position];
    const std::optional<Span> moment = moment_of(finding);
    return fmt::format(
        "<details class=\"finding {0}\"{1}><summary><span class=\"badge\">{0}</span>"
        "<b>{2}</b><span class=\"where\"{3}>{4}</span></summary>\n"
        "{5}{6}<p>{7}</p>\n{8}{9}<p class=\"advice\">{10}</p>\n"
        "<footer><code>{11}</code>{12}</footer></details>\n",
        name_of(finding.severity), position < kCardsOpen ? " open" : "",
        prose(title_with_share(finding)),
        tooltip(blamed_by(trace, finding, place_of(trace, finding, /*whole_path=*/true)), {}),
        escaped(blamed_by(trace, finding, place_of(trace, finding))),
        excerpt(trace, analysis, finding), note(source_problem_of(trace, finding)),
        prose(evidence_of(finding)), other_lines(trace, finding),
        finding.pattern ? access_picture(*finding.pattern) : "", prose(finding.advice),
        escaped(finding.rule),
        moment ? fmt::format("<button{}>Show on the timeline</button>", timeline_link(*moment))
               : "");
  });
  return cards.markup + cards.remark("finding");
}

}  // namespace gprof::analyzer::html
