#include "collector/inject/trace/held_work.h"

#include <algorithm>

#include "collector/cuda/system.h"
#include "collector/inject/host.h"

namespace gprof::inject {
namespace {

constexpr std::uint64_t kLargestPartInDoubt = 500;  // of the blocker's time so far

constinit thread_local bool holds_gate = false;

// What a later kernel may wait for, though CUPTI has no record of it.
bool may_be_unseen(const DriverCall& call) {
  return call.kind == CallKind::kWaitingWork || call.kind == CallKind::kGraphLaunch ||
         (call.kind == CallKind::kOtherWork && call.name.starts_with("cuMemPrefetch")) ||
         call.kind == CallKind::kOpenEvent;
}

std::set<StreamBook::Id> streams_of(const std::vector<HeldRecord>& held) {
  std::set<StreamBook::Id> streams;
  for (const HeldRecord& record : held) streams.insert(record.stream);
  return streams;
}

}  // namespace

// Under WSL the driver may keep a launch to itself for long after the call.
HeldWork::HeldWork(Recorder& recorder, const ProgramState& program, ActivityBuffers& buffers,
                   ActivityTranslator& translator)
    : recorder_(recorder),
      buffers_(buffers),
      translator_(translator),
      streams_(program),
      long_kernel_(streams_, translator.launched_work()),
      has_unseen_work_(cuda::is_wsl()) {}

void HeldWork::call_begins(const DriverCall& call, const CUpti_CallbackData& data,
                           bool is_on_record) {
  if (call.submits_work()) holds_gate = submissions_.try_to_begin_call();
  if (call.submits_work() && !holds_gate) {
    const std::uint64_t start = now();
    holds_gate = submissions_.call_begins();
    if (is_on_record) recorder_.add_overhead(format::OverheadKind::kTracing, start);
  }
  if (call.kind == CallKind::kBlockingCopy) ++blocking_copies_;
  if (may_be_unseen(call) || (call.submits_work() && !is_on_record)) {
    set_if_different(has_unseen_work_, true);
  }
  if (call.kind == CallKind::kEndContext) long_kernel_.look();
  streams_.call_begins(call, data);
}

void HeldWork::call_ended(const DriverCall& call, const CUpti_CallbackData& data, CUresult result) {
  if (call.kind == CallKind::kBlockingCopy) --blocking_copies_;
  if (call.submits_work()) {
    submissions_.call_ended(std::exchange(holds_gate, false), data.correlationId,
                            {now(), data.context});
  }
  streams_.call_ended(call, data, result);
}

bool HeldWork::is_idle(CUstream stream) {
  const auto permit = streams_.permit_queries();
  return permit && cuda::api().cuStreamQuery(stream) == CUDA_SUCCESS;
}

Submissions::Hold HeldWork::hold_others(Nanoseconds patience) {
  if (holds_gate) submissions_.step_aside();
  return submissions_.hold(patience);
}

void HeldWork::release_others(Submissions::Hold hold) {
  submissions_.release(hold);
  if (holds_gate) holds_gate = submissions_.call_begins();
}

void HeldWork::context_ending(CUcontext context) {
  streams_.context_ending(context);
  long_kernel_.give_up(context);
}

void HeldWork::program_is_ending() {
  has_unseen_work_ = true;
  long_kernel_.look();
  long_kernel_.give_up();
}

void HeldWork::poll() {
  const std::uint64_t submitted = submissions_.count();
  const std::vector<HeldRecord> held = buffers_.held_records();
  const std::set<StreamBook::Id> streams = streams_of(held);
  if (streams.size() < 2 || saved_.size() > 2 * held.size()) saved_.clear();
  if (streams.size() < 2) return streams_.forget_destroyed_before(now() - 2 * kLongestHold.count());

  const HeldRecord& blocker = held.front();
  // A record is whole, and its work is in its stream, once its call has ended.
  const auto calls = submissions_.since(blocker.correlation);
  const auto call = calls.find(blocker.correlation);
  if (call != calls.end()) {
    streams_.forget_destroyed_before(call->second.end);
    if (Nanoseconds(now() - call->second.end) < kLongestHold) return;
  }
  const std::set<StreamBook::Id> idle = streams_.idle_among(streams);
  if (idle.empty() || idle.contains(blocker.stream)) return;

  const auto is_idle = [&](const HeldRecord& record) { return idle.contains(record.stream); };
  if (call != calls.end() && std::all_of(held.begin() + 1, held.end(), is_idle) &&
      try_forcing(blocker, call->second, submitted)) {
    return;
  }
  save_finished(held, calls, idle, {});
}

void HeldWork::poll_unflushed(const MarkedCalls& marked) {
  const std::vector<HeldRecord> held = buffers_.held_records();
  if (saved_.size() > 2 * held.size()) saved_.clear();
  if (held.empty()) return;
  const auto calls = submissions_.since(held.front().correlation);
  const auto oldest = calls.find(held.front().correlation);
  if (oldest != calls.end() && Nanoseconds(now() - oldest->second.end) < kLongestHold) return;
  save_finished(held, calls, streams_.idle_among(streams_of(held)), marked);
}

// From the end, since all that lies before a started or ended call in its stream has ended.
void HeldWork::save_finished(const std::vector<HeldRecord>& held,
                             const std::unordered_map<std::uint32_t, Submissions::Call>& calls,
                             std::set<StreamBook::Id> done, const MarkedCalls& marked) {
  std::unordered_set<std::uint32_t> finished;
  std::set<std::uint32_t> running;
  for (auto record = held.rbegin(); record != held.rend(); ++record) {
    if (marked.ended.contains(record->correlation)) done.insert(record->stream);
    if (marked.started.contains(record->correlation) && done.insert(record->stream).second)
      running.insert(record->correlation);
    if (done.contains(record->stream) && !running.contains(record->correlation) &&
        calls.contains(record->correlation) && saved_.insert(record->correlation).second) {
      finished.insert(record->correlation);
    }
  }
  if (!finished.empty()) buffers_.save_provisionally(finished, done);
}

// All that was launched before it has ended. So it started with the end of its call, or of the
// work before it in its stream; if other work ended later still, it may have waited for that.
bool HeldWork::try_forcing(const HeldRecord& blocker, const Submissions::Call& call,
                           std::uint64_t submitted) {
  if (!blocker.is_kernel || has_unseen_work_) return false;
  const ActivityTranslator::Ending before = buffers_.latest_ending();
  const std::uint64_t start = std::max(call.end, before.time);
  const std::uint64_t doubt = before.stream == blocker.stream.second ? 0 : start - call.end;
  if (start >= now() || doubt > (now() - start) / kLargestPartInDoubt ||
      Nanoseconds(now() - start) < kLongestHold / 2) {
    return false;
  }

  Submissions::Gate gate = submissions_.try_to_close();
  if (!gate || submissions_.count() != submitted) return false;
  if (const auto permit = streams_.permit_queries();
      !permit || !long_kernel_.begin(call.context, blocker.correlation, start)) {
    return false;
  }
  long_kernel_.watch();
  cuda::api().cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  gate.unlock();
  buffers_.finish_returned();
  return true;
}

}  // namespace gprof::inject
