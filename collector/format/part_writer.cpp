#include "collector/format/part_writer.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <tuple>

#include "collector/format/chunk.h"
#include "collector/format/error.h"
#include "collector/format/permissions.h"

namespace gprof::format {
namespace {

namespace fs = std::filesystem;

constexpr std::array kRoleNames = {".process", ".launcher", ".replay", ".samples", ".window"};

struct flock whole_file_lock() {
  struct flock lock {};
  lock.l_type = F_WRLCK;
  lock.l_whence = SEEK_SET;
  return lock;
}

// The program's lock is its process's, which a forked child does not inherit. A launcher's is its
// open file's: it also reads the trace, and closing its part would then drop the other kind.
void lock_while_alive(const File& file, PartRole role) {
  struct flock lock = whole_file_lock();
  if (!is_programs(role) && ::fcntl(file.descriptor(), F_OFD_SETLK, &lock) == 0) return;
  ::fcntl(file.descriptor(), F_SETLK, &lock);
}

bool writer_has_died(const fs::path& part) {
  try {
    const File file(part, O_RDONLY);
    struct flock lock = whole_file_lock();
    return ::fcntl(file.descriptor(), F_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
  } catch (const TraceError&) {
    return false;  // it finished meanwhile
  }
}

bool is_open_here(const fs::path& part) {
  return part.extension() == kOpenSuffix && part.filename().string().starts_with(host_prefix());
}

// With the trace's owner and mode, even if the program has become root or changed its umask.
std::unique_ptr<File> create_like(const fs::path& trace, const fs::path& path) {
  constexpr int kFlags = O_RDWR | O_CREAT | O_EXCL | O_APPEND;
  struct stat model {};
  if (::stat(trace.c_str(), &model) != 0)
    return std::make_unique<File>(path, kFlags, S_IRUSR | S_IWUSR);
  const mode_t mode = mode_for_replacing(trace);
  auto file = std::make_unique<File>(path, kFlags, mode);
  // Each fails harmlessly where it is not allowed.
  std::ignore = ::fchown(file->descriptor(), model.st_uid, static_cast<gid_t>(-1));
  ::fchmod(file->descriptor(), mode);
  return file;
}

std::unique_ptr<File> create_with_folder(const fs::path& trace, const fs::path& path) {
  // A packer removes the folder when it is empty, which can fall between these two steps.
  constexpr int kAttempts = 3;
  for (int attempt = 1;; ++attempt) {
    make_folder(trace, path.parent_path());
    try {
      return create_like(trace, path);
    } catch (const TraceError&) {
      if (attempt == kAttempts) throw;
    }
  }
}

void rename_part(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::rename(from, to, error);
  if (error) throw TraceError("cannot rename " + from.string() + ": " + error.message());
}

}  // namespace

PartWriter::PartWriter(const fs::path& trace, std::uint64_t run, PartRole role, PartId id,
                       const std::string& subfolder)
    : id_(id),
      stem_(parts_folder(trace) / subfolder /
            (host_prefix() + std::to_string(id_) + kRoleNames[static_cast<std::size_t>(role)])),
      file_(create_with_folder(trace, stem_)) {
  // It gets its visible name only once it is locked and has a header.
  lock_while_alive(*file_, role);
  try {
    file_->write(encode_header({.run = run}));
  } catch (const TraceError&) {
    ::unlink(stem_.c_str());
    throw;
  }
  rename_part(stem_, open_path());
}

void PartWriter::write(const Payload& payload) {
  file_->write(chunk_bytes(compress(id_, next_sequence_++, encode_payload(payload))));
}

void PartWriter::remove() {
  ::unlink(open_path().c_str());
  ::rmdir(stem_.parent_path().c_str());  // fails, as it should, while parts remain
}

std::unique_ptr<File> PartWriter::finish() {
  // A network file system shows other hosts the bytes only after this.
  ::fdatasync(file_->descriptor());
  rename_part(open_path(), stem_.string() + kDoneSuffix);
  return std::move(file_);
}

PartRole role_of(const fs::path& part) {
  const auto name = std::ranges::find(kRoleNames, part.stem().extension());
  return static_cast<PartRole>(name != kRoleNames.end() ? name - kRoleNames.begin() : 0);
}

PartId id_of(const fs::path& part) {
  const std::string digits = part.stem().stem().extension();
  return digits.empty() ? 0 : std::strtoull(&digits[1], nullptr, 10);
}

bool has_live_writer_here(const fs::path& part) {
  return is_open_here(part) && !writer_has_died(part);
}

bool is_locked(const fs::path& part) {
  try {
    const File file(part, O_RDONLY);
    struct flock lock = whole_file_lock();
    return ::fcntl(file.descriptor(), F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  } catch (const TraceError&) {
    return false;
  }
}

bool is_abandoned(const fs::path& part) {
  return is_open_here(part) && writer_has_died(part);
}

void seal_abandoned_parts(const fs::path& trace) {
  for (const fs::path& part : list_parts(trace)) {
    if (is_abandoned(part)) {
      std::error_code sealed_by_another;
      fs::rename(part, fs::path(part).replace_extension(kDoneSuffix), sealed_by_another);
    }
  }
}

}  // namespace gprof::format
