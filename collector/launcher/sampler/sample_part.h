// The samples of one recorded process and its children, on their way into a part of the trace.
// Under --mode watch, each window has a part of its own.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "collector/format/open_parts.h"
#include "collector/format/part_writer.h"
#include "collector/inject/settings.h"
#include "collector/inject/window_schedule.h"
#include "collector/launcher/sampler/frame_tree.h"
#include "collector/launcher/sampler/gpu_readings.h"
#include "collector/launcher/sampler/guest_part.h"

namespace gprof::launcher {

// The parts that are open. The launcher can finish them even if the sampler's thread is stuck.
struct SampleFiles {
  std::timed_mutex mutex;
  std::list<format::PartWriter> writers;
  format::OpenParts finished;
  MountsOfProcesses mounts;
  bool is_closed = false;

  // These are for the launcher, and give up if the thread has stopped in the middle of a write.
  std::unique_lock<std::timed_mutex> try_lock();
  // Nothing is written afterwards.
  format::OpenParts close();
};

class SamplePart {
 public:
  SamplePart(std::unique_ptr<GuestPart> guest, const inject::Settings& settings, SampleFiles& files,
             GpuMonitor& monitor);

  [[nodiscard]] GuestPart& guest() { return *guest_; }
  [[nodiscard]] FrameTree& frames() { return frames_; }
  // False where it is sure that samples would be thrown away.
  [[nodiscard]] bool may_record_at(std::uint64_t time) const;

  // Its frame is a FrameTree::Node.
  void add(const format::SampleRecord& sample) { waiting_.push_back(sample); }
  // The name is written if the thread has samples.
  void name_thread(std::uint32_t thread, const std::string& name);
  // Each code is told once.
  void tell(const format::Notice& notice);

  // These two throw format::TraceError. The first returns how many samples it wrote.
  std::size_t write(std::uint64_t now);
  void finish();

 private:
  std::vector<format::SampleRecord> take_recorded(std::uint64_t until);
  // With `is_last`, nothing of what is recorded waits for a later chunk.
  std::size_t write_recorded(std::uint64_t until, bool is_last);
  std::size_t finish_window();

  std::unique_ptr<GuestPart> guest_;
  const inject::Settings& settings_;
  SampleFiles& files_;
  std::optional<std::list<format::PartWriter>::iterator> writer_;
  std::optional<inject::WindowSchedule> schedule_;
  GpuReadings readings_;
  FrameTree frames_;
  std::vector<format::SampleRecord> waiting_;
  std::map<std::uint32_t, std::string> new_names_;
  std::map<std::uint32_t, std::string> written_names_;  // for later windows
  std::set<std::string> told_;
  std::vector<format::Notice> new_notices_;
};

}  // namespace gprof::launcher
