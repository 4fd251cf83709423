// Reads along in the part that the collector writes inside a process.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <set>
#include <vector>

#include "collector/format/file.h"
#include "collector/format/metadata.h"
#include "collector/inject/settings.h"
#include "collector/launcher/sampler/other_mounts.h"

namespace gprof::launcher {

class GuestPart {
 public:
  // Nothing if the process writes none for this run, or has yet to open it.
  static std::unique_ptr<GuestPart> of(pid_t process, const inject::Settings& settings);

  // Takes in what has been written since. That lags by a fraction of a second.
  void read_on();

  [[nodiscard]] const std::shared_ptr<const format::File>& file() const { return file_; }
  // Null where it has ours.
  [[nodiscard]] const std::shared_ptr<const OtherMounts>& mounts() const { return mounts_; }
  // Until then, the functions below know nothing.
  [[nodiscard]] bool has_begun() const { return process_.pid != 0; }
  [[nodiscard]] format::PartId id() const { return id_; }
  [[nodiscard]] bool has_met_gpu() const { return has_met_gpu_; }
  [[nodiscard]] bool has_ended() const { return has_ended_; }
  // Whether that thread has made CUDA calls.
  [[nodiscard]] bool has_called(pid_t thread) const { return callers_.contains(thread); }
  // In time order. With none, it records all the time.
  [[nodiscard]] const std::vector<format::CaptureSwitch>& switches() const { return switches_; }

 private:
  explicit GuestPart(const std::filesystem::path& path);

  std::shared_ptr<const format::File> file_;
  std::shared_ptr<const OtherMounts> mounts_;
  std::uint64_t position_;
  format::PartId id_ = 0;
  format::ProcessInfo process_;
  bool has_met_gpu_ = false;
  bool has_ended_ = false;
  std::set<pid_t> callers_;
  std::vector<format::CaptureSwitch> switches_;
};

}  // namespace gprof::launcher
