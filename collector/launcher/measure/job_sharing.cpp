#include "collector/launcher/measure/job_sharing.h"

#include <fcntl.h>

#include <thread>

#include "collector/format/part_writer.h"
#include "collector/format/reader.h"

namespace gprof::launcher {

namespace fs = std::filesystem;

fs::path sharing_folder(const fs::path& trace) {
  return format::parts_folder(trace) / "shared";
}

std::optional<std::string> JobSharing::take_gpu(const std::vector<std::string>& gpus,
                                                bool even_if_in_use, inject::Nanoseconds patience,
                                                const Deadline& deadline) {
  using namespace std::chrono_literals;
  release_gpu();
  std::error_code exists;
  if (is_job_) fs::create_directory(sharing_folder(trace_), exists);
  for (const auto end = Deadline::Clock::now() + patience;; std::this_thread::sleep_for(20ms)) {
    deadline.check();
    const std::set<std::string> in_use = even_if_in_use ? std::set<std::string>() : gpus_in_use();
    bool only_replays_are_in_the_way = false;
    for (const std::string& gpu : gpus) {
      if (in_use.contains(gpu)) continue;
      if (lock(gpu)) return gpu;
      only_replays_are_in_the_way = true;
    }
    if (!only_replays_are_in_the_way && Deadline::Clock::now() >= end) return std::nullopt;
  }
}

bool JobSharing::claim(std::uint64_t identity) {
  if (!is_job_ || claims_.contains(identity)) return true;
  // Making a folder is atomic on every shared file system.
  std::error_code error;
  const bool is_ours =
      fs::create_directory(sharing_folder(trace_) / std::to_string(identity), error) || error;
  if (is_ours) claims_.insert(identity);
  return is_ours;
}

std::set<std::string> JobSharing::gpus_in_use() {
  std::set<std::string> in_use;
  for (const fs::path& part : format::list_parts(trace_)) {
    if (format::role_of(part) != format::PartRole::kProcess ||
        !format::has_live_writer_here(part)) {
      continue;
    }
    const auto [known, is_new] = gpus_of_parts_.try_emplace(part);
    std::set<std::string>& gpus = known->second;
    try {
      // A part opens as a trace by itself.
      const auto add = [&](format::PartId, const format::DeviceInfo& gpu) {
        gpus.insert(gpu.uuid);
      };
      if (is_new) format::read_only<format::DeviceInfo>(part, add);
    } catch (const format::TraceError&) {
      // It has finished meanwhile.
    }
    in_use.insert(gpus.begin(), gpus.end());
  }
  return in_use;
}

// Ranks that share a GPU share a host, so the lock need not hold across hosts.
bool JobSharing::lock(const std::string& gpu) {
  if (!is_job_) return true;
  gpu_lock_.emplace(sharing_folder(trace_) / gpu, O_WRONLY | O_CREAT);
  struct flock whole_file {};
  whole_file.l_type = F_WRLCK;
  if (::fcntl(gpu_lock_->descriptor(), F_SETLK, &whole_file) == 0) return true;
  const bool is_held = errno == EACCES || errno == EAGAIN;
  release_gpu();
  return !is_held;
}

}  // namespace gprof::launcher
