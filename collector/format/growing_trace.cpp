#include "collector/format/growing_trace.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <tuple>
#include <utility>

#include "collector/format/error.h"
#include "collector/format/pack.h"
#include "collector/format/part_folders.h"
#include "collector/format/reader.h"

namespace gprof::format {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JobRoster, started.words, ended.words, daemons, last_start,
                                   last_time, failed, lost, saw_cuda)

namespace {

namespace fs = std::filesystem;

// No one step may take so long that the others take our turn for abandoned.
constexpr std::uint64_t kBytesInOneStep = 32 << 20;

template <class Kind>
bool holds(const Chunk& chunk) {
  return chunk.kind == Payload(Kind{}).index();
}

template <class Kind>
std::optional<Kind> content_of(const Chunk& chunk) {
  if (!holds<Kind>(chunk)) return std::nullopt;
  const std::optional<Payload> payload = decode_payload(decompress(chunk));
  return payload ? std::optional(std::get<Kind>(*payload)) : std::nullopt;
}

// A copy that fills the disk would stop the recording of the ranks that still run.
bool has_room_for(const std::vector<fs::path>& parts, const File& trace) {
  struct statvfs disk {};
  if (::fstatvfs(trace.descriptor(), &disk) != 0 || disk.f_blocks == 0) return true;
  std::uint64_t bytes = 0;
  for (const fs::path& part : parts) {
    std::error_code absent;
    if (const std::uintmax_t size = fs::file_size(part, absent); !absent) bytes += size;
  }
  return std::uint64_t{disk.f_bavail} * disk.f_frsize >= 2 * bytes + kBytesInOneStep;
}

}  // namespace

GrowingTrace::GrowingTrace(const fs::path& trace, std::function<void()> keep_turn)
    : path_(trace),
      keep_turn_(std::move(keep_turn)),
      file_(std::make_shared<File>(trace, O_RDWR)),
      header_(read_header(*file_)) {}

const JobRoster& GrowingTrace::roster() {
  return index().roster;
}

void GrowingTrace::add_rank(const RunInfo& info) {
  index().roster.add(info);
  set_packed(false);
  write_index();
}

GrowingTrace::Stretch GrowingTrace::append(const std::vector<fs::path>& parts, bool is_last,
                                           OpenParts open) {
  if (!is_last && !has_room_for(parts, *file_)) return {};
  const Index before = index();
  mode_t widest = kAnyMode;
  for (const fs::path& part : parts) widest &= mode_for_copy(part, path_);
  narrow_to(widest);
  set_packed(false);
  try {
    cut_at(before.offset);
    for (const fs::path& part : parts) {
      std::shared_ptr<const File> in = open.find(part);
      if (!in) in = std::make_shared<File>(part, O_RDONLY | O_NOFOLLOW);
      if (read_header(*in).run == header_.run) copy(*in);
    }
    write_index();
    file_->sync();
    keep_turn_();
  } catch (const TraceError&) {
    index_ = before;
    write_index();
    throw;
  }
  set_packed(is_last || roster().have_all_ended());
  open.clear();  // NFS would only hide a file that is open
  for (const fs::path& part : parts) ::unlink(part.c_str());
  return {file_, before.offset, index().offset};
}

GrowingTrace::Index& GrowingTrace::index() {
  if (!index_) index_ = find_index();
  if (index_) return *index_;
  index_ = rebuild_index();
  if (!header_.packed) write_index();  // or each rank of a restart would read it all again
  return *index_;
}

std::optional<GrowingTrace::Index> GrowingTrace::find_index() const {
  const std::uint64_t size = file_->size();
  if (size == kTraceHeaderBytes && !fs::exists(parts_folder(path_))) return Index{size};
  for (const std::uint64_t window : {4U << 10, 4U << 20}) {
    const std::uint64_t start = size - std::min(window, size - kTraceHeaderBytes);
    ChunkScanner scanner(*file_, start);
    while (const std::optional<Chunk> chunk = scanner.next()) {
      if (chunk->part != 0 || scanner.position() != size) continue;
      try {
        const auto stored = nlohmann::json::parse(decompress(*chunk).bytes);
        return Index{size - chunk_bytes(*chunk).size(), stored.at("chunks").get<std::uint64_t>(),
                     stored.at("job").get<JobRoster>()};
      } catch (const nlohmann::json::exception&) {
        return std::nullopt;  // pack_trace() wrote it
      }
    }
  }
  return std::nullopt;
}

// After a rank was killed in its turn. What it had half appended is still in its parts.
GrowingTrace::Index GrowingTrace::rebuild_index() const {
  Index rebuilt{kTraceHeaderBytes};
  std::optional<PackIndex> old;
  ChunkScanner scanner(*file_);
  while (const std::optional<Chunk> chunk = scanner.next()) {
    keep_turn_();
    if (chunk->part == 0) {
      old = content_of<PackIndex>(*chunk);
    } else {
      rebuilt.offset = scanner.position();
      ++rebuilt.chunks;
    }
  }
  // Readers must still report what a packed trace had lost.
  if (header_.packed) rebuilt.chunks = old ? old->chunks : rebuilt.chunks + 1;

  struct Gather {
    JobRoster& roster;
    std::map<PartId, int>& ranks;
    void operator()(PartId part, const RunInfo& info) const {
      if (info.rank == kNoRank) return;
      roster.add(info);
      ranks[part] = info.rank;
    }
    void operator()(PartId part, const RunEnd& end) const {
      if (ranks.contains(part)) roster.add(ranks[part], end);
    }
    void operator()(PartId /*part*/, const DeviceInfo& /*gpu*/) const { roster.saw_cuda = true; }
    void operator()(PartId /*part*/, const Notice& /*notice*/) const { roster.saw_cuda = true; }
  };
  std::map<PartId, int> ranks;
  read_only<RunInfo, RunEnd, DeviceInfo, Notice>(
      path_, Gather{rebuilt.roster, ranks}, {.progress = [&](double /*share*/) { keep_turn_(); }});
  return rebuilt;
}

// By a new file, since chmod would not stop those who have the trace open already.
void GrowingTrace::narrow_to(mode_t widest) {
  struct stat status {};
  ::fstat(file_->descriptor(), &status);
  if ((status.st_mode & (S_IRWXG | S_IRWXO) & kAnyMode & ~widest) == 0) return;
  // Other ranks may yet read their stretches of the old file, which NFS would take from them.
  const fs::path old = sharing_folder(path_) / ("old-" + std::to_string(random_id()));
  std::ignore = ::link(path_.c_str(), old.c_str());
  replace_atomically(path_, widest, [&](File& out) {
    for (std::uint64_t at = 0, size = file_->size(); at < size; at += kBytesInOneStep) {
      out.write(file_->read_at(at, std::min(kBytesInOneStep, size - at)));
      out.sync();
      keep_turn_();
    }
  });
  file_ = std::make_shared<File>(path_, O_RDWR);
}

void GrowingTrace::copy(const File& part) {
  Index& tail = index();
  int rank = kNoRank;
  ChunkScanner scanner(part);
  while (const std::optional<Chunk> chunk = scanner.next()) {
    if (chunk->part == 0) continue;
    const std::string bytes = chunk_bytes(*chunk);
    keep_turn_();
    file_->write_at(tail.offset, bytes);
    tail.offset += bytes.size();
    ++tail.chunks;
    if ((unsynced_bytes_ += bytes.size()) > kBytesInOneStep) {
      file_->sync();
      unsynced_bytes_ = 0;
    }
    if (const auto info = content_of<RunInfo>(*chunk)) rank = info->rank;
    if (const auto end = content_of<RunEnd>(*chunk); end && rank != kNoRank) {
      tail.roster.add(rank, *end);
    }
    tail.roster.saw_cuda |= holds<DeviceInfo>(*chunk) || holds<Notice>(*chunk);
  }
  // Counted and not copied, so that readers still report the loss.
  if (scanner.damaged_bytes() > 0 || scanner.cut_short()) ++tail.chunks;
}

void GrowingTrace::cut_at(std::uint64_t offset) {
  keep_turn_();
  file_->resize(offset);
}

// To readers it is a PackIndex, with one more key.
void GrowingTrace::write_index() {
  const Index& tail = index();
  EncodedPayload payload = encode_payload(PackIndex{});
  payload.bytes = nlohmann::json{{"chunks", tail.chunks}, {"job", tail.roster}}.dump();
  cut_at(tail.offset);
  file_->write_at(tail.offset, chunk_bytes(compress(0, 0, payload)));
}

void GrowingTrace::set_packed(bool packed) {
  if (std::exchange(header_.packed, packed) != packed) file_->write_at(0, encode_header(header_));
}

}  // namespace gprof::format
