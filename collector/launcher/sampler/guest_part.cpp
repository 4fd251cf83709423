#include "collector/launcher/sampler/guest_part.h"

#include <fcntl.h>

#include <optional>

#include "collector/format/chunk.h"
#include "collector/format/error.h"
#include "collector/format/part_writer.h"
#include "collector/format/reader.h"
#include "collector/launcher/sampler/proc_file.h"

namespace gprof::launcher {
namespace {

template <class Content>
std::optional<Content> content_of_chunk(const format::Chunk& chunk) {
  static const std::size_t kind = format::Payload(Content{}).index();
  if (chunk.kind != kind) return std::nullopt;
  return std::get<Content>(format::decode_payload(format::decompress(chunk)).value());
}

pid_t holder_of_lock(const format::File& file) {
  struct flock lock {};
  lock.l_type = F_WRLCK;
  return ::fcntl(file.descriptor(), F_GETLK, &lock) == 0 ? lock.l_pid : 0;
}

// Its descriptors tell without a look at the trace's folder, which many ranks may share.
std::vector<std::filesystem::path> parts_open_in(pid_t process, const inject::Settings& settings) {
  std::vector<std::filesystem::path> files;
  for (const int descriptor : descriptors_of(process)) {
    const std::string target =
        link_target(process_path(process, "fd/" + std::to_string(descriptor)));
    if (!target.empty()) files.emplace_back(target);
  }
  if (files.empty()) {  // it hides them
    files = format::list_parts_below(format::parts_folder(settings.trace) / settings.rank_folder);
  }
  std::erase_if(files, [](const std::filesystem::path& file) {
    return file.extension() != format::kOpenSuffix ||
           !file.filename().string().starts_with(format::host_prefix()) ||
           format::role_of(file) != format::PartRole::kProcess;
  });
  return files;
}

}  // namespace

GuestPart::GuestPart(const std::filesystem::path& path, bool has_windows)
    : file_(std::make_shared<format::File>(path, O_RDONLY | O_NOFOLLOW)),
      position_(format::kTraceHeaderBytes),
      has_windows_(has_windows) {}

std::unique_ptr<GuestPart> GuestPart::of(pid_t process, const inject::Settings& settings) {
  for (const std::filesystem::path& path : parts_open_in(process, settings)) {
    try {
      std::unique_ptr<GuestPart> part(new GuestPart(path, settings.watches()));
      if (format::read_header(*part->file_).run != settings.run) continue;
      part->read_on();
      // A forked child also has its parent's open. The lock tells sooner than the contents.
      const pid_t known_as = inner_id_of(process, process).value_or(process);
      if (part->has_begun() ? static_cast<pid_t>(part->process_.pid) != known_as
                            : holder_of_lock(*part->file_) != process) {
        continue;
      }
      if (has_own_mounts(process)) part->mounts_ = std::make_shared<OtherMounts>(process);
      return part;
    } catch (const format::TraceError&) {
      // It has finished meanwhile.
    }
  }
  return nullptr;
}

void GuestPart::read_on() {
  if (const format::PartId part = read_on(*file_, position_)) id_ = part;
  if (has_windows_ && has_begun() && !window_file_) open_next_window();
  if (window_file_) read_on(*window_file_, window_position_);
}

// A window's id is just above its process's, and those of other processes are far away.
void GuestPart::open_next_window() {
  constexpr std::uint64_t kMostWindows = UINT32_MAX;
  const format::PartId after = has_had_window() ? latest_window_ : id_;
  std::map<std::uint64_t, std::filesystem::path> later;
  for (std::filesystem::path& part : format::list_parts_below(file_->path().parent_path())) {
    const std::uint64_t distance = format::id_of(part) - after;
    if (format::role_of(part) == format::PartRole::kWindow && distance > 0 &&
        distance < kMostWindows)
      later.emplace(distance, std::move(part));
  }
  if (later.empty()) return;
  format::Damage deleted_meanwhile;
  format::open_part(later.begin()->second, window_file_, deleted_meanwhile);
  window_position_ = format::kTraceHeaderBytes;
  latest_window_ = after + later.begin()->first;
}

void GuestPart::leave_window() {
  window_file_.reset();
  switches_.clear();
}

format::PartId GuestPart::read_on(const format::File& file, std::uint64_t& position) {
  format::PartId part = 0;
  std::optional<format::Chunk> calls;
  format::ChunkScanner scanner(file, position);
  while (std::optional<format::Chunk> chunk = scanner.next()) {
    position = scanner.position();
    part = chunk->part;
    if (const auto process = content_of_chunk<format::ProcessInfo>(*chunk)) process_ = *process;
    if (const auto turn = content_of_chunk<format::CaptureSwitch>(*chunk))
      switches_.push_back(*turn);
    if (const auto gpu = content_of_chunk<format::DeviceInfo>(*chunk))
      gpus_[gpu->ordinal] = gpu->uuid;
    has_ended_ = has_ended_ || content_of_chunk<format::ProcessEnd>(*chunk);
    if (chunk->kind == format::Payload(std::vector<format::ApiRecord>{}).index()) calls.swap(chunk);
  }
  // The first ones tell when --duration ends, and only the latest are still needed.
  constexpr std::ptrdiff_t kKeptSwitches = 1 << 16;
  if (std::ssize(switches_) > 2 * kKeptSwitches + 2)
    switches_.erase(switches_.begin() + 2, switches_.begin() + 2 + kKeptSwitches);
  // The latest calls are enough, and a flood of them then costs little.
  if (!calls) return part;
  const auto records = content_of_chunk<std::vector<format::ApiRecord>>(*calls);
  std::uint32_t last = 0;
  for (const format::ApiRecord& call : *records) {
    if (call.thread != last) callers_.insert(static_cast<pid_t>(last = call.thread));
  }
  return part;
}

}  // namespace gprof::launcher
