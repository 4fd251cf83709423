// What gprof-collect does after each window of --mode watch: it names the new frames, has the
// window summarised, and deletes those that are no longer worth their room.
#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "collector/launcher/measure/measure_options.h"
#include "collector/launcher/sampler/other_mounts.h"
#include "collector/launcher/watch/history.h"
#include "collector/launcher/watch/own_parts.h"

namespace gprof::launcher {

// Nothing that goes wrong in it is thrown.
class Upkeep {
 public:
  Upkeep(const inject::Settings& settings, SourceExtent source, int ranks);
  Upkeep(const Upkeep&) = delete;
  Upkeep& operator=(const Upkeep&) = delete;
  ~Upkeep() { stop(); }

  // On a thread of its own, while the program runs.
  void start(std::function<MountsOfProcesses()> mounts);
  void stop();
  // After that, for the last windows. Returns what the trace should say of any failure.
  std::vector<format::Notice> finish(const MountsOfProcesses& mounts);

 private:
  using Processes = std::map<format::PartId, ProcessFiles>;

  void run(const std::function<MountsOfProcesses()>& mounts);
  // Returns the start of the earliest window that is still to be summarised.
  std::uint64_t tend(const std::function<MountsOfProcesses()>& mounts, bool is_last);
  void name_frames(const Processes& processes, const MountsOfProcesses& mounts, bool is_last);
  bool summarize(const ProcessFiles& process, const WindowFiles& window);
  void delete_old(const Processes& processes);
  void answer_request(std::uint64_t earliest_waiting);

  const inject::Settings& settings_;
  const SourceExtent source_;
  History history_;
  std::map<format::PartId, std::uint64_t> over_since_;  // of windows that await their samples
  std::set<format::PartId> summarized_;                 // of those that are still whole
  std::set<std::size_t> named_;                         // hashes of frames
  std::uint64_t request_stamp_ = 0;
  std::uint64_t request_seen_ = 0;
  std::map<format::PartId, int> failed_tries_;
  bool naming_failed_ = false;
  std::string failure_;
  std::atomic<bool> is_to_stop_ = false;
  std::thread thread_;
};

}  // namespace gprof::launcher
