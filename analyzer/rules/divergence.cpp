#include "analyzer/rules/divergence.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analyzer/stats/addresses/block_lanes.h"

namespace gprof::analyzer {
namespace {

using Instruction = format::InstructionRecord;

constexpr double kFewShare = kFewLanes / 32;  // of the lanes that there were
constexpr double kHandful = 4;
// The most full-lane instructions between a branch and its side, or between its two sides.
constexpr std::size_t kGap = 4;
// A branch that is merely followed by its sides' meeting point has this many narrow instructions.
constexpr std::size_t kMeetingPoint = 2;
constexpr double kLaneTolerance = 3;

double executed(const Instruction& instruction) {
  return static_cast<double>(instruction.executed);
}

double threads(const Instruction& instruction) {
  return static_cast<double>(instruction.thread_executed);
}

double lanes(const Instruction& instruction) {
  return threads(instruction) / executed(instruction);
}

double splits(const Instruction& instruction) {
  return static_cast<double>(instruction.divergent_branches);
}

bool nearly_equal(double one, double other) {
  return std::abs(one - other) <= 0.1 * std::max(one, other);
}

// Consecutive instructions on few lanes: positions from `first` up to `end`.
struct Run {
  std::size_t first = 0;
  std::size_t end = 0;
};

class Attribution {
 public:
  Attribution(const Shape& shape, const SourceSample& sample)
      : launches_(sample.launches),
        rows_(launches_ * shape.grid[1] * shape.grid[2] * shape.block[1] * shape.block[2]) {
    for (const Instruction& instruction : sample.instructions) {
      if (instruction.executed == 0 || instruction.thread_executed == 0) continue;
      if (instruction.divergent_branches > 0) branches_.push_back(code_.size());
      code_.push_back(&instruction);
    }
  }

  std::vector<Divergence> find() {
    if (branches_.empty() || lanes(at(0)) < kFewLanes) return {};
    const double few = kFewShare * lanes(at(0));
    for (std::size_t first = 1; first < code_.size(); ++first) {
      if (lanes(at(first)) >= few) continue;
      std::size_t end = first + 1;
      while (end < code_.size() && same_function(first, end) && lanes(at(end)) < few) ++end;
      attribute({first, end});
      first = end - 1;
    }
    std::vector<Divergence> found;
    for (const auto& [position, divergence] : by_branch_) {
      if (!splits_only_last_warp(divergence)) found.push_back(divergence);
    }
    return found;
  }

 private:
  [[nodiscard]] const Instruction& at(std::size_t position) const { return *code_[position]; }

  [[nodiscard]] bool same_function(std::size_t one, std::size_t other) const {
    return at(one).function == at(other).function;
  }

  void attribute(Run run) {
    const std::optional<std::size_t> inside = most_divergent_inside(run);
    std::optional<std::size_t> owner = branch_just_before(run, inside);
    if (!owner) owner = branch_of_previous_side(run, inside);
    if (!owner && inside && lanes_fall_within(run)) owner = inside;
    if (!owner) owner = branch_of_distant_side(run);
    previous_end_ = run.end;
    previous_owner_ = owner;
    if (!owner) return;

    Divergence& divergence = by_branch_[*owner];
    divergence.branch = code_[*owner];
    divergence.is_loop = divergence.is_loop || owner == inside;
    for (std::size_t position = run.first; position < run.end; ++position) {
      const Instruction& instruction = at(position);
      const Instruction& branch = at(*owner);
      if (instruction.branches > branch.executed && branch.file != kNone &&
          instruction.file == branch.file && instruction.line == branch.line) {
        divergence.guards_loop = true;
      }
      divergence.retries |= instruction.traits.kind == format::InstructionKind::kCompareAndSwap;
      ++divergence.instructions;
      divergence.executed += executed(instruction);
      divergence.thread_executed += threads(instruction);
      if (lanes(instruction) <= kHandful) divergence.executed_by_handful += executed(instruction);
    }
  }

  [[nodiscard]] std::optional<std::size_t> most_divergent_inside(Run run) const {
    const auto first = std::ranges::lower_bound(branches_, run.first);
    const auto last = std::ranges::lower_bound(branches_, run.end);
    if (first == last) return std::nullopt;
    return *std::ranges::max_element(first, last, {},
                                     [&](std::size_t branch) { return splits(at(branch)); });
  }

  // A bounds check ahead of an uneven loop splits too few of the warps to be the cause.
  [[nodiscard]] bool splits_enough_for(std::size_t branch, Run run) const {
    const double entries =
        std::min({executed(at(branch)), executed(at(run.first)), executed(at(run.end - 1))});
    return splits(at(branch)) >= (1 - kFewShare) * entries;
  }

  [[nodiscard]] std::optional<std::size_t> branch_just_before(
      Run run, std::optional<std::size_t> inside) const {
    const auto next = std::ranges::lower_bound(branches_, run.first);
    if (next == branches_.begin()) return std::nullopt;
    const std::size_t branch = *std::prev(next);
    if (branch < previous_end_ || run.first - branch > kGap + 1) return std::nullopt;
    if (!same_function(branch, run.first) || !splits_enough_for(branch, run)) return std::nullopt;
    if (inside && splits(at(branch)) <= launches_ && splits(at(*inside)) > launches_) {
      return std::nullopt;
    }
    return branch;
  }

  [[nodiscard]] std::optional<std::size_t> branch_of_previous_side(
      Run run, std::optional<std::size_t> inside) const {
    if (!previous_owner_ || run.first - previous_end_ > kGap) return std::nullopt;
    if (!splits_enough_for(*previous_owner_, run)) return std::nullopt;
    // With a divergent branch of its own, it may just as well be the next loop.
    if (inside && !is_other_side(*previous_owner_, run)) return std::nullopt;
    return previous_owner_;
  }

  // If not, the lanes were few before the run's own branches, as after an early return.
  [[nodiscard]] bool lanes_fall_within(Run run) const {
    const Instruction& first = at(run.first);
    const Instruction& before = at(run.first - 1);
    const bool entered_narrow = executed(first) <= executed(before) && splits(before) == 0;
    if (!entered_narrow && same_function(run.first - 1, run.first)) return true;
    double warps = 0;
    double active = 0;
    for (std::size_t position = run.first; position < run.end; ++position) {
      warps += executed(at(position));
      active += threads(at(position));
    }
    return active / warps < kFewShare * lanes(first);
  }

  // Whether the run has the threads that the branch did not send to its next instruction.
  [[nodiscard]] bool is_other_side(std::size_t branch, Run run) const {
    const Instruction& next = at(branch + 1);
    const Instruction& first = at(run.first);
    return nearly_equal(threads(at(branch)) - threads(next), threads(first)) ||
           std::abs(lanes(at(branch)) - lanes(next) - lanes(first)) <= kLaneTolerance;
  }

  // For a side that the compiler placed out of line, or a function that a side calls.
  [[nodiscard]] std::optional<std::size_t> branch_of_distant_side(Run run) const {
    for (auto earlier = std::ranges::lower_bound(branches_, run.first);
         earlier != branches_.begin();) {
      const std::size_t branch = *--earlier;
      if (!splits_enough_for(branch, run)) continue;
      const auto known = by_branch_.find(branch);
      const bool has_side = known != by_branch_.end() && known->second.instructions > kMeetingPoint;
      if (is_other_side(branch, run) ||
          (!has_side && nearly_equal(splits(at(branch)), executed(at(run.first))))) {
        return branch;
      }
    }
    return std::nullopt;
  }

  // A bounds check splits one warp of the launch, or one for each row of its threads, each time
  // that it is reached.
  [[nodiscard]] bool splits_only_last_warp(const Divergence& divergence) const {
    const Instruction& branch = *divergence.branch;
    if (splits(branch) <= launches_) return true;
    if (divergence.is_loop || splits(branch) >= executed(branch)) return false;
    const double warps = executed(at(0));
    return rows_ < warps && splits(branch) <= rows_ * std::max(1.0, executed(branch) / warps);
  }

  double launches_;
  double rows_;                           // of threads, in all launches
  std::vector<const Instruction*> code_;  // the executed instructions
  std::vector<std::size_t> branches_;     // the positions of the divergent ones
  std::map<std::size_t, Divergence> by_branch_;
  std::size_t previous_end_ = 0;
  std::optional<std::size_t> previous_owner_;
};

}  // namespace

std::vector<Divergence> find_divergence(const Shape& shape, const SourceSample& sample) {
  return Attribution(shape, sample).find();
}

}  // namespace gprof::analyzer
