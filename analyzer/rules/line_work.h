// What the rules about a library's kernels share. They blame the line that asked for the work.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "analyzer/rules/run_facts.h"
#include "analyzer/stats/kinds/stack_facts.h"

namespace gprof::analyzer {

// The launches of one line that a rule holds against it for one reason.
struct LineWork {
  std::uint64_t launches = 0;
  std::uint64_t occasions = 0;
  Time time = 0;
  Time stake = 0;
  Index example = kNone;  // in Trace::ops: the one with most at stake
  Time example_stake = 0;
  std::uint32_t reason = 0;  // the rule's own number for it
};

// Shares of the judged kernel time that must be at stake.
struct LeastShares {
  double for_note = 0;
  double for_warning = 0;  // above 1 for never
};

class WorkByLine {
 public:
  explicit WorkByLine(const RunFacts& run) : stacks(run.trace), run_(run) {}

  // Calls `visit(op, stack)` for each timed piece of GPU work, but for start-up, warm-up and
  // autotuning. Call it once.
  template <class Visit>
  void for_each_op(Visit visit) {
    for (const GpuOp& op : run_.trace.ops) {
      if (!is_timed(op) || !run_.is_judged(op)) continue;
      if (op.kind == OpKind::kKernel) add_capped(kernel_time_, run_.trace.work_of(op).duration());
      visit(op, stacks.of(op));
    }
  }

  // One occasion, which counts for the line of `example`.
  void add(const GpuOp& example, std::uint32_t reason, std::uint64_t launches, Time time,
           Time stake);

  // One for each line with enough at stake, and with its costliest reason. `least(work)` gives
  // LeastShares, and `describe(work, finding)` fills in the words.
  template <class Least, class Describe>
  std::vector<Finding> findings(Least least, Describe describe) const {
    std::vector<Finding> all;
    for (const LineWork* work : costliest_first()) {
      if (std::optional<Finding> finding = judge(*work, least(*work), all)) {
        describe(*work, *finding);
        all.push_back(std::move(*finding));
      }
    }
    return all;
  }

  [[nodiscard]] const GpuOp& example_of(const LineWork& work) const {
    return run_.trace.ops[work.example];
  }
  [[nodiscard]] const StackFacts& stack_of(const LineWork& work) const {
    return stacks.of(example_of(work));
  }

  // "24 launches and 3.20 ms a step, 12% of kernel time"
  [[nodiscard]] std::string describe_cost(const LineWork& work) const;

  const Stacks stacks;

 private:
  [[nodiscard]] std::vector<const LineWork*> costliest_first() const;
  [[nodiscard]] std::optional<Finding> judge(const LineWork& work, LeastShares least,
                                             const std::vector<Finding>& found) const;
  [[nodiscard]] std::uint64_t steps_of(const LineWork& work) const;

  const RunFacts& run_;
  Time kernel_time_ = 0;
  // By file, function, line and reason.
  std::map<std::tuple<Index, Index, std::uint32_t, std::uint32_t>, LineWork> lines_;
};

}  // namespace gprof::analyzer
