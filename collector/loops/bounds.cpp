#include "collector/loops/bounds.h"

#include <algorithm>
#include <optional>

namespace gprof::loops {
namespace {

// A training step ends soon after its optimizer. What goes on for long is the beginning of an
// evaluation, or of a step that the recording's end cut short.
void end_after_optimizer(const Sequence& sequence, Cut& cut) {
  const Position soon = cut.typical.size() / 8;
  const auto is_optimizer = [&](Position at) {
    return sequence.form_at(at).role == Role::kOptimizer;
  };
  if (!cut.contents.has_optimizer || !cut.contents.is_distinctive() || cut.tail <= soon) return;
  if (!contents_of(sequence, {cut.marks.back(), cut.marks.back() + cut.tail}).has_optimizer) {
    if (cut.marks.size() - cut.warm_up < 3) return;
    cut.tail = cut.marks.back() - cut.marks[cut.marks.size() - 2];
    cut.marks.pop_back();
  } else if (cut.marks.back() + cut.tail == sequence.launches.size()) {
    return;
  }
  Position tail = cut.tail;
  while (tail > 0 && !is_optimizer(cut.marks.back() + tail - 1)) --tail;
  if (tail > 0 && cut.tail - tail > soon + 2) cut.tail = tail;
}

// What follows a loop may begin as its steps do, as an evaluation does. Then it is taken for the
// end of the last step, and what came before the first mark shows by how much.
void shorten_tail(const Sequence& sequence, Stretch stretch, Cut& cut) {
  const Position size = cut.typical.size();
  const Position first = cut.marks.front();
  if (cut.marks.back() + cut.tail == sequence.launches.size()) return;
  Position head = 0;
  while (head < std::min(size, first - stretch.begin) &&
         sequence.form_at(first - head - 1).name ==
             sequence.form_at(cut.typical.end - head - 1).name)
    ++head;
  if (head < size && head + cut.tail > size + size / 8 + 1) cut.tail = size - head;
}

// The last step may be longer or shorter than the typical one, but ends with the same kernel.
Position typical_tail(const Sequence& sequence, const Cut& cut) {
  const Stretch last{cut.marks.back(), cut.marks.back() + cut.tail};
  const std::uint32_t name = sequence.form_at(last.end - 1).name;
  const Position direct = std::min(cut.tail, cut.typical.size());
  if (cut.tail == cut.typical.size() ||
      sequence.form_at(cut.typical.begin + direct - 1).name == name)
    return direct;
  Position left = 0;
  for (Position at = last.begin; at < last.end; ++at) {
    if (sequence.form_at(at).name == name) ++left;
  }
  for (Position at = cut.typical.begin; at < cut.typical.end; ++at) {
    if (sequence.form_at(at).name == name && --left == 0) return at + 1 - cut.typical.begin;
  }
  return direct;
}

// Finds where a step begins, before its mark. The last step ends where the loop's body does, which
// shows what comes between the two.
class Head {
 public:
  Head(const Sequence& sequence, const Cut& cut)
      : sequence_(sequence), cut_(cut), tail_(typical_tail(sequence, cut)) {
    const Stretch head{cut.typical.begin + tail_, cut.typical.end};
    size = head.size();
    if (size > 0) first_form_ = sequence.launches[head.begin].form;
    for (Position at = head.begin; at < head.end; ++at) {
      if (sequence.launches[at].form == first_form_) ++first_forms_;
    }
  }

  // `earliest` is just after the mark before.
  [[nodiscard]] Position of_later_step(Position mark, Position earliest) const {
    if (mark + 1 - earliest != cut_.typical.size()) {
      if (const std::optional<Position> found = search(mark, earliest)) return *found;
    }
    // Steps differ in length, so count from the nearer mark.
    return size <= tail_ ? mark - std::min(size, mark - earliest)
                         : std::min(mark, earliest - 1 + tail_);
  }

  // Autotuning can make it many times as long.
  [[nodiscard]] Position of_first_step(Position mark, Position earliest) const {
    constexpr std::uint64_t kMostGrowth = 32;
    const Position room = mark - earliest;
    const std::uint64_t most =
        cut_.contents.is_distinctive() ? kMostGrowth * cut_.typical.size() : size;
    const auto reach = static_cast<Position>(std::min<std::uint64_t>(room, most));
    return search(mark, mark - reach).value_or(mark - std::min(size, room));
  }

  Position size = 0;

 private:
  [[nodiscard]] std::optional<Position> search(Position mark, Position earliest) const {
    Position left = first_forms_;
    for (Position at = mark; at > earliest && left > 0; --at) {
      if (sequence_.launches[at - 1].form != first_form_ || --left > 0) continue;
      if (mark - at + 1 >= size / 2) return at - 1;
    }
    return std::nullopt;
  }

  const Sequence& sequence_;
  const Cut& cut_;
  Position tail_;
  std::uint32_t first_form_ = 0;
  Position first_forms_ = 0;  // how often it comes before the mark
};

}  // namespace

FoundLoop loop_of(const Sequence& sequence, Stretch stretch, Cut cut) {
  end_after_optimizer(sequence, cut);
  shorten_tail(sequence, stretch, cut);
  const Head head(sequence, cut);
  FoundLoop loop{.warm_up = cut.warm_up, .typical = cut.typical};
  loop.bounds.reserve(cut.marks.size() + 1);
  for (std::size_t nth = 0; nth < cut.marks.size(); ++nth) {
    const Position mark = cut.marks[nth];
    Position bound = nth == 0 ? head.of_first_step(mark, stretch.begin)
                              : head.of_later_step(mark, cut.marks[nth - 1] + 1);
    while (bound < mark && sequence.launches[bound].continues_graph) ++bound;
    loop.bounds.push_back(bound);
  }
  loop.bounds.push_back(cut.marks.back() + cut.tail);
  // A recording may begin within a step.
  if (loop.warm_up == 0 && cut.marks.front() - stretch.begin < head.size &&
      !is_nearly_whole(loop.step(0).size(), cut.typical.size()))
    loop.bounds.erase(loop.bounds.begin());
  return loop;
}

}  // namespace gprof::loops
