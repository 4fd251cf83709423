#include "collector/loops/cut.h"

#include <iterator>
#include <set>
#include <tuple>
#include <utility>

namespace gprof::loops {
namespace {

constexpr double kLeastLikeness = 0.7;

// Counts which of a typical step's kernels another stretch has too, in any order.
class Likeness {
 public:
  Likeness(const Sequence& sequence, Stretch typical, bool by_form)
      : sequence_(sequence),
        by_form_(by_form),
        only_kernels_(contents_of(sequence, typical).kernels > 0),
        wanted_(by_form ? sequence.forms.size() : sequence.names) {
    for (Position at = typical.begin; at < typical.end; ++at) {
      ++wanted_[key_at(at)].count;
      if (counts(at)) ++size_;
    }
  }

  struct Match {
    double weight = 0;
    bool holds_typical = false;
    bool is_alike = false;
  };

  Match match(Stretch stretch) {
    ++round_;
    Position size = 0;
    Position shared = 0;
    double weight = 0;
    for (Position at = stretch.begin; at < stretch.end; ++at) {
      weight += weight_of(sequence_.launches[at]);
      if (!counts(at)) continue;
      ++size;
      if (take(at)) ++shared;
    }
    const bool holds = shared >= kLeastLikeness * size_;
    return {weight, holds, holds && shared >= kLeastLikeness * size};
  }

  // For how many launches the last step goes on. A few strangers don't end a long one.
  Position length_of_last(Stretch rest) {
    ++round_;
    Position end = rest.begin;
    for (Position at = rest.begin; at < rest.end && at - end <= (end - rest.begin) / 8; ++at) {
      if (!take(at) && !sequence_.launches[at].continues_graph) continue;
      end = at + 1;
    }
    return end - rest.begin;
  }

 private:
  struct Wanted {
    Position count = 0;
    Position taken = 0;
    Position round = 0;
  };

  [[nodiscard]] bool counts(Position at) const {
    return !only_kernels_ || sequence_.form_at(at).is_kernel();
  }
  [[nodiscard]] std::uint32_t key_at(Position at) const {
    return by_form_ ? sequence_.launches[at].form : sequence_.form_at(at).name;
  }
  bool take(Position at) {
    Wanted& wanted = wanted_[key_at(at)];
    if (std::exchange(wanted.round, round_) != round_) wanted.taken = 0;
    return wanted.taken++ < wanted.count;
  }

  const Sequence& sequence_;
  bool by_form_;
  bool only_kernels_;
  std::vector<Wanted> wanted_;
  Position size_ = 0;
  Position round_ = 0;
};

struct Interval {
  Stretch stretch;
  Contents contents;
  bool has_forms_of_next = false;
};

std::vector<Interval> some_intervals(const Sequence& sequence, const std::vector<Position>& marks) {
  constexpr std::size_t kMost = 128;
  const std::size_t count = marks.size() - 1;
  const std::size_t taken = std::min(count, kMost);
  std::vector<Interval> intervals;
  for (std::size_t nth = 0; nth < taken; ++nth) {
    // An even stride could fall in with a period.
    const std::size_t at = nth * count / taken + (scrambled(nth) >> 32) % (count / taken);
    const Stretch stretch{marks[at], marks[at + 1]};
    Interval& interval = intervals.emplace_back(Interval{stretch, contents_of(sequence, stretch)});
    if (at + 1 < count && marks[at + 2] - stretch.end == stretch.size()) {
      interval.has_forms_of_next =
          contents_of(sequence, {stretch.end, marks[at + 2]}).forms == interval.contents.forms;
    }
  }
  return intervals;
}

// The one that has most weight of others like it; of equals, the last.
const Interval& most_typical(const std::vector<Interval>& intervals,
                             std::uint64_t Contents::*identity) {
  const Interval* best = &intervals.back();
  double most = 0;
  for (const Interval& one : intervals) {
    double weight = 0;
    for (const Interval& other : intervals) {
      if (&one == &other || !are_about_as_many(one.stretch.size(), other.stretch.size())) continue;
      const bool is_same = one.contents.*identity == other.contents.*identity;
      weight += std::min(one.contents.weight, other.contents.weight) * (is_same ? 1 : 0.1);
    }
    if (weight >= most) std::tie(best, most) = std::pair(&one, weight);
  }
  return *best;
}

// With only a kernel or two, another shape that stays is another loop, as in a sweep of sizes.
bool goes_by_form(const Sequence& sequence, const std::vector<Interval>& intervals,
                  Stretch typical) {
  std::set<std::uint32_t> names;
  for (Position at = typical.begin; at < typical.end && names.size() <= 2; ++at) {
    if (sequence.form_at(at).is_kernel()) names.insert(sequence.form_at(at).name);
  }
  const auto lasting = std::ranges::count_if(intervals, &Interval::has_forms_of_next);
  return names.size() <= 2 && 4 * lasting >= 3 * std::ssize(intervals);
}

// The run of intervals in which the like ones most outweigh the others, such as an evaluation.
Stretch heaviest_run(const std::vector<Likeness::Match>& matches) {
  constexpr double kCostOfOthers = 0.25;
  Stretch best;
  double most = 0;
  double sum = 0;
  for (Position at = 0, begin = 0; at < matches.size(); ++at) {
    if (sum <= 0) std::tie(begin, sum) = std::pair(at, 0.0);
    sum += matches[at].is_alike ? matches[at].weight : -kCostOfOthers * matches[at].weight;
    if (sum > most) std::tie(best, most) = std::pair(Stretch{begin, at + 1}, sum);
  }
  return best;
}

// Autotuning makes a first step unlike the rest.
Position unlike_first_steps(const std::vector<Likeness::Match>& matches, Position first_alike,
                            const Contents& typical) {
  constexpr Position kMostSteps = 3;
  Position count = 0;
  while (count < first_alike && matches[first_alike - count - 1].holds_typical) ++count;
  return typical.is_distinctive() && count <= kMostSteps ? count : 0;
}

// Long stretches of unordered work hold much the same kernels, but not after the same ones.
bool are_in_like_order(const Sequence& sequence, Stretch one, Stretch other, double least) {
  const auto pairs_in = [&](Stretch stretch) {
    std::vector<std::uint64_t> pairs;
    for (Position at = stretch.begin + 1; at < stretch.end; ++at)
      pairs.push_back(scrambled(sequence.form_at(at - 1).name) + sequence.form_at(at).name);
    std::ranges::sort(pairs);
    return pairs;
  };
  std::vector<std::uint64_t> shared;
  std::ranges::set_intersection(pairs_in(one), pairs_in(other), std::back_inserter(shared));
  return static_cast<double>(shared.size() + 1) >= least * std::min(one.size(), other.size());
}

}  // namespace

Contents contents_of(const Sequence& sequence, Stretch stretch) {
  Contents contents;
  for (Position at = stretch.begin; at < stretch.end; ++at) {
    const Launch& launch = sequence.launches[at];
    const Form& form = sequence.forms[launch.form];
    if (form.is_kernel()) ++contents.kernels;
    if (form.role == Role::kUpload) ++contents.uploads;
    if (form.role == Role::kDownload) ++contents.downloads;
    contents.has_optimizer |= form.role == Role::kOptimizer;
    contents.has_trials |= launch.is_trial;
    contents.has_wait |= launch.follows_wait;
    contents.weight += weight_of(launch);
    contents.names += scrambled(form.name);
    contents.forms += scrambled(launch.form);
  }
  return contents;
}

std::optional<Cut> cut_at(const Sequence& sequence, Stretch stretch, Anchor anchor) {
  const std::vector<Position> marks = marks_of(sequence, stretch, anchor);
  if (marks.size() < 2) return std::nullopt;
  const std::vector<Interval> intervals = some_intervals(sequence, marks);
  const Interval* typical = &most_typical(intervals, &Contents::names);
  if (typical->contents.has_trials) return std::nullopt;
  const bool by_form = goes_by_form(sequence, intervals, typical->stretch);
  if (by_form) typical = &most_typical(intervals, &Contents::forms);

  Likeness likeness(sequence, typical->stretch, by_form);
  std::vector<Likeness::Match> matches;
  matches.reserve(marks.size());
  for (std::size_t at = 1; at < marks.size(); ++at)
    matches.push_back(likeness.match({marks[at - 1], marks[at]}));
  Stretch run = heaviest_run(matches);
  const auto rest_from = [&](Position mark) {
    return Stretch{marks[mark], mark + 1 < marks.size() ? marks[mark + 1] : stretch.end};
  };

  Cut cut{.warm_up = unlike_first_steps(matches, run.begin, typical->contents),
          .tail = likeness.length_of_last(rest_from(run.end)),
          .typical = typical->stretch,
          .contents = typical->contents,
          .alike = 1};
  // The last mark may belong to what follows the loop, as to the next size of a sweep.
  if (cut.tail == 0) cut.tail = likeness.length_of_last(rest_from(--run.end));
  if (cut.tail == 0) return std::nullopt;
  cut.marks.assign(marks.begin() + (run.begin - cut.warm_up), marks.begin() + run.end + 1);
  const Likeness::Match last = likeness.match({cut.marks.back(), cut.marks.back() + cut.tail});
  cut.weight = last.weight;
  Stretch another{cut.marks.back(), cut.marks.back() + cut.tail};
  for (Position at = run.begin; at < run.end; ++at) {
    if (matches[at].is_alike && marks[at] != cut.typical.begin)
      another = {marks[at], marks[at + 1]};
    (matches[at].is_alike ? cut.weight : cut.other_weight) += matches[at].weight;
    if (matches[at].is_alike) ++cut.alike;
  }
  // Any interval is like itself, so two steps are believed only if the second is whole. A few
  // copies in a row are a program's inputs or results.
  const Position least = cut.contents.kernels == 0                       ? kManySteps
                         : is_nearly_whole(cut.tail, cut.typical.size()) ? 2
                                                                         : 3;
  if (cut.alike < least || 2 * cut.alike <= run.size()) return std::nullopt;
  // Among so few, an odd one between two like ones is the other half of a step.
  if (cut.alike <= 3 && cut.alike <= run.size()) return std::nullopt;
  const bool is_doubtful = cut.alike < kManySteps || 4 * cut.alike < 3 * run.size();
  if (is_doubtful &&
      !are_in_like_order(sequence, cut.typical, another,
                         cut.contents.has_optimizer ? kLeastLikeness / 2 : kLeastLikeness))
    return std::nullopt;
  return cut;
}

std::optional<Cut> purer_cut(const Sequence& sequence, Stretch stretch, const Cut& cut) {
  const auto steps = static_cast<Position>(cut.marks.size() - cut.warm_up);
  if (cut.alike + 1 >= steps) return std::nullopt;
  const auto counts_in = [&](Stretch part) {
    std::vector<Position> counts(sequence.names);
    for (Position at = part.begin; at < part.end; ++at) {
      if (!sequence.launches[at].continues_graph) ++counts[sequence.form_at(at).name];
    }
    return counts;
  };
  const std::vector<Position> in_a_step = counts_in(cut.typical);
  const std::vector<Position> in_all = counts_in(cut.stretch());
  std::optional<std::uint32_t> rarest;
  for (Position at = cut.typical.begin; at < cut.typical.end; ++at) {
    const std::uint32_t name = sequence.form_at(at).name;
    if (in_a_step[name] == 1 && in_all[name] + 1 >= cut.alike &&
        in_all[name] < (rarest ? in_all[*rarest] : steps - 1))
      rarest = name;
  }
  return rarest ? cut_at(sequence, stretch, {*rarest}) : std::nullopt;
}

}  // namespace gprof::loops
