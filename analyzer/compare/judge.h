// Holds changes to the user's limits and accepted list. For the comparison's own use.
#pragma once

#include <set>
#include <vector>

#include "analyzer/compare/accepted.h"
#include "analyzer/compare/comparison.h"

namespace gprof::analyzer::compare {

class Judge {
 public:
  Judge(const Limits& limits, const std::vector<AcceptedEntry>& accepted, Comparison& comparison);

  // Sets the change's outcome and limit.
  void judge(Change& change, const Kernel* kernel);

  bool accepts(std::string_view id, const Kernel* kernel, std::string_view quote = {});

  // Records a gap, unless the user has switched the figure off.
  void cannot_compare(const Figure& figure, const Kernel* kernel, std::string reason);
  // Judges none of its figures, and says why. Its time still counts in that of the run.
  void leave_to_totals(const Kernel* kernel, std::string reason);
  void add_gap(Gap gap) { comparison_.gaps.push_back(std::move(gap)); }

  [[nodiscard]] const Limits& limits() const { return limits_; }
  // Whether any change of that figure has been held to a limit.
  [[nodiscard]] bool has_judged(const Figure& figure) const { return judged_.contains(&figure); }
  [[nodiscard]] bool either_lacks(bool Coverage::*what) const;
  [[nodiscard]] bool cards_differ() const;
  // How much longer the clock alone may make the later run; negative if that was faster.
  [[nodiscard]] double growth_by_clock() const;
  // Whether just one of the two is an addresses run by itself.
  [[nodiscard]] bool mixes_untimed() const;
  [[nodiscard]] std::vector<std::size_t> unused_lines() const {
    return {unused_lines_.begin(), unused_lines_.end()};
  }

 private:
  [[nodiscard]] bool is_counted_otherwise(const Figure& figure) const;

  [[nodiscard]] bool comparable(const Figure& figure) const;

  const Limits& limits_;
  const std::vector<AcceptedEntry>& accepted_;
  Comparison& comparison_;
  std::set<std::size_t> unused_lines_;
  std::set<const Figure*> judged_;
  std::set<const Kernel*> left_to_totals_;
};

// "before", "after" or "before and after".
std::string_view which_runs(bool before, bool after);

}  // namespace gprof::analyzer::compare
