// Every number and judgement about two runs. Views only lay these out. docs/guarding-speed.md
// explains it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/compare/checks.h"
#include "analyzer/compare/pairing.h"
#include "analyzer/compare/snapshot.h"

namespace gprof::analyzer::compare {

enum class Outcome : std::uint8_t {
  kSame,     // within its limit
  kUnclear,  // beyond its limit, but within its noise
  kBetter,
  kRegression,
  kAccepted,   // a regression that the user has listed
  kNotJudged,  // it has no limit, or the runs can't be held to one
  kUnknown,    // a run did not measure it
};

constexpr std::string_view name_of(Outcome outcome) {
  constexpr std::array kNames = {"same",     "unclear",    "better", "regression",
                                 "accepted", "not-judged", "unknown"};
  return kNames[static_cast<std::size_t>(outcome)];
}

// What a kernel's time is.
enum class Basis : std::uint8_t { kMedian, kMean, kTotal };

constexpr std::string_view name_of(Basis basis) {
  return basis == Basis::kMedian ? "median" : basis == Basis::kMean ? "mean" : "total";
}

struct Change {
  const Figure* figure = nullptr;
  std::optional<double> before;
  std::optional<double> after;
  std::optional<double> noise;  // how far two runs of one build may differ
  std::optional<Basis> basis;
  double judged_elsewhere = 0;  // the part of its growth that is another figure's
  Outcome outcome = Outcome::kUnknown;
  std::optional<Limit> limit;

  [[nodiscard]] bool known() const { return before && after; }
  // As a share of the old value; nothing if that is unknown or 0.
  [[nodiscard]] std::optional<double> growth() const {
    return known() && *before > 0 ? std::optional(*after / *before - 1) : std::nullopt;
  }
};

struct KernelChange : Pair<KernelSnapshot> {
  Change time;
  std::vector<Change> counts;  // those that differ
};

struct FindingChange : Pair<FindingSnapshot> {
  const Kernel* kernel = nullptr;  // null if it is about the whole run
  Outcome outcome = Outcome::kSame;
  std::string remark;  // why it is not judged, or unknown
};

// Something that a check would judge, had it been possible.
struct Gap {
  const Kernel* kernel = nullptr;  // null if it is about the whole run
  std::string what;
  std::string reason;
};

struct SteadyRuns;

// Its pointers are into the two snapshots, or into its own copies. Its strings are safe text.
struct Comparison {
  Pair<Snapshot> runs;
  std::shared_ptr<const SteadyRuns> steady_copies;
  bool same_gpus = true;
  bool only_kernels = false;  // it has no totals, and no findings about the run
  std::vector<std::string> alerts;
  std::vector<Change> totals;
  std::vector<KernelChange> kernels;  // by the later run's time, then those removed
  std::vector<FindingChange> findings;
  std::vector<Gap> gaps;
  std::string why_nothing_compared;  // empty if the verdict rests on something
  std::vector<std::size_t> unused_accepted_lines;

  [[nodiscard]] std::size_t count(Outcome outcome) const;
};

}  // namespace gprof::analyzer::compare
