#include "collector/launcher/sampler/proc_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <utility>

namespace gprof::launcher {
namespace {

rlim_t kept_descriptors = 0;  // only the sampler's thread keeps any

// Above the standard streams: if one of those is closed, the launcher still writes to its number.
int open_for_reading(const std::string& path) {
  const int opened = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (opened < 0 || opened > STDERR_FILENO) return opened;
  const int moved = ::fcntl(opened, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  ::close(opened);
  return moved;
}

std::vector<int> numbers_in_folder(const std::string& path) {
  std::vector<int> numbers;
  DIR* folder = ::opendir(path.c_str());
  if (folder == nullptr) return numbers;
  while (const dirent* entry = ::readdir(folder)) {
    if (entry->d_name[0] != '.') numbers.push_back(std::atoi(entry->d_name));
  }
  ::closedir(folder);
  std::ranges::sort(numbers);
  return numbers;
}

}  // namespace

std::string process_path(pid_t process, std::string_view name) {
  return ("/proc/" + std::to_string(process) + '/').append(name);
}

std::string thread_path(pid_t process, pid_t thread, std::string_view name) {
  return (process_path(process, "task/") + std::to_string(thread) + '/').append(name);
}

std::string proc_text(const std::string& path) {
  std::string text;
  const int file = open_for_reading(path);
  if (file < 0) return text;
  std::array<char, 4096> buffer;
  for (ssize_t size = 0; (size = ::read(file, buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), size);
  }
  ::close(file);
  return text;
}

std::string link_target(const std::string& path) {
  std::error_code gone;
  return std::filesystem::read_symlink(path, gone);
}

std::vector<pid_t> threads_of(pid_t process) {
  return numbers_in_folder(process_path(process, "task"));
}

std::vector<int> descriptors_of(pid_t process) {
  return numbers_in_folder(process_path(process, "fd"));
}

std::vector<pid_t> children_of(pid_t process, pid_t thread) {
  std::string text = proc_text(thread_path(process, thread, "children"));
  std::vector<pid_t> children;
  char* next = text.data();
  while (const auto child = static_cast<pid_t>(std::strtol(next, &next, 10))) {
    children.push_back(child);
  }
  return children;
}

std::optional<pid_t> inner_id_of(pid_t process, pid_t thread) {
  const std::string status = proc_text(thread_path(process, thread, "status"));
  const std::size_t start = status.find("\nNSpid:\t");
  if (start == std::string::npos) return std::nullopt;
  const std::size_t last = status.rfind('\t', status.find('\n', start + 1));
  if (last == status.find('\t', start)) return std::nullopt;
  return std::atoi(&status[last]);
}

bool has_own_mounts(pid_t process) {
  const std::string mounts = link_target(process_path(process, "ns/mnt"));
  // Some sandboxes make up another name for each process, so the tables must differ too.
  return !mounts.empty() && mounts != link_target("/proc/self/ns/mnt") &&
         proc_text(process_path(process, "mountinfo")) != proc_text("/proc/self/mountinfo");
}

bool KeptDescriptor::has_room() {
  static const rlim_t most = [] {
    rlimit limit{};
    ::getrlimit(RLIMIT_NOFILE, &limit);
    return std::min<rlim_t>(limit.rlim_cur / 4, 1024);
  }();
  return kept_descriptors < most;
}

void KeptDescriptor::reset(int descriptor) {
  if (const int old = std::exchange(descriptor_, descriptor); old >= 0) {
    ::close(old);
    --kept_descriptors;
  }
  if (descriptor >= 0) ++kept_descriptors;
}

std::string_view ProcLine::read() {
  const bool may_keep = kept_.get() >= 0 || KeptDescriptor::has_room();
  if (kept_.get() < 0) kept_.reset(open_for_reading(path_));
  const ssize_t size =
      kept_.get() < 0 ? -1 : ::pread(kept_.get(), line_.data(), line_.size() - 1, 0);
  const int error = errno;
  if (!may_keep || size < 0) kept_.reset();
  errno = error;
  const auto length = static_cast<std::size_t>(std::max<ssize_t>(size, 0));
  line_[length] = 0;
  return {line_.data(), length};
}

}  // namespace gprof::launcher
