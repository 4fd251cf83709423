// A file descriptor that closes itself and reports errors by name.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace gprof::format {

class File {
 public:
  // `flags` and `mode` as for open(2). Never takes descriptor 0, 1 or 2, and closes on exec. These
  // functions throw TraceError.
  File(std::filesystem::path path, int flags, unsigned mode = 0666);
  // The file that `other` has open, whatever lies at its path now.
  explicit File(const File* other);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] bool is_regular() const;

  // Shorter than `count` only at the end of the file.
  [[nodiscard]] std::string read_at(std::uint64_t offset, std::size_t count) const;
  void write(std::string_view bytes);
  void write_at(std::uint64_t offset, std::string_view bytes);
  void resize(std::uint64_t bytes);
  void sync();

  // These two don't throw. `type` is F_RDLCK, F_WRLCK or F_UNLCK, and the lock is this process's.
  // False, with errno set, if it is refused.
  bool lock_byte(int offset, short type);
  // Whether another process has a lock there. Nothing where the file system has no locks.
  [[nodiscard]] std::optional<bool> is_byte_locked(int offset) const;

 private:
  // False once a host program has closed our descriptor, and perhaps reused its number.
  [[nodiscard]] bool still_ours() const;
  [[noreturn]] void fail(std::string_view action) const;

  std::filesystem::path path_;
  int descriptor_ = -1;
  std::uint64_t device_ = 0;
  std::uint64_t inode_ = 0;
};

// For the files of /proc and /sys: the word after `key`, or with no key the first. Empty if there
// is none.
std::string word_after(const std::filesystem::path& path, std::string_view key);

}  // namespace gprof::format
