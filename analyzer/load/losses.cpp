#include "analyzer/load/losses.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr std::size_t kProcessesNamed = 3;
constexpr std::size_t kMostLosses = 20;

void add_unfinished_writers(Trace& trace) {
  std::vector<std::string> unfinished;
  for (const Process& process : trace.processes) {
    if (!process.finished) unfinished.push_back(process.label);
  }
  const auto open_launchers = std::ranges::count_if(
      trace.launchers, [](const Launcher& launcher) { return !launcher.end; });
  // That is how such a trace is usually read.
  if (open_launchers > 0 && trace.is_watched()) {
    trace.losses.emplace_back("the job is still running, or was killed");
  } else if (!unfinished.empty()) {
    trace.losses.push_back(
        fmt::format("the recording of {} is unfinished, so the last GPU work may be missing",
                    list_some(unfinished, kProcessesNamed)));
  }

  const std::size_t ranks = trace.stated_ranks();
  if (open_launchers > 0 && trace.coverage.whole_run && !trace.is_watched()) {
    const std::string which = trace.launchers.size() == 1
                                  ? ""
                                  : fmt::format(" for {} of {} ranks", open_launchers,
                                                std::max(ranks, trace.launchers.size()));
    trace.losses.push_back(fmt::format(
        "the end of the run is not recorded{}: gprof-collect was killed or is still running",
        which));
  }
  if (trace.launchers.size() >= ranks) return;
  const std::string held = fmt::format("{} of the job's {} ranks", trace.launchers.size(), ranks);
  // Other profilers are often run on a few ranks only.
  if (trace.coverage.whole_run) {
    trace.losses.push_back("it holds only " + held);
  } else {
    trace.notices.push_back({"some-ranks", "It holds " + held + "."});
  }
}

}  // namespace

void Losses::add(const Losses& more) {
  damage.add(more.damage);
  other_files.insert(other_files.end(), more.other_files.begin(), more.other_files.end());
  for (const auto& [reason, count] : more.records) add_capped(records[reason], count);
}

void describe_losses(const Losses& losses, Trace& trace) {
  std::vector<std::string> words = losses.damage.in_words();
  for (const auto& [reason, count] : losses.records) {
    words.push_back(
        fmt::format("lost {}: {}", count == 0 ? "records" : counted(count, "record"), reason));
  }
  if (const std::size_t all = words.size(); all > kMostLosses + 1) {
    words.resize(kMostLosses);
    words.push_back(fmt::format("{} more losses", all - kMostLosses));
  }
  trace.losses.insert(trace.losses.begin(), words.begin(), words.end());
  add_unfinished_writers(trace);
  if (!losses.other_files.empty()) {
    trace.notices.push_back({"other-files", fmt::format("Left out: {} of the folder. {}.",
                                                        counted(losses.other_files.size(), "file"),
                                                        losses.other_files.front())});
  }
}

}  // namespace gprof::analyzer
