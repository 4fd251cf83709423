#include "collector/inject/stacks/host_stacks.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "collector/inject/own_thread.h"

namespace gprof::inject {
namespace {

constexpr std::uint64_t kShortestPauseNs = 20'000;
constexpr std::size_t kMostWaitingChanges = 1 << 17;

struct LoadUnderWay {
  const void* image;
  bool creates_context;
};
constinit thread_local LoadUnderWay under_way{};

std::atomic<HostStacks*> latest_stacks = nullptr;

}  // namespace

HostStacks::HostStacks(Session& session)
    : session_(session), taker_(session.recorder(), *this), pool_(session.recorder()) {
  latest_stacks = this;
  taker_.interpreter().before_freeing_threads(wait_for_readers);
  is_constructed_ = true;
}

// Python's frames are read only under the mutex.
void HostStacks::wait_for_readers() {
  HostStacks& stacks = *latest_stacks;
  if (!stacks.may_work()) return;
  const std::lock_guard lock(stacks.mutex_);
}

// A forked child has the hooks, and may have a mutex locked for good. So may this thread, if a
// signal handler has interrupted us.
bool HostStacks::may_work() const {
  return is_constructed_ && Session::if_started() == &session_ && call_depth == 0;
}

FrameId HostStacks::call_ended(const DriverCall& call, const CUpti_CallbackData& data,
                               CallEnd end) {
  const void* what = call.name.data();
  if (call.launches_kernel()) what = KernelLaunch::handle_in(call, data);
  const std::lock_guard lock(mutex_);
  latest_time_ = std::max(latest_time_ + 1, end.time);
  if (end.has_launched) {
    changes_.before_launch = changes_.list.size();
    changes_.launch_time = latest_time_;
  }
  if (!end.needs_stack) return 0;
  const std::size_t frames_before = taker_.frames_so_far();
  const FrameId frame = taker_.of_call(reinterpret_cast<Address>(what));
  if (taker_.frames_so_far() != frames_before && now() - end.time >= kShortestPauseNs) {
    // New frames are bounded, so this need not be dropped.
    session_.recorder().keep(
        format::OverheadRecord{end.time, now(), 0, format::OverheadKind::kTracing, thread_id()});
  }
  return frame;
}

void HostStacks::load_begins(const DriverCall& call, const CUpti_CallbackData& data) {
  if (call.kind == CallKind::kCreateContext) {
    under_way.creates_context = true;
  } else if (call.name != "cuModuleLoad" && call.name != "cuLibraryLoadFromFile") {
    under_way.image = parameters_of<std::array<const void*, 2>>(data)[1];
  }
}

void HostStacks::load_ended() {
  under_way = {};
}

CodeSource HostStacks::source_of_module() {
  // A new context takes in modules of all libraries, whoever asked for it.
  if (under_way.creates_context) return {};
  const std::lock_guard lock(mutex_);
  const ModuleLoad load = taker_.module_load(under_way.image);
  const ModuleOrigin origin = origin_of(load);
  return {origin.origin, session_.recorder().intern(origin.file), origin.own_prefix};
}

FrameId HostStacks::whole_stack() {
  if (session_.capture().has_ended()) return 0;
  const std::lock_guard lock(mutex_);
  return taker_.whole();
}

// It fails if a thread that has a mutex has been stopped, or is exiting from a signal handler.
std::unique_lock<BriefLock> HostStacks::update_pool() {
  constexpr std::chrono::milliseconds kPatience(500);
  std::unique_lock pool_lock(pool_mutex_, kPatience);
  if (!pool_lock) return {};
  std::unique_lock lock(mutex_, kPatience);
  if (!lock) return {};
  std::swap(changes_, spare_changes_);
  lock.unlock();
  pool_.take_in(spare_changes_);
  spare_changes_.list.clear();
  spare_changes_ = {std::move(spare_changes_.list)};
  return pool_lock;
}

void HostStacks::poll() {
  if (const auto lock = update_pool()) {
    session_.capture().on() ? pool_.record_old() : pool_.record_held_at_last_launch();
  }
}

void HostStacks::program_is_ending() {
  if (const auto lock = update_pool()) {
    pool_.record_held_at_last_launch();
    if (session_.capture().on()) pool_.record_all();
  }
}

template <class Work>
void HostStacks::for_torch(const Work& work) noexcept {
  if (!may_work() || session_.capture().has_ended()) return;
  const OwnCalls own_calls;
  guarded([&] {
    std::unique_lock lock(mutex_);
    work(lock);
  });
}

void HostStacks::node_made(NodeNumber node) noexcept {
  if (session_.capture().is_asleep()) return;
  for_torch([&](auto& /*lock*/) { taker_.node_made(node); });
}

void HostStacks::backward_called(std::uint64_t thread) noexcept {
  for_torch([&](auto& /*lock*/) { taker_.backward_called(thread); });
}

void HostStacks::block_changed(Address block, std::int64_t bytes, int device) noexcept {
  // What is held can be told only from every change, which windows don't see.
  if (session_.settings().watches()) return;
  for_torch([&](std::unique_lock<BriefLock>& lock) {
    const bool is_recording = session_.capture().on();
    latest_time_ = std::max(latest_time_ + 1, is_recording ? 0 : now());
    const FrameId frame = bytes < 0 ? 0 : taker_.of_line();
    changes_.list.push_back(
        {latest_time_, block, bytes, frame, static_cast<std::uint16_t>(device), is_recording});
    if (changes_.list.size() < kMostWaitingChanges) return;
    lock.unlock();
    update_pool();
  });
}

void HostStacks::block_refused(std::int64_t bytes, std::uint64_t reserved, int device) noexcept {
  for_torch([&](std::unique_lock<BriefLock>& lock) {
    if (!session_.capture().on() || session_.settings().watches()) return;
    latest_time_ = std::max(latest_time_ + 1, now());
    const format::PoolRecord refusal{latest_time_,
                                     reserved,
                                     static_cast<std::uint64_t>(bytes),
                                     taker_.of_line(),
                                     static_cast<std::uint16_t>(device),
                                     format::PoolEvent::kRefuse};
    lock.unlock();
    if (const auto pool_lock = update_pool()) pool_.record_all();
    session_.recorder().add(refusal);
  });
}

}  // namespace gprof::inject
