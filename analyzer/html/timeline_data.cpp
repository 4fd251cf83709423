#include "analyzer/html/timeline_data.h"

#include <fmt/format.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "analyzer/html/markup.h"
#include "analyzer/model/nccl_kernels.h"
#include "analyzer/queries/folded_time.h"
#include "analyzer/queries/host_code.h"
#include "analyzer/stats/host/place_wording.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer::html {
namespace {

constexpr std::size_t kMostFolds = 2000;
constexpr std::size_t kLongestEventText = 160;

// With no "<", so that it can't end its script element.
std::string json_string(std::string_view text) {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer(buffer).String(clipped(elide_middle(text, kLongestEventText)).c_str());
  std::string json;
  for (const char letter : std::string_view(buffer.GetString()))
    json += letter == '<' ? std::string_view("\\u003c") : std::string_view(&letter, 1);
  return json;
}

// Events that look alike and have the same tooltip share one entry.
class Looks {
 public:
  Looks(const EventTables& tables, std::size_t room)
      : tables_(tables),
        room_(room),
        kernel_ranks_(tables.trace.kernels.size()),
        collectives_(nccl_configs(tables.trace)) {
    const std::vector<KernelStats>& kernels = tables.analysis.kernels;
    for (std::size_t rank = 0; rank < kernels.size(); ++rank)
      kernel_ranks_[kernels[rank].kernel] = rank;
  }

  std::size_t of(EventRef event, Span span) {
    std::string entry = fmt::format(R"({{"name":{},"colour":"{}")",
                                    json_string(event_name(tables_, event)), colour_of(event));
    if (is_not_its_span(event, span))
      entry += ",\"duration\":" + json_string(describe_event(tables_, event, 0).details[1].value);
    std::vector<std::string> details;
    for (const Detail& detail : details_of(event))
      details.push_back(
          fmt::format("[{},{}]", json_string(detail.name), json_string(detail.value)));
    entry += fmt::format(R"(,"details":[{}]}})", fmt::join(details, ","));
    if (!positions_.contains(entry) && json.size() + entry.size() >= limit_) {
      is_full = true;
      entry = fmt::format(
          R"json({{"name":"(name left out)","colour":"{}","duration":"","details":[]}})json",
          colour_of(event));
    }
    const auto [known, is_new] = positions_.try_emplace(std::move(entry), positions_.size());
    if (is_new) json += (json.empty() ? "" : ",") + known->first;
    return known->second;
  }

  // A track whose every event has a name of its own, as steps do, leaves room for the next.
  void begin_track() { limit_ = (json.size() + room_) / 2; }

  std::string json;
  bool is_full = false;

 private:
  // Its duration is an estimate, or the profiler held its thread meanwhile.
  [[nodiscard]] bool is_not_its_span(EventRef event, Span span) const {
    const Trace& trace = tables_.trace;
    const auto was_held = [&](Index thread) {
      return trace.own_time(span, thread) != span.duration();
    };
    switch (event.kind) {
      case TrackKind::kStream:
        return !trace.ops[event.row].has_true_duration();
      case TrackKind::kCalls:
        return was_held(trace.calls[event.row].thread);
      case TrackKind::kRanges:
        return was_held(trace.ranges[event.row].thread);
      case TrackKind::kStretches: {
        const Stretch& stretch = tables_.stretches[event.row];
        return stretch.kind == StretchKind::kStep && step_of(stretch).own != span.duration();
      }
      default:
        return false;
    }
  }

  [[nodiscard]] const Step& step_of(const Stretch& stretch) const {
    return tables_.analysis.steps.loops[stretch.subject].steps[stretch.detail];
  }

  [[nodiscard]] std::vector<Detail> details_of(EventRef event) const {
    const Trace& trace = tables_.trace;
    std::vector<Detail> details;
    if (event.kind == TrackKind::kStream) {
      const GpuOp& op = trace.ops[event.row];
      if (op.kind == OpKind::kKernel) {
        details.push_back({"shape", describe_shape(trace.shapes[trace.shape_of(op)])});
      } else {
        details.push_back({"size", format_or(trace.bytes_of(op), format_bytes)});
      }
    }
    if (const std::optional<HostPlace> place = host_line_of(tables_, event))
      details.push_back({"line", place_in_words(*place)});
    return details;
  }

  // A colour of page.css.
  [[nodiscard]] std::string colour_of(EventRef event) const {
    constexpr std::size_t kKernelColours = 8;
    const Trace& trace = tables_.trace;
    switch (event.kind) {
      case TrackKind::kStream: {
        const GpuOp& op = trace.ops[event.row];
        if (op.kind != OpKind::kKernel) return "transfer";
        if (collectives_[op.detail]) return "talking";
        return fmt::format("k{}", kernel_ranks_[trace.kernel_index_of(op)] % kKernelColours);
      }
      case TrackKind::kCalls:
        return trace.calls[event.row].result != 0 ? "longer" : "call";
      case TrackKind::kRanges:
        return trace.ranges[event.row].text % 2 == 0 ? "module" : "operator";
      case TrackKind::kStretches:
        return colour_of(tables_.stretches[event.row]);
      default:
        return "library";
    }
  }

  [[nodiscard]] const char* colour_of(const Stretch& stretch) const {
    if (stretch.kind == StretchKind::kStep) {
      const StepKind kind = step_of(stretch).kind;
      return kind == StepKind::kSlow ? "slow" : kind == StepKind::kWarmUp ? "library" : "call";
    }
    if (stretch.kind == StretchKind::kCaller) return "shorter";
    const bool waits = stretch.kind == StretchKind::kIdle ||
                       stretch.detail > static_cast<Index>(format::HostState::kRunning);
    return waits ? "idle" : "library";
  }

  const EventTables& tables_;
  std::size_t room_;
  std::size_t limit_ = room_ / 2;
  std::vector<std::size_t> kernel_ranks_;
  std::vector<std::optional<format::CollectiveKind>> collectives_;
  std::map<std::string, std::size_t> positions_;
};

// A merged piece looks like its longest event, of a few that are tried.
std::size_t telling_event(const Lane& lane, Piece piece) {
  constexpr std::size_t kTried = 16;
  std::size_t best = piece.first;
  for (std::size_t at = best; at < piece.first + piece.count; at += 1 + piece.count / kTried) {
    if (lane.span(at).duration() > lane.span(best).duration()) best = at;
  }
  return best;
}

// The page opens there, so those events get their names before the room runs out.
void name_events_near(Time focus, const std::vector<TimelineRow>& rows, Looks& looks) {
  constexpr std::size_t kOnEachSide = 20;
  for (const TimelineRow& row : rows) {
    for (const Lane& lane : std::span(row.track->lanes).first(row.lanes)) {
      const std::size_t middle = lane.before(focus).begun;
      const std::size_t end = std::min(middle + kOnEachSide, lane.size());
      for (std::size_t at = middle - std::min(middle, kOnEachSide); at < end; ++at)
        looks.of({row.track->kind, lane.row(at)}, lane.span(at));
    }
  }
}

std::string lane_json(const Lane& lane, TrackKind kind, const Thinning& thinning, Looks& looks) {
  std::string numbers;
  Time reached = 0;
  thinning.for_each_piece(lane, [&](Piece piece) {
    const Span span{lane.span(piece.first).start, lane.span(piece.first + piece.count - 1).end};
    const std::size_t shown = telling_event(lane, piece);
    const std::size_t look = looks.of({kind, lane.row(shown)}, lane.span(shown));
    numbers += fmt::format("{}{},{},", numbers.empty() ? "" : ",",
                           span.start - std::exchange(reached, span.end), span.duration());
    numbers += piece.count == 1 ? std::to_string(look)
                                : fmt::format("-{},{},{}", piece.count, look, lane.busy(span));
    return true;
  });
  return "[" + numbers + "]";
}

std::string folds_json(const Trace& trace) {
  std::vector<Span> folds = fold_pauses(trace).folds().spans();
  std::ranges::stable_sort(folds, std::greater(), &Span::duration);
  folds.resize(std::min(folds.size(), kMostFolds));
  std::ranges::sort(folds, {}, &Span::start);
  std::vector<std::string> pairs;
  pairs.reserve(folds.size());
  for (const Span& fold : folds) pairs.push_back(fmt::format("[{},{}]", fold.start, fold.end));
  return fmt::to_string(fmt::join(pairs, ","));
}

}  // namespace

TimelineData timeline_data(const EventTables& tables, const std::vector<TimelineRow>& rows,
                           const Sights& sights, std::size_t room) {
  constexpr std::size_t kUsualPieceBytes = 14;
  TimelineData data;
  std::vector<const Lane*> lanes;
  for (const TimelineRow& row : rows) {
    for (const Lane& lane : std::span(row.track->lanes).first(row.lanes)) {
      lanes.push_back(&lane);
      data.events += lane.size();
    }
  }
  const std::string folds = folds_json(tables.trace);
  data.has_folds = !folds.empty();
  // How many bytes a piece takes is known only once it is written.
  for (std::size_t most = room / kUsualPieceBytes; most > 0;) {
    data.thinning = choose_thinning(lanes, sights, most);
    Looks looks(tables, room / 4);
    name_events_near(sights.focus, rows, looks);
    std::vector<std::string> tracks;
    for (const TimelineRow& row : rows) {
      looks.begin_track();
      std::vector<std::string> own;
      for (const Lane& lane : std::span(row.track->lanes).first(row.lanes))
        own.push_back(lane_json(lane, row.track->kind, data.thinning, looks));
      tracks.push_back(
          fmt::format("{{\"heading\":{},\"label\":{},\"isStream\":{},\"lanes\":[{}]}}\n",
                      json_string(row.heading), json_string(row.track->short_label),
                      row.track->kind == TrackKind::kStream, fmt::join(own, ",")));
    }
    data.json =
        fmt::format(R"({{"hasStarts":{},"folds":[{}],"looks":[{}],"tracks":[{}]}})",
                    tables.trace.has_true_starts(), folds, looks.json, fmt::join(tracks, ","));
    data.lacks_names = looks.is_full;
    if (data.json.size() <= room) return data;
    most = std::min(most, data.events) * room / data.json.size() * 9 / 10;
  }
  return {};
}

}  // namespace gprof::analyzer::html
