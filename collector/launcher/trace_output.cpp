#include "collector/launcher/trace_output.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "collector/format/gpu_lock.h"
#include "collector/format/pack.h"
#include "collector/format/reader.h"
#include "collector/inject/host.h"
#include "collector/launcher/system/failure.h"

namespace gprof::launcher {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::uintmax_t kLeastFreeBytes = 1 << 20;

// A launcher starts all its ranks within this time.
constexpr inject::Nanoseconds kTimeToStartRanks = 10s;

void remove_parts(const fs::path& trace) {
  for (const fs::path& part : format::list_parts(trace)) ::unlink(part.c_str());
  format::remove_sharing_folder(trace);
  format::remove_empty_folders(format::parts_folder(trace));
}

std::string default_stem(const std::string& program) {
  constexpr std::size_t kLongest = 64;
  std::string stem = fs::path(program).filename().string().substr(0, kLongest);
  std::ranges::replace_if(
      stem, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '.'; }, '_');
  return stem.starts_with('.') ? "_" + stem : stem;
}

// job.gprof, job-2.gprof and so on.
std::string numbered(const std::string& name, int number) {
  if (number == 1) return name;
  const std::string ending = fs::path(name).extension();
  return fmt::format("{}-{}{}", name.substr(0, name.size() - ending.size()), number, ending);
}

bool is_being_written(const fs::path& trace) {
  return std::ranges::any_of(format::list_parts(trace), [](const fs::path& part) {
    return !format::is_programs(format::role_of(part)) && format::is_locked(part);
  });
}

}  // namespace

TraceOutput::TraceOutput(const std::string& name, bool force, const format::RunInfo& info,
                         const std::optional<Job>& job, mode_t widest)
    : job_(job), widest_(widest) {
  const std::string wanted = name.empty() ? default_stem(info.command.front()) + ".gprof" : name;
  // Our job's first rank may have passed over names that would now do for us.
  int in_use = 0;
  for (std::error_code absent; job && fs::is_regular_file(numbered(wanted, in_use + 1), absent);)
    ++in_use;
  for (int number = in_use; number > 1; --number) {
    if (take(numbered(wanted, number), Right::kJoin, info)) return;
  }
  if (take(wanted, force && !name.empty() ? Right::kReplace : Right::kCreate, info)) return;
  if (!name.empty() && !job && !is_one_of_many()) {
    throw Failure(name + " exists already: choose another name, or replace it with --force");
  }
  for (int number = 2; !take(numbered(wanted, number), Right::kCreate, info);) ++number;
  if (!name.empty()) {
    inject::tell_user(fmt::format("{} exists already, {}, so this job writes {}", name,
                                  force ? "and another job is writing it" : "from another run",
                                  name_));
  }
}

TraceOutput::TraceOutput(const std::string& existing, const format::RunInfo& info)
    : joins_existing_(true), name_(existing), path_(fs::canonical(existing)) {
  const TraceLock lock(path_, name_);
  run_ = format::read_header(format::File(path_, O_RDONLY)).run;
  part_.emplace(path_, run_, format::PartRole::kLauncher);
  part_->write(info);
}

bool TraceOutput::take(const std::string& name, Right right, const format::RunInfo& info) {
  std::error_code error;
  name_ = name;
  path_ = fs::weakly_canonical(fs::absolute(name), error);
  if (error) throw Failure("cannot write " + name + ": " + error.message());
  const bool is_other_kind = fs::exists(path_, error) && !fs::is_regular_file(path_, error);
  if (is_other_kind || !path_.has_filename()) {
    throw Failure("cannot write " + name + ": it is a folder or a device, not a file");
  }

  TraceLock lock(path_, name);
  if (!job_ || !fs::exists(path_, error) || !join_job(lock, info)) {
    // Jobs that run side by side would otherwise replace each other's traces, rank after rank.
    const bool may_replace =
        right == Right::kReplace && !((job_ || is_one_of_many()) && is_being_written(path_));
    if (right == Right::kJoin || (!may_replace && fs::exists(path_, error))) return false;
    // Some file systems report no sizes at all.
    if (const fs::space_info disk = fs::space(path_.parent_path(), error);
        disk.capacity > 0 && disk.available < kLeastFreeBytes) {
      throw Failure("cannot write " + name + ": the disk is full");
    }
    run_ = format::random_id();
    format::create_trace(path_, {.run = run_, .job = job_ ? job_->key : 0}, widest_);
    remove_parts(path_);
    if (job_) join_job(lock, info);
  }
  part_.emplace(path_, run_, format::PartRole::kLauncher, format::random_id(), subfolder());
  part_->write(info);
  return true;
}

bool TraceOutput::join_job(TraceLock& lock, const format::RunInfo& info) {
  std::optional<format::GrowingTrace> trace;
  try {
    trace.emplace(path_, [&] { lock.keep(); });
    if (trace->header().job == job_->key) trace->roster();
  } catch (const format::TraceError&) {
    if (run_ == 0) return false;  // it is no trace, or not ours to write
    throw;
  }
  rank_ = RankShare::join(path_, *trace, *job_, info);
  if (rank_) run_ = trace->header().run;
  return rank_ != nullptr;
}

void TraceOutput::read_processes(
    const std::function<void(format::PartId, format::Payload&&)>& on_payload,
    const format::ReadOptions& options) {
  if (rank_) return rank_->read_processes(on_payload, options);
  format::read_trace(path_, on_payload, options);
}

bool TraceOutput::saw_cuda() {
  std::error_code absent;
  bool saw = rank_ && (rank_->roster().saw_cuda || fs::exists(format::gpus_folder(path_), absent));
  if (saw) return true;
  read_processes([&](format::PartId, format::Payload&&) { saw = true; },
                 {.wants_kind = [](std::size_t kind) {
                   return kind == format::Payload(format::DeviceInfo{}).index() ||
                          kind == format::Payload(format::Notice{}).index();
                 }});
  return saw;
}

bool TraceOutput::has_lost_rank() const {
  if (rank_) return rank_->roster().lost || !rank_->roster().have_all_ended();
  struct Tally {
    int& unfinished;
    void operator()(format::PartId /*part*/, const format::RunInfo& /*info*/) const {
      ++unfinished;
    }
    void operator()(format::PartId /*part*/, const format::RunEnd& end) const {
      unfinished -= end.lost ? 0 : 1;
    }
  };
  int unfinished = 0;
  format::read_only<format::RunInfo, format::RunEnd>(path_, Tally{unfinished});
  return unfinished != 0;
}

int TraceOutput::ranks_to_come() const {
  if (!rank_ || inject::now() > rank_->roster().last_start + kTimeToStartRanks.count()) return 0;
  return std::max(job_->ranks - rank_->roster().started.size(), 0);
}

bool TraceOutput::has_running_launcher() const {
  if (rank_ && rank_->left_others_at_work()) return true;
  return std::ranges::any_of(format::list_parts(path_), [&](const fs::path& part) {
    try {
      return format::role_of(part) == format::PartRole::kLauncher &&
             part.extension() == format::kOpenSuffix &&
             format::read_header(format::File(part, O_RDONLY)).run == run_ &&
             format::is_locked(part);
    } catch (const format::TraceError&) {
      return false;  // it has finished meanwhile
    }
  });
}

fs::path TraceOutput::begin_replay_part() {
  return replay_part_
      .emplace(path_, run_, format::PartRole::kReplay, format::random_id(), subfolder())
      .open_path();
}

void TraceOutput::end_run(const format::RunEnd& end) {
  part_->write(end);
  is_packed_ = close(part_, /*waits_for_replays=*/!replay_part_);
}

bool TraceOutput::finish() {
  return replay_part_ ? close(replay_part_, /*waits_for_replays=*/true) : is_packed_;
}

bool TraceOutput::close(std::optional<format::PartWriter>& part, bool waits_for_replays) {
  TraceLock lock(path_, name_);
  std::optional<format::GrowingTrace> shared;
  if (rank_) shared.emplace(path_, [&] { lock.keep(); });
  if ((shared ? shared->header() : format::read_header(format::File(path_, O_RDONLY))).run !=
      run_) {
    throw Failure("another run has replaced " + name_ + ", so this one's records are lost");
  }
  std::unique_ptr<format::File> finished = part->finish();
  part.reset();
  if (rank_ && waits_for_replays) return rank_->leave(*shared, std::move(finished));
  if (rank_) {
    rank_->end_program(*shared, std::move(finished));
    return false;
  }

  finished.reset();
  format::seal_abandoned_parts(path_);
  const auto is_awaited = [&](const fs::path& other) {
    const format::PartRole role = format::role_of(other);
    return other.extension() == format::kOpenSuffix &&
           (role == format::PartRole::kLauncher ||
            (role == format::PartRole::kReplay && waits_for_replays));
  };
  if (std::ranges::any_of(format::list_parts(path_), is_awaited)) return false;
  if (waits_for_replays) format::remove_sharing_folder(path_);
  format::pack_trace(path_);
  return true;
}

void TraceOutput::abandon() {
  for (std::optional<format::PartWriter>* part : {&part_, &replay_part_}) {
    try {
      if (*part) (*part)->finish();
    } catch (const format::TraceError&) {
      // Closing it drops its lock, which tells this host as much.
    }
    part->reset();
  }
  leave_job();
}

void TraceOutput::leave_job() {
  if (!rank_) return;
  try {
    const TraceLock lock(path_, name_);
    // The folders may be another run's by now.
    if (format::read_header(format::File(path_, O_RDONLY)).run == run_) rank_->give_up();
  } catch (const std::exception&) {
    // The parts stay beside the trace.
  }
}

void TraceOutput::discard() {
  if (replay_part_) replay_part_->remove();
  replay_part_.reset();
  if (joins_existing_) part_->remove();
  part_.reset();
  leave_job();
  if (job_ || joins_existing_) return;  // it holds the records of others
  remove_parts(path_);
  ::unlink(path_.c_str());
}

}  // namespace gprof::launcher
