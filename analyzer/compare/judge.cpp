#include "analyzer/compare/judge.h"

#include <cmath>

namespace gprof::analyzer::compare {
namespace {

// Keeps a growth of exactly the limit from exceeding it by rounding.
constexpr double kRoundingSlack = 1e-12;

// These come from the compiler, which allocates differently for each architecture.
bool depends_on_architecture(const Figure& figure) {
  return &figure == &kRegisters || &figure == &kLocalBytes || &figure == &kLocalAccesses ||
         &figure == &kInstructions;
}

}  // namespace

Judge::Judge(const Limits& limits, const std::vector<AcceptedEntry>& accepted,
             Comparison& comparison)
    : limits_(limits), accepted_(accepted), comparison_(comparison) {
  for (const AcceptedEntry& entry : accepted) unused_lines_.insert(entry.line);
  for (const Figure* figure : kFigures) {
    if (comparable(*figure)) continue;
    const char* reason = "the GPUs are of different architectures";
    if (figure->unit == Unit::kDuration || either_lacks(&Coverage::devices))
      reason = "the GPUs differ";
    if (is_counted_otherwise(*figure)) reason = "an addresses run reads it in another way";
    cannot_compare(*figure, nullptr, reason);
  }
}

bool Judge::mixes_untimed() const {
  return comparison_.runs.before->untimed != comparison_.runs.after->untimed;
}

bool Judge::cards_differ() const {
  return !either_lacks(&Coverage::whole_run) &&
         comparison_.runs.before->gpu_uuids != comparison_.runs.after->gpu_uuids;
}

double Judge::growth_by_clock() const {
  const std::optional<double>& before = comparison_.runs.before->sm_clock_mhz;
  const std::optional<double>& after = comparison_.runs.after->sm_clock_mhz;
  return before && after ? *before / *after - 1 : 0;
}

bool Judge::either_lacks(bool Coverage::*what) const {
  return !(comparison_.runs.before->coverage.*what) || !(comparison_.runs.after->coverage.*what);
}

// An addresses run asks the driver for what CUPTI reports rounded up.
bool Judge::is_counted_otherwise(const Figure& figure) const {
  return mixes_untimed() && (&figure == &kRegisters || &figure == &kLocalBytes);
}

bool Judge::comparable(const Figure& figure) const {
  if (is_counted_otherwise(figure)) return false;
  if (figure.unit == Unit::kDuration) return comparison_.same_gpus;
  if (either_lacks(&Coverage::devices) && depends_on_architecture(figure))
    return comparison_.same_gpus;
  return !depends_on_architecture(figure) ||
         comparison_.runs.before->architectures == comparison_.runs.after->architectures;
}

void Judge::judge(Change& change, const Kernel* kernel) {
  change.limit = limits_.of(*change.figure);
  if (!change.known() || !change.limit || !comparable(*change.figure) ||
      left_to_totals_.contains(kernel)) {
    change.outcome = change.known() ? Outcome::kNotJudged : Outcome::kUnknown;
    return;
  }
  judged_.insert(change.figure);
  const double allowance =
      change.limit->allowance(*change.before) + kRoundingSlack * *change.before;
  const double growth = *change.after - *change.before;
  // The code gets neither the blame nor the credit for another clock.
  if ((change.figure == &kTime || change.figure == &kTotalTime) && growth * growth_by_clock() > 0)
    change.noise = change.noise.value_or(0) + std::abs(growth_by_clock()) * *change.before;
  const double own = growth > 0 ? growth - change.judged_elsewhere : -growth;
  if (std::abs(growth) <= allowance) {
    change.outcome = Outcome::kSame;
  } else if (own <= allowance) {
    change.outcome = Outcome::kNotJudged;
  } else if (own <= change.noise.value_or(0)) {
    change.outcome = Outcome::kUnclear;
  } else if (growth < 0) {
    change.outcome = Outcome::kBetter;
  } else {
    change.outcome = accepts(change.figure->id, kernel) ? Outcome::kAccepted : Outcome::kRegression;
  }
}

bool Judge::accepts(std::string_view id, const Kernel* kernel, std::string_view quote) {
  bool covered = false;
  for (const AcceptedEntry& entry : accepted_) {
    if (!entry.covers(id, kernel, quote)) continue;
    unused_lines_.erase(entry.line);
    covered = true;
  }
  return covered;
}

void Judge::cannot_compare(const Figure& figure, const Kernel* kernel, std::string reason) {
  if (limits_.of(figure)) add_gap({kernel, std::string(figure.words), std::move(reason)});
}

void Judge::leave_to_totals(const Kernel* kernel, std::string reason) {
  left_to_totals_.insert(kernel);
  add_gap({kernel, "its own time and counts", std::move(reason)});
}

std::string_view which_runs(bool before, bool after) {
  return before && after ? "before and after" : before ? "before" : "after";
}

}  // namespace gprof::analyzer::compare
