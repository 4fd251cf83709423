// Reads along in the part that the collector writes inside a process.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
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
  // Their UUIDs, by ordinal.
  [[nodiscard]] const std::map<std::uint32_t, std::string>& gpus() const { return gpus_; }
  [[nodiscard]] bool has_ended() const { return has_ended_; }
  // Whether that thread has made CUDA calls.
  [[nodiscard]] bool has_called(pid_t thread) const { return callers_.contains(thread); }
  // In time order. With none, it records all the time. Under --mode watch, they are window()'s.
  [[nodiscard]] const std::vector<format::CaptureSwitch>& switches() const { return switches_; }

  // Under --mode watch: the part of the window that is being read, or 0.
  [[nodiscard]] format::PartId window() const { return window_file_ ? latest_window_ : 0; }
  [[nodiscard]] bool has_had_window() const { return latest_window_ != 0; }
  // The next read_on() then looks for the one after it.
  void leave_window();

 private:
  GuestPart(const std::filesystem::path& path, bool has_windows);

  void open_next_window();
  // Returns the id of its part, or 0 if nothing is new.
  format::PartId read_on(const format::File& file, std::uint64_t& position);

  std::shared_ptr<const format::File> file_;
  std::shared_ptr<const OtherMounts> mounts_;
  std::uint64_t position_;
  format::PartId id_ = 0;
  format::ProcessInfo process_;
  const bool has_windows_;
  std::optional<format::File> window_file_;
  std::uint64_t window_position_ = 0;
  format::PartId latest_window_ = 0;
  std::map<std::uint32_t, std::string> gpus_;
  bool has_ended_ = false;
  std::set<pid_t> callers_;
  std::vector<format::CaptureSwitch> switches_;
};

}  // namespace gprof::launcher
