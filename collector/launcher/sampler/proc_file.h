// Reading /proc, where any file may go at any moment. Nothing here throws for that.
#pragma once

#include <sys/types.h>

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gprof::launcher {

std::string process_path(pid_t process, std::string_view name);
std::string thread_path(pid_t process, pid_t thread, std::string_view name);

// These are empty on failure.
std::string proc_text(const std::string& path);
std::string link_target(const std::string& path);
std::vector<pid_t> threads_of(pid_t process);
std::vector<pid_t> children_of(pid_t process, pid_t thread);
std::vector<int> descriptors_of(pid_t process);

// The id that a thread in a PID namespace of its own knows itself by. Nothing for one in ours.
std::optional<pid_t> inner_id_of(pid_t process, pid_t thread);
// Whether it has mounts of its own, as in a container, so that its paths may mean other files.
bool has_own_mounts(pid_t process);

// A descriptor that the sampler keeps. There are only so many, so that the launcher never runs out.
class KeptDescriptor {
 public:
  KeptDescriptor() = default;
  KeptDescriptor(const KeptDescriptor&) = delete;
  KeptDescriptor& operator=(const KeptDescriptor&) = delete;
  ~KeptDescriptor() { reset(); }

  static bool has_room();

  [[nodiscard]] int get() const { return descriptor_; }
  void reset(int descriptor = -1);

 private:
  int descriptor_ = -1;
};

// A file of one line that is read again and again, which is several times faster if it stays open.
class ProcLine {
 public:
  explicit ProcLine(std::string path) : path_(std::move(path)) {}

  // Ends with a 0, and lasts until the next call. Empty on failure, with errno set.
  std::string_view read();
  // Leaves its descriptor to others, until it is next read.
  void rest() { kept_.reset(); }

 private:
  std::string path_;
  KeptDescriptor kept_;
  std::array<char, 256> line_{};
};

}  // namespace gprof::launcher
