#include "collector/launcher/rank_share.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "collector/format/part_writer.h"

namespace gprof::launcher {
namespace {

namespace fs = std::filesystem;

// Those that are done, or whose writers have died on this host.
std::vector<fs::path> finished_among(const std::vector<fs::path>& parts) {
  std::vector<fs::path> finished;
  for (const fs::path& part : parts) {
    if (part.extension() == format::kDoneSuffix || format::is_abandoned(part)) {
      finished.push_back(part);
    }
  }
  return finished;
}

// A writer renames its part when it ends, which may be since the folder was listed.
std::unique_ptr<format::File> open_part(fs::path part) {
  try {
    return std::make_unique<format::File>(part, O_RDONLY | O_NOFOLLOW);
  } catch (const format::TraceError&) {
    return std::make_unique<format::File>(part.replace_extension(format::kDoneSuffix),
                                          O_RDONLY | O_NOFOLLOW);
  }
}

// Takes in what killed launchers, and children that outlived theirs, have left.
void sweep(format::GrowingTrace& trace, const fs::path& folder, bool is_last) {
  if (::rmdir(folder.c_str()) == 0 || errno == ENOENT) return;
  trace.append(finished_among(format::list_parts_below(folder)), is_last);
  format::remove_empty_folders(folder);
}

}  // namespace

RankShare::RankShare(const fs::path& path, std::uint64_t run)
    : path_(path),
      run_(run),
      folder_(format::host_folder(path) / std::to_string(format::random_id())),
      listing_(nullptr, ::closedir) {}

std::unique_ptr<RankShare> RankShare::join(const fs::path& path, format::GrowingTrace& trace,
                                           const Job& job, const format::RunInfo& info) {
  if (trace.header().job != job.key) return nullptr;
  std::unique_ptr<RankShare> share(new RankShare(path, trace.header().run));
  const auto may_be_running = [&] {
    std::error_code absent;
    return fs::exists(format::sharing_folder(path), absent) &&
           share->presence_.emplace(path).may_have_running_program();
  };
  if (!are_ranks_of(job, trace.roster(), may_be_running)) return nullptr;
  trace.add_rank(info);
  share->roster_ = trace.roster();
  if (!share->presence_) share->presence_.emplace(path);
  share->presence_->enter();
  return share;
}

std::string RankShare::subfolder() const {
  return folder_.lexically_relative(format::parts_folder(path_));
}

std::vector<fs::path> RankShare::own_parts() {
  if (!listing_) listing_.reset(::opendir(folder_.c_str()));
  if (!listing_) return {};
  ::rewinddir(listing_.get());
  std::vector<fs::path> parts;
  while (const dirent* entry = ::readdir(listing_.get())) {
    if (format::is_part(entry->d_name)) parts.push_back(folder_ / entry->d_name);
  }
  std::ranges::sort(parts);
  return parts;
}

void RankShare::keep_open(format::OpenParts parts) {
  open_ = std::move(parts);
  own_parts();  // the folder too, before a forked reader opens it for itself
}

void RankShare::read_processes(
    const std::function<void(format::PartId, format::Payload&&)>& on_payload,
    const format::ReadOptions& options) {
  const auto read = [&](const format::File& file, std::uint64_t begin, std::uint64_t end) {
    format::ChunkScanner scanner(file, begin);
    while (scanner.position() < end) {
      const std::optional<format::Chunk> chunk = scanner.next();
      if (!chunk) break;
      if (options.progress) options.progress(0);
      if (options.wants_kind && !options.wants_kind(chunk->kind)) continue;
      if (options.wants_part && !options.wants_part(chunk->part)) continue;
      if (auto payload = format::decode_payload(format::decompress(*chunk))) {
        on_payload(chunk->part, std::move(*payload));
      }
    }
  };
  if (appended_.file) read(*appended_.file, appended_.begin, appended_.end);
  for (const fs::path& part : own_parts()) {
    const format::PartRole role = format::role_of(part);
    if (role == format::PartRole::kLauncher || role == format::PartRole::kReplay) continue;
    std::shared_ptr<const format::File> file = open_.find(part);
    if (!file) file = open_part(part);
    if (format::read_header(*file).run == run_) read(*file, format::kTraceHeaderBytes, UINT64_MAX);
  }
}

void RankShare::end_program(format::GrowingTrace& trace, std::unique_ptr<format::File> finished) {
  presence_->end_program();
  std::vector<fs::path> parts = own_parts();
  std::erase_if(parts, [](const fs::path& part) {
    return format::role_of(part) == format::PartRole::kReplay;
  });
  open_.add(std::move(finished));
  appended_ = trace.append(finished_among(parts), /*is_last=*/false, std::exchange(open_, {}));
}

bool RankShare::leave(format::GrowingTrace& trace, std::unique_ptr<format::File> finished) {
  const JobPresence::Last last = presence_->leave();
  presence_.reset();  // on NFS, a file that is open keeps its folder from being removed
  const bool is_last = last == JobPresence::Last::kOfJob;
  left_others_at_work_ = !is_last;
  open_.add(std::move(finished));
  trace.append(finished_among(own_parts()), is_last, std::exchange(open_, {}));
  ::rmdir(folder_.c_str());
  if (last != JobPresence::Last::kNot) sweep(trace, folder_.parent_path(), is_last);
  if (is_last) {
    format::remove_sharing_folder(path_);
    ::rmdir(folder_.parent_path().parent_path().c_str());
    sweep(trace, format::parts_folder(path_), is_last);
  }
  roster_ = trace.roster();
  return is_last;
}

void RankShare::give_up() {
  if (presence_) left_others_at_work_ = presence_->leave() != JobPresence::Last::kOfJob;
  presence_.reset();
}

}  // namespace gprof::launcher
