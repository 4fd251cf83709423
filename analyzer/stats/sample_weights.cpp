#include "analyzer/stats/sample_weights.h"

#include <algorithm>
#include <functional>
#include <tuple>

#include "analyzer/stats/statistics.h"
#include "collector/format/likeness.h"

namespace gprof::analyzer {
namespace {

// Smaller is nearer.
auto distance(const MeasuredLaunch& measured, Time start, Time duration) {
  const auto ours = static_cast<double>(duration) + 1;
  const auto theirs = static_cast<double>(measured.duration.value_or(0)) + 1;
  return std::tuple(start == kNoTime || measured.start != start,
                    std::max(ours / theirs, theirs / ours));
}

bool is_vague(const format::LaunchShape& launch) {
  return launch.arguments == 0 || (launch.flags & launch.kArgumentsVary) != 0;
}

// Finds the measurement that speaks for a launch: the nearest in duration of those that are like
// it, and of its own class if any is.
class Speakers {
 public:
  // The measurements that may speak for one config.
  struct Choice {
    std::vector<Index> own;     // of the config's class
    std::vector<Index> others;  // of classes that can't be told from it but by their durations
    bool is_vague = false;      // its arguments vary, or are unknown
  };

  // `samples` may hold nulls.
  Speakers(const Trace& trace, const std::vector<const MeasuredLaunch*>& samples);

  [[nodiscard]] Choice choice_for(Index config) const;
  // A position in `samples`, or kNone.
  [[nodiscard]] Index of(const Choice& choice, Time start, Time duration) const;

 private:
  [[nodiscard]] Index nearest(const std::vector<Index>& among, Time start, Time duration,
                              bool arguments_differ) const;

  const Trace& trace_;
  const std::vector<const MeasuredLaunch*>& samples_;
  std::vector<std::vector<Index>> by_shape_;
};

Speakers::Speakers(const Trace& trace, const std::vector<const MeasuredLaunch*>& samples)
    : trace_(trace), samples_(samples), by_shape_(trace.shapes.size()) {
  // Far more than any budget measures of one shape, and it bounds the work for each launch.
  constexpr std::size_t kMostOfOneShape = 1024;
  for (Index sample = 0; sample < samples.size(); ++sample) {
    if (samples[sample] == nullptr) continue;
    std::vector<Index>& of_shape = by_shape_[trace.configs[samples[sample]->config].shape];
    if (of_shape.size() < kMostOfOneShape) of_shape.push_back(sample);
  }
}

Speakers::Choice Speakers::choice_for(Index config) const {
  const format::LaunchShape& launch = trace_.configs[config].launch;
  const std::vector<Index>& of_shape = by_shape_[trace_.configs[config].shape];
  Choice choice{.is_vague = is_vague(launch)};
  for (const Index sample : of_shape) {
    const format::LaunchShape& measured = trace_.configs[samples_[sample]->config].launch;
    if (samples_[sample]->config == config ||
        (launch.arguments != 0 && launch.arguments == measured.arguments)) {
      choice.own.push_back(sample);
    } else if (samples_[sample]->replay ? choice.is_vague || is_vague(measured)
                                        : sample == of_shape.front()) {
      choice.others.push_back(sample);
    }
  }
  return choice;
}

Index Speakers::of(const Choice& choice, Time start, Time duration) const {
  const Index own = nearest(choice.own, start, duration, choice.is_vague);
  return own != kNone ? own : nearest(choice.others, start, duration, true);
}

Index Speakers::nearest(const std::vector<Index>& among, Time start, Time duration,
                        bool arguments_differ) const {
  Index best = kNone;
  for (const Index sample : among) {
    const MeasuredLaunch& measured = *samples_[sample];
    if (measured.replay && !format::speaks_for(*measured.replay, duration, arguments_differ)) {
      continue;
    }
    if (best == kNone ||
        distance(measured, start, duration) < distance(*samples_[best], start, duration)) {
      best = sample;
    }
  }
  return best;
}

}  // namespace

std::vector<Index> speakers_of_launches(const Trace& trace,
                                        const std::vector<const MeasuredLaunch*>& samples,
                                        const std::vector<std::optional<Time>>& medians) {
  std::vector<Index> found(trace.ops.size(), kNone);
  const Speakers speakers(trace, samples);
  std::vector<std::optional<Speakers::Choice>> choices(trace.configs.size());
  for (Index position = 0; position < trace.ops.size(); ++position) {
    const GpuOp& op = trace.ops[position];
    if (op.kind != OpKind::kKernel || !(op.instrumented || op.span.valid())) continue;
    const std::optional<Time> duration =
        op.instrumented ? medians[trace.shape_of(op)] : trace.work_of(op).duration();
    if (!choices[op.detail]) choices[op.detail] = speakers.choice_for(op.detail);
    if (duration) found[position] = speakers.of(*choices[op.detail], op.span.start, *duration);
  }
  return found;
}

std::vector<WeightedSample> weigh_samples(const Trace& trace,
                                          const std::vector<const LaunchClass*>& launches,
                                          const std::vector<const MeasuredLaunch*>& samples,
                                          const std::vector<std::optional<Time>>& medians) {
  std::vector<WeightedSample> weighted(samples.size());
  for (Index sample = 0; sample < samples.size(); ++sample) weighted[sample].sample = sample;
  const Speakers speakers(trace, samples);
  for (const LaunchClass* each : launches) {
    const LaunchClass& one = *each;
    const Speakers::Choice choice = speakers.choice_for(one.config);
    if (choice.own.empty() && choice.others.empty()) continue;
    const auto give = [&](Time duration, Time total) {
      const Index sample = speakers.of(choice, one.start, duration);
      if (sample != kNone) Tally::add_time(weighted[sample].time, total);
    };
    for (const Spread* spread : {&one.spread, &one.estimates}) {
      for (const Distribution::Bin& bin : spread->of_work().bins()) give(bin.mean(), bin.total);
    }
    if (one.stated.total) give(*one.stated.total, *one.stated.total);
    const std::optional<Time> median = medians[trace.configs[one.config].shape];
    for (std::uint64_t launch = 0; median && launch < one.instrumented; ++launch)
      give(*median, *median);
  }
  std::erase_if(weighted,
                [&](const WeightedSample& each) { return samples[each.sample] == nullptr; });
  std::ranges::stable_sort(weighted, std::greater(), &WeightedSample::time);
  return weighted;
}

}  // namespace gprof::analyzer
