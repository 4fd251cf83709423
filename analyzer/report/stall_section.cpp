// A kernel's stalls, by reason and by source line.
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/present/explain.h"
#include "analyzer/report/sections.h"
#include "analyzer/stats/stall_advice.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr std::size_t kStallLinesListed = 5;
constexpr double kLeastStallLineShare = 0.03;
constexpr double kLeastReasonShare = 0.1;

std::string main_reasons(const Trace& trace, const StallCounts& counts, Length length) {
  std::string text = describe_stall(trace, counts, counts.reasons.front());
  for (std::size_t next = 1; length == Length::kFull && next < counts.reasons.size(); ++next) {
    if (counts.share_of(counts.reasons[next].samples) < kLeastReasonShare) break;
    text += "; " + describe_stall(trace, counts, counts.reasons[next]);
  }
  return text;
}

}  // namespace

void add_stalls(Document& page, const Trace& trace, const ShapeStats& shape, Length length) {
  const StallProfile& profile = *shape.stalls;
  const Index kernel = trace.shapes[shape.shape].kernel;
  const bool full = length == Length::kFull;
  std::string samples = counted(profile.samples, "sample");
  if (profile.dropped_samples > 0)
    samples += ", and " + format_count(profile.dropped_samples) + " dropped";
  if (profile.has_too_few_samples()) samples += ": too few to trust";
  page.line(fmt::format("{} ({}{})", trace.kernels[kernel].label,
                        full ? describe_shape(trace.shapes[shape.shape]) + "; " : "", samples));
  page.paragraph("  In all: ", main_reasons(trace, profile, length), full ? SIZE_MAX : 1);

  for (std::size_t position = 0;
       position < std::min(profile.lines.size(), full ? kStallLinesListed : 1); ++position) {
    const StallLine& line = profile.lines[position];
    const double share = profile.share_of(line.samples);
    if (position > 0 && share < kLeastStallLineShare) break;
    const Finding at{.location = line.location, .kernel = kernel};
    page.paragraph(fmt::format("  {:>4} ", format_share(share)),
                   fmt::format("at {}: {}", place_of(trace, at), main_reasons(trace, line, length)),
                   full ? SIZE_MAX : 1);
    if (const auto quote = quote_of(trace, at)) page.line("         " + *quote);
    const std::string problem = source_problem_of(trace, at);
    if (!problem.empty() && (position == 0 || quote_of(trace, at)))
      page.line(fmt::format("         ({})", problem));
  }
  page.paragraph("  ", advise_on_stall(trace, shape, profile.reasons.front().reason));
}

}  // namespace gprof::analyzer
