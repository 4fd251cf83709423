#include "analyzer/load/recording.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "analyzer/load/groups.h"
#include "analyzer/load/import.h"
#include "analyzer/load/import_text.h"
#include "analyzer/load/labels.h"
#include "analyzer/load/parts/gathering.h"
#include "analyzer/load/parts/join_stated.h"
#include "analyzer/load/progress.h"
#include "analyzer/load/records/other_content.h"
#include "analyzer/load/side_by_side.h"
#include "analyzer/load/windows.h"

namespace gprof::analyzer {
namespace {

constexpr double kReadingShare = 0.8;  // of the time to load a group

Group import_files(const RankFiles& files, bool may_be_text, const ReadProgress& progress) {
  const std::filesystem::path& path = files.front();
  Gathering gathering;
  const RecordSink sink = [&](format::PartId part, format::Payload&& payload) {
    gathering.add(part, payload);
  };
  const ReadProgress reading = within(progress, 0, kReadingShare);
  std::optional<Stated> stated;
  std::vector<std::string> damaged;
  std::optional<Coverage> coverage = files.size() == 1
                                         ? import_records(path, sink, reading)
                                         : import_windows(files, sink, reading, damaged);
  if (!coverage && !may_be_text) {
    throw format::TraceError(path.string() + " is not from torch.profiler or Nsight Systems");
  }
  if (!coverage) coverage = import_text(path, sink, reading, stated.emplace());
  Group group{gathering.assemble(*coverage, within(progress, kReadingShare, 1))};
  group.losses.records = gathering.lost_records();
  group.losses.damage.files = std::move(damaged);
  if (stated) join_stated(std::move(*stated), group.trace);
  return group;
}

// One bad file must not cost the other ranks.
Group import_rank(const RankFiles& files, const ReadProgress& progress) {
  const std::filesystem::path& path = files.front();
  Group group{.trace = {.texts = {""}}};
  try {
    group = import_files(files, false, progress);
  } catch (const OtherContent& error) {
    group.losses.other_files.emplace_back(error.what());
  } catch (const format::TraceError& error) {
    group.losses.damage.files.emplace_back(error.what());
  }
  // What is said of an empty file does not hold for the job.
  for (format::Notice& notice : group.trace.notices) {
    if (group.trace.ops.empty()) notice.message.insert(0, path.filename().string() + ": ");
  }
  for (const auto& [reason, count] : std::exchange(group.losses.records, {})) {
    group.losses.records[path.filename().string() + ": " + reason] = count;
  }
  return group;
}

}  // namespace

Recording::Recording(const std::filesystem::path& path, const ReadProgress& progress)
    : path_(path) {
  std::error_code absent;
  is_folder_ = std::filesystem::is_directory(path, absent);
  if (is_folder_) {
    files_ = rank_files(path);
  } else if (format::content_of(path) == format::Content::kOther) {
    files_ = {RankFiles{path}};
  } else {
    GroupPlanner planner;
    const auto take = [&](format::PartId part, format::Payload&& payload) {
      auto* const summary = std::get_if<format::WindowSummary>(&payload);
      if (summary == nullptr) return planner.add(part, payload);
      summaries_.try_emplace(summary->part(), std::move(*summary));
    };
    const auto wants = [](std::size_t kind) {
      return GroupPlanner::wants(kind) || kind == format::Payload(format::WindowSummary{}).index();
    };
    index_.emplace(path, take, format::ReadOptions{.progress = progress, .wants_kind = wants});
    parts_ = planner.groups(*index_);
    windows_.assign(planner.windows().begin(), planner.windows().end());
  }
}

Group Recording::load(std::size_t group, const ReadProgress& progress) const {
  Group loaded = index_         ? load_parts(group, progress)
                 : groups() > 1 ? import_rank(files_[group], progress)
                                : import_files(files_[group], !is_folder_, progress);
  add_labels(loaded.trace);
  return loaded;
}

Group Recording::load_parts(std::size_t group, const ReadProgress& progress) const {
  Gathering gathering;
  for (const format::PartId part : parts_[group])
    gathering.expect(part, index_->parts().at(part).counts);
  const auto add = [&](format::PartId part, format::Payload&& payload) {
    gathering.add(part, payload);
  };
  // A window refers to what is in its process's own part.
  std::vector<format::PartId> others;
  std::set<format::PartId> windows;
  for (const format::PartId part : parts_[group]) {
    if (std::ranges::binary_search(windows_, part)) {
      windows.insert(part);
    } else {
      others.push_back(part);
    }
  }
  format::Damage damage = index_->read(others, add, within(progress, 0, kReadingShare));
  for (const format::PartId window : windows)
    damage.add(index_->read({window}, add, within(progress, kReadingShare, kReadingShare)));
  Trace trace = gathering.assemble({}, within(progress, kReadingShare, 1));
  return {std::move(trace), {damage, gathering.lost_records()}};
}

// These are rough, and err on the large side.
std::uint64_t Recording::memory_for(std::size_t group) const {
  constexpr std::uint64_t kBytesForARecord = 56;
  constexpr std::uint64_t kBytesForAGzippedByte = 4;
  if (!index_) {
    std::uint64_t all = 0;
    for (const std::filesystem::path& file : files_[group]) {
      std::error_code absent;
      const std::uintmax_t bytes = std::filesystem::file_size(file, absent);
      if (!absent) all += bytes * (file.extension() == ".gz" ? kBytesForAGzippedByte : 1);
    }
    return all;
  }
  std::uint64_t records = 0;
  for (const format::PartId part : parts_[group]) {
    const format::RecordCounts& counts = index_->parts().at(part).counts;
    records = std::accumulate(counts.begin(), counts.end(), records);
  }
  return records * kBytesForARecord;
}

void Recording::for_each(const std::vector<std::size_t>& wanted, const Digest& digest,
                         const ReadProgress& progress) const {
  std::vector<std::uint64_t> needs;
  needs.reserve(wanted.size());
  for (const std::size_t group : wanted) needs.push_back(memory_for(group));
  side_by_side(
      needs,
      [&](std::size_t task, const ReadProgress& own) {
        return digest(wanted[task], load(wanted[task], own));
      },
      progress);
}

void Recording::for_each(const Digest& digest, const ReadProgress& progress) const {
  std::vector<std::size_t> all(groups());
  std::iota(all.begin(), all.end(), 0);
  for_each(all, digest, progress);
}

void Recording::finish(Trace& trace, Losses losses) const {
  for (const std::vector<std::string>* refusals : {&losses.damage.files, &losses.other_files}) {
    if (is_folder_ && trace.processes.empty() && !refusals->empty())
      throw format::TraceError(refusals->front());
  }
  if (index_) {
    const format::Damage later = std::exchange(losses.damage, index_->damage());
    losses.damage.add(later);
  }
  trace.path = std::filesystem::absolute(path_);
  trace.whole_windows = windows_;
  for (const auto& [part, summary] : summaries_) trace.windows.push_back(summary);
  if (groups() > 1) add_labels(trace);
  describe_losses(losses, trace);
}

}  // namespace gprof::analyzer
