#include "collector/loops/anchors.h"

#include <bit>
#include <cmath>
#include <map>
#include <utility>

namespace gprof::loops {
namespace {

// Calls `visit(launches, form, is_first_in_a_row)` for each launch but trials, and once for all the
// nodes of a graph's.
template <class Visit>
void for_each_call(const Sequence& sequence, Stretch stretch, Visit visit) {
  const Launch* launches = sequence.launches.data();
  std::uint32_t name = sequence.names;
  for (Position begin = stretch.begin, end = begin; begin < stretch.end; begin = end) {
    std::uint32_t form = launches[end++].form;
    // Parallel branches start in any order.
    for (; end < stretch.end && launches[end].continues_graph; ++end)
      form = std::min<std::uint32_t>(form, launches[end].form);
    const std::uint32_t name_before = std::exchange(name, sequence.forms[form].name);
    if (!launches[begin].is_trial) visit(Stretch{begin, end}, form, name != name_before);
  }
}

// Sums over the launches so far, or the difference of two such.
struct Running {
  Position launches = 0;
  double weight = 0;
};

// How often the interval between two occurrences of an anchor looks like the one beside it.
class Recurrence {
 public:
  void add(const Running& now) {
    if (occurrences_++ > 0) {
      const Running interval = since_last(now);
      const bool is_repeat =
          occurrences_ > 2 && are_about_as_many(interval.launches, before_.launches);
      if (is_repeat && !before_repeats_) count(before_, last_.launches);
      if (is_repeat) count(interval, now.launches);
      before_ = interval;
      before_repeats_ = is_repeat;
    }
    last_ = now;
  }

  // A trace of two or three steps has too few intervals to do without the last one.
  void finish(const Running& end) {
    constexpr Position kLongStep = 32;
    if (occurrences_ < 2 || before_repeats_ || before_.launches < kLongStep) return;
    if (is_nearly_whole(since_last(end).launches, before_.launches)) count(before_, last_.launches);
  }

  [[nodiscard]] Position octave() const {
    return std::bit_floor(launches / repeats);
  }  // of its period
  [[nodiscard]] double quality() const {
    return 1.0 * launches * repeats / std::max<Position>(occurrences_ - 1, 1);
  }

  Position repeats = 0;  // these four are of the intervals that repeat
  Position launches = 0;
  double weight = 0;
  Stretch stretch;

 private:
  [[nodiscard]] Running since_last(const Running& now) const {
    return {now.launches - last_.launches, now.weight - last_.weight};
  }

  void count(const Running& interval, Position end) {
    if (repeats++ == 0) stretch.begin = end - interval.launches;
    stretch.end = end;
    launches += interval.launches;
    weight += interval.weight;
  }

  Position occurrences_ = 0;
  Running last_;
  Running before_;
  bool before_repeats_ = false;
};

// Of about equally regular ones, the earliest is nearest to where a step begins.
bool is_better(const Recurrence& one, const Recurrence& other) {
  constexpr double kAboutEqual = 0.97;
  if (one.quality() < kAboutEqual * other.quality()) return false;
  if (other.quality() < kAboutEqual * one.quality()) return true;
  if (one.repeats != other.repeats) return one.repeats > other.repeats;
  return one.stretch.begin < other.stretch.begin;
}

// By Anchor::Kind, and id.
std::vector<Recurrence> recurrences_in(const Sequence& sequence, Stretch stretch) {
  const std::uint32_t names = sequence.names;
  std::vector<Recurrence> all(2 * std::size_t{names} + sequence.forms.size());
  Running now{stretch.begin};
  const auto advance = [&](Position until) {
    for (; now.launches < until; ++now.launches)
      now.weight += weight_of(sequence.launches[now.launches]);
  };
  for_each_call(sequence, stretch, [&](Stretch call, std::uint32_t form, bool is_first_in_a_row) {
    advance(call.begin);
    all[sequence.forms[form].name].add(now);
    if (is_first_in_a_row) all[names + sequence.forms[form].name].add(now);
    all[2 * names + form].add(now);
  });
  advance(stretch.end);
  for (Recurrence& each : all) each.finish(now);
  return all;
}

std::vector<Anchor> anchors_beside(const Sequence& sequence, const std::vector<Recurrence>& all,
                                   const Recurrence& top) {
  const std::uint32_t names = sequence.names;
  constexpr double kLeastWeight = 0.2;  // of the top one's
  constexpr double kLevelsInOctave = 2;
  const auto anchor_of = [&](std::uint32_t id) {
    const std::uint32_t kind = std::min(id / names, 2U);
    return Anchor{id - kind * names, static_cast<Anchor::Kind>(kind)};
  };
  std::vector<bool> is_kernel(names);
  for (const Form& form : sequence.forms) is_kernel[form.name] = form.is_kernel();
  // Copies and rows move about where streams overlap, so they never displace a kernel.
  std::map<std::pair<int, bool>, std::uint32_t> by_level;
  for (std::uint32_t id = 0; id < all.size(); ++id) {
    const Recurrence& each = all[id];
    if (each.weight < kLeastWeight * top.weight || each.stretch.end <= top.stretch.begin ||
        each.stretch.begin >= top.stretch.end)
      continue;
    const auto level = static_cast<int>(kLevelsInOctave * std::log2(each.repeats));
    const Anchor anchor = anchor_of(id);
    const bool is_plain =
        anchor.kind != Anchor::Kind::kFirstInARow &&
        is_kernel[anchor.kind == Anchor::Kind::kForm ? sequence.forms[anchor.id].name : anchor.id];
    std::uint32_t& best = by_level.try_emplace({level, is_plain}, id).first->second;
    if (is_better(each, all[best])) best = id;
  }
  std::vector<Anchor> found;
  for (const auto& [level, id] : by_level) {
    const auto plain = by_level.find({level.first, true});
    if (level.second || plain == by_level.end() || is_better(all[id], all[plain->second]))
      found.push_back(anchor_of(id));
  }
  return found;
}

}  // namespace

void offer_anchors(const Sequence& sequence, Stretch stretch,
                   const std::function<bool(const std::vector<Anchor>&)>& try_them) {
  std::vector<Recurrence> all = recurrences_in(sequence, stretch);
  for (;;) {
    const Recurrence top = *std::ranges::max_element(all, {}, &Recurrence::weight);
    if (top.repeats == 0 || try_them(anchors_beside(sequence, all, top))) return;
    for (Recurrence& each : all) {
      if (each.repeats > 0 && each.octave() == top.octave()) each = {};
    }
  }
}

std::vector<Position> marks_of(const Sequence& sequence, Stretch stretch, Anchor anchor) {
  std::vector<Position> marks;
  for_each_call(sequence, stretch, [&](Stretch call, std::uint32_t form, bool is_first_in_a_row) {
    const std::uint32_t id = anchor.kind == Anchor::Kind::kForm ? form : sequence.forms[form].name;
    if (id == anchor.id && (is_first_in_a_row || anchor.kind != Anchor::Kind::kFirstInARow))
      marks.push_back(call.begin);
  });
  return marks;
}

}  // namespace gprof::loops
