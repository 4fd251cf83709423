#include "collector/store/store.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <system_error>

#include "collector/format/error.h"

namespace gprof::store {
namespace {

constexpr std::size_t kLog = kShards;
constexpr std::size_t kLedger = kShards + 1;

[[noreturn]] void fail(const char* action, int error = errno) {
  throw format::TraceError(std::string("the memory for captures could not be ") + action + ": " +
                           std::generic_category().message(error));
}

std::uint64_t in_whole_pages(std::uint64_t bytes) {
  const auto page = static_cast<std::uint64_t>(::getpagesize());
  return (bytes + page - 1) / page * page;
}

// A write past the limit would send the program SIGXFSZ.
void require_allowed_size(std::uint64_t bytes) {
  rlimit limit{};
  if (::getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur) fail("written", EFBIG);
}

// The owner may have died, and another process have its pid.
std::string checked_path(const Address& address, std::size_t position) {
  std::string path = "/proc/" + std::to_string(address.pid) + "/fd/" +
                     std::to_string(address.descriptors.at(position));
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) fail("opened");
  if (status.st_ino != address.inodes.at(position) || status.st_nlink != 0) fail("opened", ENOENT);
  return path;
}

}  // namespace

StoreOwner::StoreOwner() : address_{.pid = ::getpid()} {
  require_allowed_size(sizeof(Ledger));
  for (std::size_t position = 0; position <= kLedger; ++position) {
    const int made = ::memfd_create("gprof-captures", MFD_CLOEXEC);
    const int descriptor = ::fcntl(made, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (descriptor < 0) fail("made");
    ::close(made);
    struct stat status {};
    ::fchmod(descriptor, S_IRUSR | S_IWUSR);
    ::fstat(descriptor, &status);
    address_.descriptors.push_back(descriptor);
    address_.inodes.push_back(status.st_ino);
  }
  if (::ftruncate(address_.descriptors[kLedger], sizeof(Ledger)) != 0) fail("made");
}

StoreOwner::~StoreOwner() {
  for (const int descriptor : address_.descriptors) ::close(descriptor);
}

Ledger& map_ledger(const Address& address) {
  const format::File file(checked_path(address, kLedger), O_RDWR);
  void* memory =
      ::mmap(nullptr, sizeof(Ledger), PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0);
  if (memory == MAP_FAILED) fail("opened");
  return *static_cast<Ledger*>(memory);
}

Blob OpenStore::write(Ledger& ledger, std::uint32_t shard, std::span<const std::byte> bytes) {
  const std::uint64_t room = in_whole_pages(bytes.size());
  const Blob blob{ledger.shard_ends[shard].fetch_add(room),
                  static_cast<std::uint32_t>(bytes.size()), shard};
  require_allowed_size(blob.offset + room);
  if (::pwrite(file(shard).descriptor(), bytes.data(), bytes.size(),
               static_cast<off_t>(blob.offset)) != std::ssize(bytes)) {
    fail("written");
  }
  ledger.stored_bytes += room;
  return blob;
}

void OpenStore::release(Ledger& ledger, const Blob& blob) {
  const std::uint64_t room = in_whole_pages(blob.bytes);
  if (::fallocate(file(blob.shard).descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  static_cast<off_t>(blob.offset), static_cast<off_t>(room)) == 0) {
    ledger.stored_bytes -= room;
  }
}

void OpenStore::release_ended(Ledger& ledger) {
  const Log log = read_log();
  std::map<std::pair<std::uint32_t, std::uint64_t>, Blob> blobs;  // captures share them
  for (const Process& process : log.processes) {
    if (::kill(process.pid, 0) == 0 || errno != ESRCH) continue;
    for (const Capture& capture : log.captures) {
      if (capture.process != process.part) continue;
      bool holds_any = false;
      for_each_contents(capture, [&](const Contents& contents) {
        for (const auto& [at, blob] : contents.pieces) {
          if (blob.shard == Blob::kZeros) continue;
          blobs[{blob.shard, blob.offset}] = blob;
          holds_any = true;
        }
      });
      if (holds_any) append(encode_entry(Dropped{capture.process, capture.id}));
    }
  }
  for (const auto& [place, blob] : blobs) release(ledger, blob);
}

void OpenStore::read(const Blob& blob, void* to) {
  if (::pread(file(blob.shard).descriptor(), to, blob.bytes, static_cast<off_t>(blob.offset)) !=
      static_cast<ssize_t>(blob.bytes)) {
    fail("read");
  }
}

std::string OpenStore::read(const Blob& blob) {
  return file(blob.shard).read_at(blob.offset, blob.bytes);
}

void OpenStore::append(const std::string& entry) {
  require_allowed_size(file(kLog).size() + entry.size());
  file(kLog).write(entry);
}

Log OpenStore::read_log() {
  return decode_log(file(kLog).read_at(0, file(kLog).size()));
}

format::File& OpenStore::file(std::size_t position) {
  std::optional<format::File>& open = files_.at(position);
  if (!open)
    open.emplace(checked_path(address_, position), O_RDWR | (position == kLog ? O_APPEND : 0));
  return *open;
}

}  // namespace gprof::store
