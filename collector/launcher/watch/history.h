// The summaries of a launcher's windows, and which windows are worth keeping whole.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "collector/format/part_writer.h"
#include "collector/inject/settings.h"

namespace gprof::launcher {

// The parts of the latest windows, of the latest that were asked for, of the slowest if it stands
// out, and of each running process's latest. Those of several processes at one time count as one.
std::set<format::PartId> windows_to_keep(const std::vector<format::WindowSummary>& summaries,
                                         const std::set<format::PartId>& still_whole,
                                         const std::set<format::PartId>& running);

// Leaves at most `most`, evenly spread over the run, besides those in `spared`. Every rank of a
// job leaves those of the same times.
void thin_out(std::vector<format::WindowSummary>& summaries, std::size_t most,
              std::uint64_t period_ns, const std::set<format::PartId>& spared);

// Its functions throw format::TraceError.
class History {
 public:
  History(const inject::Settings& settings, int ranks);

  [[nodiscard]] const std::vector<format::WindowSummary>& summaries() const { return summaries_; }
  void add(const format::WindowSummary& summary);
  // `whole` are the windows that still have their parts.
  void keep_within_bound(const std::set<format::PartId>& whole);
  void finish();

 private:
  format::PartWriter new_part() const;

  const inject::Settings& settings_;
  const std::size_t most_;
  std::vector<format::WindowSummary> summaries_;
  std::optional<format::PartWriter> part_;
};

}  // namespace gprof::launcher
