#include "collector/inject/capture/capture_taker.h"

#include <algorithm>

#include "collector/cuda/device.h"
#include "collector/inject/own_thread.h"

namespace gprof::inject {
namespace {

using namespace std::chrono_literals;
using cuda::api;
using format::OverheadKind;

constexpr Nanoseconds kShortestUsefulPause = 2ms;
constexpr Nanoseconds kOverdue = 300ms;
constexpr Nanoseconds kPatienceToKeep = 2s;
constexpr int kMostVainLooks = 64;
constexpr double kCostlyShare = 0.02;
constexpr double kPartOfStoreForAny = 0.75;

std::uint64_t time_of(const std::vector<LaunchClass*>& classes) {
  std::uint64_t total = 0;
  for (const LaunchClass* each : classes) total += each->total;
  return total;
}

// A launch that is to be kept makes way only for a costlier one of those.
std::uint64_t importance_of(const std::vector<LaunchClass*>& classes, bool is_kept) {
  return time_of(classes) + (is_kept ? UINT64_MAX / 2 : 0);
}

// A later launch may have been captured meanwhile.
bool still_waits(const Draft& draft) {
  return std::ranges::any_of(draft.classes,
                             [](const LaunchClass* each) { return each->is_put_off.load(); });
}

bool points_into(const store::Capture& capture, const Allocation& allocation) {
  for (const store::Step& step : capture.steps) {
    const store::Bytes& arguments = step.launch.arguments;
    for (std::size_t at = 0; at + sizeof(std::uint64_t) <= arguments.size(); at += 4) {
      std::uint64_t word = 0;
      std::memcpy(&word, &arguments[at], sizeof word);
      if (word - allocation.address < allocation.bytes) return true;
    }
  }
  return false;
}

void describe_context(store::Capture& capture, std::uint32_t device) {
  capture.gpu = cuda::device_uuid(device);
  api().cuCtxGetLimit(&capture.stack_bytes, CU_LIMIT_STACK_SIZE);
  api().cuCtxGetLimit(&capture.heap_bytes, CU_LIMIT_MALLOC_HEAP_SIZE);
}

void note_capture(LaunchClass& launch_class, std::uint32_t correlation) {
  const std::uint32_t position = launch_class.captures;
  if (position == TimedClass::kMostCaptures) return;
  launch_class.captured[position].correlation = correlation;
  launch_class.captures = position + 1;
}

}  // namespace

CaptureTaker::CaptureTaker(Session& session, Tracer& tracer, ProgramState& program,
                           Watched& watched)
    : session_(session), tracer_(tracer), program_(program), watched_(watched) {}

CaptureTaker::Context& CaptureTaker::state_of(CUcontext context) {
  const std::lock_guard lock(mutex_);
  return contexts_.try_emplace(context, context, program_).first->second;
}

Backlog& CaptureTaker::backlog_of(CUcontext context) {
  // Every launch asks, and a thread seldom changes its context.
  struct Latest {
    const CaptureTaker* taker;  // a forked child has another
    CUcontext context;
    std::uint32_t ended_contexts;  // a new context may get the handle of an old one
    Backlog* backlog;
  };
  static constinit thread_local Latest latest{};
  const std::uint32_t ended = ended_contexts_;
  if (latest.taker != this || latest.context != context || latest.ended_contexts != ended) {
    latest = {this, context, ended, &state_of(context).backlog};
  }
  return *latest.backlog;
}

void CaptureTaker::context_ending(CUcontext context) {
  const std::lock_guard lock(mutex_);
  ++ended_contexts_;
  contexts_.erase(context);
  std::erase_if(put_off_, [&](const Draft& draft) { return draft.context == context; });
}

CaptureAllowance CaptureTaker::allowance() const {
  const std::uint64_t time = now();
  return {Nanoseconds(session_.settings().budget_ns), Nanoseconds(time - std::min(time, start_)),
          Nanoseconds(spent_ns_), Nanoseconds(watched_.keeper.ledger().spent_ns)};
}

void CaptureTaker::charge(std::uint64_t start) {
  const std::uint64_t spent = std::max(now(), start) - start;
  spent_ns_ += static_cast<std::int64_t>(spent);
  watched_.keeper.ledger().spent_ns += spent;
  watched_.timings.paused(Nanoseconds(spent));
}

bool CaptureTaker::may_pause() const {
  return watched_.timings.allowed_pause() >= kShortestUsefulPause;
}

bool CaptureTaker::can_copy() const {
  return exclusions_ == 0 && !program_.capturing() && !watched_.has_pending_output;
}

void CaptureTaker::exclude() {
  ++exclusions_;
  const std::lock_guard wait_for_copy(copying_mutex_);
}

bool CaptureTaker::take_now(const Draft& draft, CUstream stream, bool repeats) {
  const std::unique_lock lock(copying_mutex_, std::try_to_lock);
  if (!lock || !may_copy()) return false;
  const std::uint32_t correlation = draft.capture.correlation;
  std::uint64_t start = now();
  const bool with_memory = may_have_memory(draft);
  const auto is_captured = [](const LaunchClass* each) { return each->captures > 0; };
  if (!with_memory && std::ranges::all_of(draft.classes, is_captured) &&
      draft.classes.front()->best <= Quality::kUnsampled) {
    return true;  // it would be no better
  }
  Snapshot snapshot = begin_snapshot(draft);
  const bool needs_rest = with_memory && snapshot.bytes() > 0;
  // The launch of this very call is not among the work that is waited for.
  const Nanoseconds patience =
      std::min(allowance().for_waiting(), watched_.timings.allowed_pause());
  const bool is_at_rest =
      backlog_of(draft.context)
          .come_to_rest(stream, correlation - 1, needs_rest ? patience : 0s, repeats);
  session_.recorder().add_overhead(OverheadKind::kTracing, start, correlation);
  charge(start);
  if (!is_at_rest && needs_rest) return false;

  start = now();
  // If this launch faults, CUPTI gives no times for the work that it still holds.
  if (is_at_rest) tracer_.collect(0s);
  for (LaunchClass* each : draft.classes) note_capture(*each, correlation);
  finish(snapshot, draft, with_memory, /*is_late=*/false);
  session_.recorder().add_overhead(is_at_rest ? OverheadKind::kMeasuring : OverheadKind::kTracing,
                                   start, correlation);
  charge(start);
  return true;
}

bool CaptureTaker::keep_now(Draft draft, CUstream stream) {
  const std::unique_lock lock(copying_mutex_, std::try_to_lock);
  if (!lock || !can_copy() || left_for_keeping_ <= 0s) return false;
  draft.is_kept = true;
  const std::uint32_t correlation = draft.capture.correlation;
  const std::uint64_t start = now();
  Snapshot snapshot = begin_snapshot(draft);
  const bool is_possible =
      snapshot.bytes() <= watched_.keeper.limit() &&
      backlog_of(draft.context).insist_on_rest(stream, correlation - 1, kPatienceToKeep);
  const std::uint64_t rested = now();
  session_.recorder().add_overhead(OverheadKind::kTracing, start, correlation);
  if (is_possible) {
    tracer_.collect(0s);
    for (LaunchClass* each : draft.classes) note_capture(*each, correlation);
    finish(snapshot, draft, /*with_memory=*/true, /*is_late=*/false);
    session_.recorder().add_overhead(OverheadKind::kMeasuring, rested, correlation);
  }
  left_for_keeping_ -= Nanoseconds(now() - start);
  return is_possible;
}

void CaptureTaker::put_off(Draft draft) {
  for (LaunchClass* each : draft.classes) {
    note_capture(*each, draft.capture.correlation);
    each->is_put_off = true;
  }
  draft.waits_since = now();
  const std::lock_guard lock(mutex_);
  put_off_.push_back(std::move(draft));
  has_put_off_ = true;
}

void CaptureTaker::take_put_off(std::uint32_t correlation, bool last_chance) {
  if (!last_chance && !may_copy()) return;
  std::unique_lock lock(mutex_);
  std::vector<Draft> drafts = std::exchange(put_off_, {});
  has_put_off_ = false;
  lock.unlock();
  take_late(std::move(drafts), correlation, last_chance);
}

void CaptureTaker::take_put_off_within(const Allocation& freed, std::uint32_t correlation) {
  std::unique_lock lock(mutex_);
  const auto losing = std::partition(put_off_.begin(), put_off_.end(), [&](const Draft& draft) {
    return !points_into(draft.capture, freed);
  });
  std::vector<Draft> drafts(std::make_move_iterator(losing),
                            std::make_move_iterator(put_off_.end()));
  put_off_.erase(losing, put_off_.end());
  has_put_off_ = !put_off_.empty();
  lock.unlock();
  take_late(std::move(drafts), correlation, /*last_chance=*/true);
}

void CaptureTaker::store_overdue(bool for_good) {
  const OwnCalls own_calls;
  for (;;) {
    const std::unique_lock copying(copying_mutex_, std::try_to_lock);
    if (!copying || exclusions_ > 0 || program_.capturing()) return;
    std::unique_lock lock(mutex_);
    const auto overdue = std::ranges::find_if(put_off_, [&](const Draft& each) {
      return each.waits_since != 0 &&
             (for_good || Nanoseconds(now() - each.waits_since) > kOverdue);
    });
    if (overdue == put_off_.end()) {
      if (for_good) put_off_.clear();
      has_put_off_ = !put_off_.empty();
      return;
    }
    overdue->waits_since = 0;
    const Draft draft = *overdue;
    lock.unlock();
    if (!still_waits(draft)) continue;
    try {
      const cuda::ContextScope scope(draft.context);
      Snapshot snapshot = begin_snapshot(draft);
      store_capture(snapshot, draft, /*with_memory=*/false, /*is_late=*/true);
    } catch (const cuda::Error&) {
      // The program's own next call finds what is wrong with its context.
    }
  }
}

void CaptureTaker::take_late(std::vector<Draft> drafts, std::uint32_t correlation,
                             bool last_chance) {
  // The costliest first, while there is time for their memory.
  std::vector<std::pair<std::uint64_t, Draft*>> by_time;
  by_time.reserve(drafts.size());
  for (Draft& draft : drafts) by_time.emplace_back(time_of(draft.classes), &draft);
  std::ranges::stable_sort(by_time, std::greater(), [](const auto& each) { return each.first; });
  bool is_busy = false;
  for (const auto& [time, draft] : by_time) {
    const std::uint64_t start = now();
    try {
      is_busy = is_busy || !take_late(*draft, correlation, last_chance);
    } catch (const cuda::Error& error) {
      program_.call_failed(draft->context, error.driver_result(), correlation);
    }
    charge(start);
    if (!is_busy) continue;
    const std::lock_guard list_lock(mutex_);
    put_off_.push_back(std::move(*draft));
    has_put_off_ = true;
  }
}

bool CaptureTaker::take_late(const Draft& draft, std::uint32_t correlation, bool last_chance) {
  if (!still_waits(draft) || !allowance().allows_any()) return true;

  std::uint64_t start = now();
  const cuda::ContextScope scope(draft.context);
  const std::unique_lock lock(copying_mutex_, std::try_to_lock);
  const Nanoseconds patience = last_chance ? allowance().for_waiting() : 0s;
  const bool is_at_rest =
      lock && may_copy() && backlog_of(draft.context).is_idle(correlation, patience);
  // Where the GPU never rests, looking for a quiet moment must not use up the time.
  if (!is_at_rest && !last_chance && ++vain_looks_ % kMostVainLooks != 0) return false;
  if (last_chance) session_.recorder().add_overhead(OverheadKind::kTracing, start, correlation);

  start = now();
  Snapshot snapshot = begin_snapshot(draft);
  finish(snapshot, draft, is_at_rest, /*is_late=*/true);
  session_.recorder().add_overhead(is_at_rest ? OverheadKind::kMeasuring : OverheadKind::kTracing,
                                   start, correlation);
  return true;
}

Snapshot CaptureTaker::begin_snapshot(Draft draft) {
  const auto uses_textures = [](const LaunchClass* each) {
    return each->kernel->code.traits.uses_textures;
  };
  if (std::ranges::any_of(draft.classes, uses_textures)) {
    draft.capture.textures = watched_.textures.all_in(draft.context);
  }
  describe_context(draft.capture, draft.classes.front()->key.device);
  return {std::move(draft), watched_.keeper, watched_.managed, watched_.zones};
}

double CaptureTaker::share_of(const Draft& draft) const {
  double share = 0;
  for (const LaunchClass* each : draft.classes) {
    share += each->total > 0 ? tracer_.times().share(*each) : 0;
  }
  return share;
}

bool CaptureTaker::may_have_memory(const Draft& draft) const {
  return allowance().allows_memory(
      has_proved_to_matter(draft.classes.front()->launches, share_of(draft)));
}

SnapshotLimits CaptureTaker::limits_for(const Draft& draft, std::uint64_t bytes) {
  const CaptureAllowance allowed = allowance();
  if (bytes == 0 || !(draft.is_kept || may_have_memory(draft))) return {};
  std::optional<MemoryReader>& reader = state_of(draft.context).reader;
  try {
    if (!reader) reader.emplace(draft.context, tracer_.translator());
  } catch (const cuda::Error& error) {
    if (error.driver_result() != CUDA_ERROR_OUT_OF_MEMORY) throw;
    return {};  // the program has filled the GPU
  }
  PieceKeeper& keeper = watched_.keeper;
  if (draft.is_kept) {
    keeper.make_room(bytes, importance_of(draft.classes, true));
    return {&*reader, keeper.limit(), 1, stop_after(left_for_keeping_)};
  }

  const double share = share_of(draft);
  const bool is_costly = share >= kCostlyShare;
  const Nanoseconds pause = watched_.timings.allowed_pause();
  const std::chrono::duration<double> time = std::min(
      {allowed.for_whole_memory(is_costly), allowed.fair_part(captures_, share), pause / 2});
  const double part = is_costly ? 1 : kPartOfStoreForAny;
  const auto whole_bytes = static_cast<std::uint64_t>(std::min(
      time.count() * reader->bytes_per_second(), part * static_cast<double>(keeper.limit())));
  if (is_costly && bytes <= whole_bytes) keeper.make_room(bytes, time_of(draft.classes));
  return {&*reader, whole_bytes, part, stop_after(std::min(allowed.left() / 2, pause))};
}

std::function<bool()> CaptureTaker::stop_after(Nanoseconds time) {
  return [this, deadline = std::chrono::steady_clock::now() + time] {
    return exclusions_ > 0 || std::chrono::steady_clock::now() > deadline;
  };
}

void CaptureTaker::finish(Snapshot& snapshot, const Draft& draft, bool with_memory, bool is_late) {
  const Quality quality = store_capture(snapshot, draft, with_memory, is_late);
  for (LaunchClass* each : draft.classes) {
    each->best = std::max(each->best.load(), quality);
    each->is_put_off = false;
  }
}

Quality CaptureTaker::store_capture(Snapshot& snapshot, const Draft& draft, bool with_memory,
                                    bool is_late) {
  PieceKeeper::Fingerprints held;
  const bool has_memory = snapshot.bytes() > 0;
  store::Capture capture =
      snapshot.take(with_memory ? limits_for(draft, snapshot.bytes()) : SnapshotLimits{}, held);
  capture.process = session_.recorder().part();
  capture.id = ++captures_;
  capture.inexact |= is_late && has_memory;
  store::OpenStore(watched_.keeper.address()).append(store::encode_entry(capture));
  watched_.keeper.adopt({capture.process, capture.id}, std::move(held),
                        [classes = draft.classes, is_kept = draft.is_kept] {
                          return importance_of(classes, is_kept);
                        });

  for (const store::Region& region : capture.regions) {
    if (region.managed) watched_.managed.reached({&region.address, 1});
  }
  if (store::has_unsampled_memory(capture)) return Quality::kUnsampled;
  if (!store::is_whole(capture)) return Quality::kPart;
  return is_late && has_memory ? Quality::kLater : Quality::kBefore;
}

}  // namespace gprof::inject
