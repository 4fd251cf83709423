#include "collector/launcher/sampler/sampled_process.h"

#include <algorithm>
#include <utility>

namespace gprof::launcher {
namespace {

constexpr std::string_view kRecorderThreadName = "gprof-recorder";
constexpr std::uint64_t kLongestNamingWait = 5000 * kMillisecond;
// A side thread's record is cut so seldom that hundreds of sleeping ones take no room.
constexpr std::uint64_t kLongestSideRun = 10'000 * kMillisecond;

// The collector's, and the driver's: cuda-EvtHandlr, cuda00001400006.
bool is_not_the_programs(std::string_view name) {
  return name.starts_with("gprof-") || name.starts_with("cuda-EvtHandlr") ||
         name.starts_with("cuda0");
}

}  // namespace

std::optional<std::vector<pid_t>> SampledProcess::look_around(
    const std::shared_ptr<SamplePart>& inherited, std::uint64_t now) {
  const std::string start_vector = proc_text(process_path(pid_, "auxv"));
  if (!start_vector_) start_vector_ = start_vector;
  const std::vector<pid_t> ids = threads_of(pid_);
  // The vector is empty once the first thread has left, and in a process that hides it.
  if (ids.empty() || (!start_vector.empty() && start_vector != *start_vector_)) return std::nullopt;

  list_threads(ids, now);
  if (!is_recorded_) look_for_own_part(now);
  if (!part_ && inherited) sample_into(inherited);
  if (stacks_) stacks_->look_around(now);

  std::vector<pid_t> children;
  for (auto& [id, thread] : threads_) {
    if (is_not_the_programs(thread.name) && id != pid_) {
      thread.sampled.reset();
      continue;
    }
    for (const pid_t child : children_of(pid_, id)) children.push_back(child);
    if (!stacks_) continue;
    const bool feeds_gpu = is_recorded_ && (id == pid_ || part_->guest().has_called(thread.own_id));
    if (!thread.sampled && (feeds_gpu || id == pid_ || stacks_->wants_native() ||
                            stacks_->python_thread(thread.own_id))) {
      thread.sampled.emplace(SampledThread::Ids{pid_, id, thread.own_id, recorded_id(id, thread)},
                             !is_recorded_, *stacks_, *part_);
      name_thread(id, thread);
    }
    if (feeds_gpu) thread.sampled->set_feeds_gpu();
  }
  return children;
}

void SampledProcess::list_threads(const std::vector<pid_t>& ids, std::uint64_t now) {
  for (auto entry = threads_.begin(); entry != threads_.end();) {
    const bool lives = std::ranges::binary_search(ids, entry->first);
    if (!lives && entry->second.sampled) entry->second.sampled->flush(UINT64_MAX);
    entry = lives ? std::next(entry) : threads_.erase(entry);
  }
  for (const pid_t id : ids) {
    Thread& thread = threads_[id];
    if (thread.first_seen == 0) {
      thread.first_seen = now;
      thread.own_id = has_inner_ids_ ? inner_id_of(pid_, id).value_or(id) : id;
    }
    if (now < thread.next_naming) continue;
    // Most are named as they start.
    thread.next_naming = now + std::min(now - thread.first_seen, kLongestNamingWait);
    std::string name = proc_text(thread_path(pid_, id, "comm"));
    if (name.empty()) continue;
    name.pop_back();
    if (std::exchange(thread.name, name) != name && thread.sampled) name_thread(id, thread);
  }
}

// A thread that nobody has named bears its process's name, which says something only of a child.
void SampledProcess::name_thread(pid_t id, const Thread& thread) {
  const auto first = threads_.find(pid_);
  if (is_recorded_ && (first == threads_.end() || first->second.name == thread.name)) return;
  part_->name_thread(static_cast<std::uint32_t>(recorded_id(id, thread)), thread.name);
}

void SampledProcess::look_for_own_part(std::uint64_t now) {
  const auto recorder = std::ranges::find_if(
      threads_, [](const auto& entry) { return entry.second.name == kRecorderThreadName; });
  if (recorder == threads_.end() || now < next_part_search_) return;
  next_part_search_ = now + (now - recorder->second.first_seen) / 4;
  std::unique_ptr<GuestPart> guest = GuestPart::of(pid_, context_.settings);
  if (!guest) return;
  is_recorded_ = true;
  sample_into(std::make_shared<SamplePart>(std::move(guest), context_.settings, context_.files,
                                           context_.monitor));
}

void SampledProcess::sample_into(std::shared_ptr<SamplePart> part) {
  stop();
  stacks_.reset();
  part_ = std::move(part);
  if (context_.settings.takes_stacks)
    stacks_.emplace(pid_, !is_recorded_, context_.binaries, part_->frames());
}

std::uint64_t SampledProcess::visit(std::uint64_t now, const Pace& pace) {
  std::uint64_t next = UINT64_MAX;
  if (!part_ || !part_->may_record_at(now)) return next;
  for (auto& [id, thread] : threads_) {
    if (thread.sampled) next = std::min(next, thread.sampled->visit(now, pace));
  }
  return next;
}

void SampledProcess::flush(std::uint64_t now) {
  const bool rests = part_ && !part_->may_record_at(now);
  for (auto& [id, thread] : threads_) {
    if (!thread.sampled) continue;
    if (rests) thread.sampled->rest();
    thread.sampled->flush(thread.sampled->feeds_gpu() ? now : now - kLongestSideRun);
  }
}

void SampledProcess::stop() {
  for (auto& [id, thread] : threads_) {
    if (thread.sampled) thread.sampled->flush(UINT64_MAX);
    thread.sampled.reset();
  }
}

void SampledProcess::count_threads(Pace::Load& load) const {
  for (const auto& [id, thread] : threads_) {
    if (!thread.sampled) continue;
    ++load.threads;
    if (thread.sampled->is_busy_at_the_side()) ++load.busy_side_threads;
  }
}

}  // namespace gprof::launcher
