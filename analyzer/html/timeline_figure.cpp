#include "analyzer/html/timeline_figure.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "analyzer/html/markup.h"
#include "analyzer/html/page.h"
#include "analyzer/html/timeline_data.h"
#include "analyzer/present/step_wording.h"
#include "analyzer/queries/rank_wording.h"
#include "analyzer/queries/step_parts.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer::html {
namespace {

constexpr std::size_t kMostTimelineProcesses = 4;
constexpr std::uint64_t kMostEventsRead = 4'000'000;  // but for the first two processes
constexpr Time kLongestSight = 1'000'000'000;
constexpr std::size_t kMostLanes = 120;
constexpr std::size_t kMostLanesOfATrack = 8;

// Of a job, the rank that most deserves a look, the most usual one, the one whose steps are
// charted, and then the next in interest.
std::vector<Index> processes_to_show(const Job& job, const RankMap& ranks) {
  std::vector<Index> order;
  if (ranks.rows.empty()) {
    order.resize(job.trace.processes.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(),
                             [&](Index process) { return job.analysis.processes[process].events; });
  } else {
    std::vector<const RankRow*> rows;
    for (const RankRow& row : ranks.rows) {
      if (row.oddness) rows.push_back(&row);
    }
    std::ranges::stable_sort(rows, std::greater(), [](const RankRow* row) {
      return std::pair(row->straggler, row->oddness);
    });
    std::rotate(rows.begin() + 1, rows.end() - 1, rows.end());
    for (const RankRow* row : rows) order.push_back(row->process);
    if (!job.analysis.steps.loops.empty()) {
      const auto charted = std::ranges::find(order, slowest_loop(job.analysis.steps).process);
      if (charted > order.begin() + 2 && charted != order.end())
        std::rotate(order.begin() + 2, charted, charted + 1);
    }
  }
  std::vector<Index> shown;
  std::uint64_t events = 0;
  for (const Index process : order) {
    events += job.analysis.processes[process].events;
    if (shown.size() == kMostTimelineProcesses || (shown.size() >= 2 && events > kMostEventsRead))
      break;
    shown.push_back(process);
  }
  std::ranges::sort(shown);
  return shown;
}

// The GPUs come before the threads, so that ranks lie side by side, and have first claim on lanes.
std::vector<TimelineRow> rows_to_show(const Trace& trace, const RankMap& ranks,
                                      const std::vector<Track>& tracks) {
  std::vector<TimelineRow> rows;
  std::size_t free = kMostLanes;
  for (const bool of_gpus : {true, false}) {
    for (const Track& track : tracks) {
      if ((track.gpu != kNone) != of_gpus || free == 0) continue;
      rows.push_back({&track, std::min({track.lanes.size(), kMostLanesOfATrack, free})});
      free -= rows.back().lanes;
    }
  }
  std::ranges::stable_sort(rows, {}, [](const TimelineRow& row) {
    const Track& track = *row.track;
    return std::tuple(track.gpu == kNone, track.process, track.gpu, track.heading.empty(),
                      track.stretches != StretchKind::kStep);
  });
  const bool several = !rows.empty() && rows.front().track->process != rows.back().track->process;
  std::string last;
  for (TimelineRow& row : rows) {
    const Track& track = *row.track;
    std::string heading = track.heading.empty() ? "Other" : track.heading;
    if (several) heading.insert(0, name_ranks(trace, ranks, {&track.process, 1}) + ": ");
    if (std::exchange(last, heading) != heading) row.heading = std::move(heading);
  }
  return rows;
}

// A steady step of a shown process that takes the median time, from the middle of its loop.
std::optional<Span> typical_step(const Analysis& analysis, const std::vector<Index>& shown) {
  for (const Loop& loop : analysis.steps.loops) {
    if (loop.steps.empty() || std::ranges::count(shown, loop.process) == 0) continue;
    const auto middle = std::span(loop.steps).subspan(loop.steps.size() / 2);
    constexpr std::size_t kTried = 16;
    return std::ranges::min(middle.first(std::min(middle.size(), kTried)), {},
                            [&](const Step& step) { return std::abs(step.own - loop.median); })
        .span;
  }
  return std::nullopt;
}

Sights sights_of(const Trace& trace, const Analysis& analysis, const LaunchIndex& launches,
                 std::optional<Span> step) {
  constexpr std::size_t kMostFindings = 30;
  Sights sights;
  if (!trace.ops.empty())
    sights.focus = step ? step->start : trace.ops[trace.ops.size() / 2].span.start;
  for (const Finding& finding : analysis.findings) {
    if (sights.linked.size() == kMostFindings) break;
    const std::optional<Index> op = typical_launch(trace, launches, finding);
    if (!op) continue;
    // A finding's link shows twice its length on each side.
    const Span span = trace.ops[*op].span;
    const Time beside = std::min(span.duration(), kLongestSight) * 2;
    sights.linked.push_back({std::max<Time>(span.start - beside, 0), span.end + beside});
  }
  for (const SlowStep& slow : analysis.steps.slow) sights.linked.push_back(slow.span);
  return sights;
}

std::string thinning_remarks(const TimelineData& data, std::size_t lanes_left_out) {
  std::string text;
  const Thinning& thinning = data.thinning;
  if (thinning.resolution > 0) {
    text += fmt::format(
        "To keep this file small, neighbours among its {} are merged where together they take "
        "under {}",
        counted(data.events, "event"), format_duration(thinning.resolution));
    if (thinning.whole.valid()) {
      text += fmt::format(", but not from {} to {}", format_moment(thinning.whole.start),
                          format_moment(thinning.whole.end));
    }
    text += ". Give --from and --to for a report on any stretch in full. ";
  }
  if (data.lacks_names) text += "Some events lack their names, of which there are too many. ";
  if (lanes_left_out > 0)
    text += fmt::format("Left out: {}, the deepest and the last.", counted(lanes_left_out, "row"));
  return text.empty() ? "" : fmt::format("<p class=\"thinned\">{}</p>\n", escaped(text));
}

std::string view_button(std::string_view name, Span span, bool is_first_view) {
  return fmt::format("<button{}{}>{}</button>", timeline_link(span),
                     is_first_view ? " data-first" : "", name);
}

}  // namespace

TimelineFigure::TimelineFigure(const Job& job, const RankMap& ranks) : job_(job) {
  if (job.trace.is_untimed() || job.trace.has_only_totals()) return;
  const Analysis& analysis = job.analysis;
  const bool is_loaded = job.loaded.size() == job.trace.processes.size();
  const std::vector<Index> shown = is_loaded ? job.loaded : processes_to_show(job, ranks);
  if (!is_loaded) reread_ = with_events(job, shown);
  const Stretches stretches = find_stretches(trace(), analysis);
  const std::vector<Track> tracks = build_timeline(trace(), stretches);
  const std::vector<TimelineRow> rows = rows_to_show(trace(), ranks, tracks);
  if (rows.empty()) return;
  launches_ = index_launches(trace(), analysis);

  const std::optional<Span> step = typical_step(analysis, shown);
  const Span work = launches_.gpu_work;
  const TimelineData data =
      timeline_data({trace(), analysis, stretches.all}, rows,
                    sights_of(trace(), analysis, launches_, step), kTimelineRoom);
  if (data.json.empty()) return;

  const bool opens_at_step = step && leads_with_steps(analysis);
  std::string views =
      view_button("Whole run", trace().chosen.value_or(Span{0, trace().duration}), !work.valid());
  if (work.valid()) views += view_button("GPU work", work, !opens_at_step);
  if (step) views += view_button("A typical step", *step, opens_at_step);
  if (data.thinning.whole.valid())
    views += view_button("Unmerged stretch", data.thinning.whole, false);

  std::string remarks =
      "Drag to move. Zoom with Ctrl and the wheel, a pinch, W and S, or a double click. Where "
      "events are too small to tell apart, the height is how much of the time they cover.";
  if (data.has_folds)
    remarks += fmt::format(
        " {} cut out, at the orange marks on the ruler.",
        trace().is_watched() ? "The time between windows is" : "The profiler's pauses are");
  if (!trace().has_true_starts())
    remarks += " The file does not say when its work began, so only the lengths are true.";
  std::size_t lanes = 0;
  for (const Track& track : tracks) lanes += track.lanes.size();
  for (const TimelineRow& row : rows) lanes -= row.lanes;
  const auto is_missing = [&](Index process) {
    return analysis.processes[process].events > 0 && std::ranges::count(shown, process) == 0;
  };
  std::size_t missing = 0;
  for (Index process = 0; process < trace().processes.size(); ++process)
    missing += is_missing(process) ? 1 : 0;
  markup_ = fmt::format(
      R"(<figure class="timeline"><div class="tools">{}<button data-zoom="2" aria-label="Zoom out">)"
      R"(&minus;</button><button data-zoom="0.5" aria-label="Zoom in">+</button>)"
      R"(<input type="search" placeholder="Search the events" aria-label="Search the events"></div>)"
      R"(<div class="stage" tabindex="0" role="application" aria-label="Timeline"><canvas></canvas>)"
      R"(<div class="tracks"><canvas></canvas></div></div>)"
      "<p class=\"unscripted\">The timeline needs scripts, which may not run here.</p>\n"
      "<script type=\"application/json\">{}</script>\n{}{}{}</figure>\n",
      views, data.json, note(remarks),
      missing == 0 ? ""
                   : fmt::format("<p class=\"thinned\">Left out to keep this file small: {}. Among "
                                 "those shown are the most unusual and the most usual.</p>\n",
                                 count_ranks(trace(), missing)),
      thinning_remarks(data, lanes));
}

std::optional<Span> TimelineFigure::moment_of(const Finding& finding) const {
  if (markup_.empty()) return std::nullopt;
  const std::optional<Index> op = typical_launch(trace(), launches_, finding);
  return op ? std::optional(trace().ops[*op].span) : std::nullopt;
}

}  // namespace gprof::analyzer::html
