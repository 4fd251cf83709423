#include "collector/format/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <system_error>
#include <utility>

#include "collector/format/error.h"

namespace gprof::format {
namespace {

struct flock lock_on_byte(int offset, short type) {
  struct flock lock {};
  lock.l_type = type;
  lock.l_whence = SEEK_SET;
  lock.l_start = offset;
  lock.l_len = 1;
  return lock;
}

}  // namespace

File::File(std::filesystem::path path, int flags, unsigned mode) : path_(std::move(path)) {
  // O_NONBLOCK: opening a named pipe must not wait for its other end.
  descriptor_ = ::open(path_.c_str(), flags | O_CLOEXEC | O_NONBLOCK, mode);
  if (descriptor_ < 0) fail((flags & O_CREAT) != 0 ? "create" : "open");
  if (descriptor_ <= STDERR_FILENO) {
    const int standard_stream = descriptor_;
    descriptor_ = ::fcntl(standard_stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    ::close(standard_stream);
    if (descriptor_ < 0) fail("open");
  }
  struct stat status {};
  ::fstat(descriptor_, &status);
  device_ = status.st_dev;
  inode_ = status.st_ino;
}

File::File(const File* other)
    : path_(other->path_),
      descriptor_(::fcntl(other->descriptor_, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)),
      device_(other->device_),
      inode_(other->inode_) {
  if (descriptor_ < 0) fail("open");
}

File::~File() {
  if (still_ours()) ::close(descriptor_);
}

std::uint64_t File::size() const {
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0) fail("read");
  return static_cast<std::uint64_t>(status.st_size);
}

bool File::is_regular() const {
  struct stat status {};
  return ::fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode);
}

std::string File::read_at(std::uint64_t offset, std::size_t count) const {
  std::string bytes(count, '\0');
  std::size_t done = 0;
  while (done < count) {
    const ssize_t got =
        ::pread(descriptor_, bytes.data() + done, count - done, static_cast<off_t>(offset + done));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) fail("read");
    if (got > 0) done += static_cast<std::size_t>(got);
  }
  bytes.resize(done);
  return bytes;
}

void File::write(std::string_view bytes) {
  if (!still_ours()) {
    throw TraceError("cannot write " + path_.string() + ": the program closed the file");
  }
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail("write");
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void File::write_at(std::uint64_t offset, std::string_view bytes) {
  if (::lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET) < 0) fail("write");
  write(bytes);
}

void File::resize(std::uint64_t bytes) {
  if (::ftruncate(descriptor_, static_cast<off_t>(bytes)) != 0) fail("write");
}

void File::sync() {
  if (::fdatasync(descriptor_) != 0 && errno != EINVAL) fail("write");
}

bool File::lock_byte(int offset, short type) {
  struct flock lock = lock_on_byte(offset, type);
  return ::fcntl(descriptor_, F_SETLK, &lock) == 0;
}

std::optional<bool> File::is_byte_locked(int offset) const {
  struct flock lock = lock_on_byte(offset, F_WRLCK);
  if (::fcntl(descriptor_, F_GETLK, &lock) != 0) return std::nullopt;
  return lock.l_type != F_UNLCK;
}

bool File::still_ours() const {
  struct stat status {};
  return ::fstat(descriptor_, &status) == 0 && status.st_dev == device_ && status.st_ino == inode_;
}

void File::fail(std::string_view action) const {
  const std::string cause = std::generic_category().message(errno);
  throw TraceError("cannot " + std::string(action) + " " + path_.string() + ": " + cause);
}

std::string word_after(const std::filesystem::path& path, std::string_view key) {
  std::ifstream file(path);
  std::string word;
  while (!key.empty() && file >> word && word != key) {
  }
  return file >> word ? word : "";
}

}  // namespace gprof::format
