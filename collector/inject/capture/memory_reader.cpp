#include "collector/inject/capture/memory_reader.h"

#include <sched.h>

#include <algorithm>

#include "collector/cuda/device.h"
#include "collector/cuda/drain.h"
#include "collector/inject/own_thread.h"

namespace gprof::inject {
namespace {

using namespace std::chrono_literals;
using cuda::api;

constexpr double kFirstGuessForALane = 1.5e9;  // bytes a second
constexpr std::size_t kJobsWorthAThread = 4;
constexpr std::size_t kBytesWorthTiming = 64 << 20;
constexpr Nanoseconds kPatienceWithCopy = 250ms;

std::uint32_t usable_lanes() {
  cpu_set_t cores;
  if (::sched_getaffinity(0, sizeof cores, &cores) != 0) return store::kShards;
  return std::clamp<std::uint32_t>(CPU_COUNT(&cores), 1, store::kShards);
}

}  // namespace

MemoryReader::MemoryReader(CUcontext context, ActivityTranslator& translator)
    : context_(context), lanes_(usable_lanes()) {
  api().cuStreamCreate.checked(&stream_, CU_STREAM_NON_BLOCKING);
  std::uint32_t stream_id = 0;
  api().cuptiGetStreamIdEx.checked(context, stream_, 0, &stream_id);
  translator.hide_stream(stream_id);

  void* buffers = nullptr;
  api().cuMemHostAlloc.checked(&buffers, lanes_.size() * store::kPieceBytes, 0);
  translator.hide_allocation(reinterpret_cast<std::uint64_t>(buffers));
  for (std::size_t i = 0; i < lanes_.size(); ++i) {
    lanes_[i].buffer = static_cast<std::byte*>(buffers) + i * store::kPieceBytes;
    api().cuEventCreate.checked(&lanes_[i].copied, CU_EVENT_DISABLE_TIMING);
  }
  bytes_per_second_ = kFirstGuessForALane * static_cast<double>(lanes_.size());
}

void MemoryReader::read(const std::vector<ReadJob>& jobs, const Take& take) {
  const auto start = std::chrono::steady_clock::now();
  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> bytes = 0;
  const auto work = [&](std::uint32_t lane) {
    try {
      const OwnCalls own_calls;
      const cuda::ContextScope scope(context_);
      for (std::size_t job = 0; !is_stuck_ && (job = next++) < jobs.size();) {
        if (!read_one(jobs[job], lanes_[lane])) continue;
        bytes += jobs[job].bytes;
        if (!take(job, {lanes_[lane].buffer, jobs[job].bytes}, lane)) next = jobs.size();
      }
    } catch (const std::exception&) {
      next = jobs.size();  // the context has failed, or the store has
    }
  };

  const std::size_t large_jobs = std::ranges::count(jobs, store::kPieceBytes, &ReadJob::bytes);
  std::vector<std::thread> helpers;
  helpers.reserve(lanes_.size());
  try {
    for (std::uint32_t lane = 1; lane < std::min(lanes_.size(), large_jobs / kJobsWorthAThread);
         ++lane) {
      helpers.push_back(start_own_thread([&work, lane] { work(lane); }));
    }
  } catch (const std::system_error&) {
    // Fewer threads do it.
  }
  work(0);
  for (std::thread& helper : helpers) helper.join();

  if (bytes < kBytesWorthTiming) return;
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  bytes_per_second_ = (bytes_per_second_ + static_cast<double>(bytes) / taken.count()) / 2;
}

bool MemoryReader::read_one(const ReadJob& job, Lane& lane) {
  bool is_queued = true;
  try {
    job.queue_copy({lane.buffer, job.bytes}, stream_);
  } catch (const cuda::Error&) {
    is_queued = false;  // but a part of it may be
  }
  api().cuEventRecord.checked(lane.copied, stream_);
  if (!cuda::wait_for_event(lane.copied, kPatienceWithCopy)) is_stuck_ = true;
  return is_queued && !is_stuck_;
}

}  // namespace gprof::inject
