#include "analyzer/stats/host/cause_tally.h"

#include <algorithm>
#include <array>
#include <functional>

#include "analyzer/model/stacks.h"

namespace gprof::analyzer {
namespace {

constexpr Time kLeastPartOfALine = 10;  // a tenth

// Of one cause.
class LineTimes {
 public:
  struct Line {
    Index frame = kNone;
    bool is_before = false;
    Time time = 0;
  };

  void add(const Trace& trace, Index stack, bool is_before, Time time) {
    const Index user = user_frame(trace, stack);
    const Frame frame = user == kNone ? Frame{} : trace.frames[user];
    Line& line = lines_[{frame.file, frame.line, frame.function, is_before}];
    line = {std::min(line.frame, user), is_before, line.time + time};
  }
  [[nodiscard]] Time total() const {
    Time sum = 0;
    for (const auto& [key, line] : lines_) sum += std::max<Time>(line.time, 0);
    return sum;
  }
  [[nodiscard]] Line hottest(Time of) const {
    Line most{.time = of / kLeastPartOfALine};
    for (const auto& [key, line] : lines_) {
      if (line.frame != kNone && line.time > most.time) most = line;
    }
    return most;
  }

 private:
  std::map<std::tuple<Index, std::uint32_t, Index, bool>, Line> lines_;
};

}  // namespace

void CauseTally::add(const IdleSlice& slice, Time time) {
  const std::uint64_t kind =
      2U * static_cast<unsigned>(slice.cause) + (slice.is_before_frame ? 1 : 0);
  stacks_[kind << 32 | (slice.is_hosts() ? slice.frame : kNone)] += time;
  if (slice.worker != kNone) workers_[{slice.cause, slice.worker}] += time;
}

std::vector<MainCause> CauseTally::by_cause() const {
  std::array<LineTimes, kIdleCauses> lines;
  std::array<LineTimes, kIdleCauses> workers;
  for (const auto& [key, time] : stacks_)
    lines[key >> 33].add(trace_, static_cast<Index>(key), (key >> 32 & 1) != 0, time);
  for (const auto& [key, time] : workers_)
    workers[static_cast<std::size_t>(key.first)].add(trace_, key.second, false, time);

  std::vector<MainCause> causes;
  for (std::size_t cause = 0; cause < kIdleCauses; ++cause) {
    const Time time = lines[cause].total();
    if (time == 0) continue;
    const LineTimes::Line line = lines[cause].hottest(time);
    causes.push_back({static_cast<IdleCause>(cause), time, line.frame,
                      workers[cause].hottest(time).frame, line.is_before});
  }
  std::ranges::stable_sort(causes, std::greater(), &MainCause::time);
  return causes;
}

std::optional<MainCause> main_cause(const Trace& trace, const IdleSlices& slices, Index gpu,
                                    Span span, Span usual) {
  CauseTally tally(trace);
  const auto add = [&](Span within, Time sign) {
    for (const IdleSlice& slice : slices.during(gpu, within)) {
      tally.add(slice, sign * (std::min(slice.span.end, within.end) -
                               std::max(slice.span.start, within.start)));
    }
  };
  add(span, 1);
  add(usual, -1);
  const std::vector<MainCause> causes = tally.by_cause();
  return causes.empty() ? std::nullopt : std::optional(causes.front());
}

}  // namespace gprof::analyzer
