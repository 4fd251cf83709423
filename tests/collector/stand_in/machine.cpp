#include "tests/collector/stand_in/machine.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <fstream>
#include <thread>
#include <utility>

namespace gprof::stand_in {
namespace {

constexpr std::uint64_t kSourceSlowdown = 30;
constexpr std::size_t kQueueDepth = 4096;
constexpr std::uint64_t kSubmitNanoseconds = 2000;

// These faults befall only add_one, and only in a replay.
void spoil_replay(Work& work) {
  if (work.kernel != find_kernel("add_one") ||
      std::string_view(program_invocation_short_name) != "gprof-measure") {
    return;
  }
  if (has_fault("replay-crashes")) std::abort();
  if (has_fault("replay-faults")) machine().sticky_error = CUDA_ERROR_LAUNCH_FAILED;
  if (has_fault("replay-hangs")) work.duration = std::uint64_t{1} << 50;
  // Trap: a kernel's first launch in a process can be late, as its code is loaded.
  static bool is_late = has_fault("replay-starts-late");
  if (std::exchange(is_late, false)) work.duration += 100'000'000;
  if (has_fault("replay-freezes")) {  // as in a driver call that no alarm can end
    std::signal(SIGALRM, SIG_IGN);
    std::ofstream("frozen").close();
    for (;;) ::pause();
  }
}

void count(Work& work) {
  Machine& m = machine();
  if (m.counting && has_fault("logs-counting")) {
    std::ofstream("counted", std::ios::app) << work.kernel->name << '\n';
  }
  // Trap: tracing lengthens a kernel by a little for each block.
  if (has_fault("slow-tracing") && m.kinds.contains(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)) {
    work.duration += work.grid / 4;
  }
  const bool oldest_cupti = has_fault("cupti-12.6");
  // Trap: CUPTI 12.6 gives no samples of a kernel which it traces as concurrent.
  if (m.sampling && !(oldest_cupti && m.kinds.contains(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL))) {
    m.sampled.push_back(work);
  }
  if (m.counting) work.sectors = work.warps() * work.kernel->sectors(work.arguments);
  // Trap: CUPTI 12 counts only inside a pushed range.
  if (m.counting && (!oldest_cupti || m.in_pushed_range)) m.counted.push_back(work);
  if (m.on_patched_launch != nullptr) m.on_patched_launch(work);
  if (!m.patching) return;
  work.duration *= kSourceSlowdown;
  // Trap: beside concurrent kernel tracing, or counters, source counts read zero.
  if (m.counting || m.kinds.contains(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)) return;
  SourceCounts& counts = m.source_counts[work.kernel->name];
  counts.warps += work.warps();
  counts.sectors += work.warps() * work.kernel->sectors(work.arguments);
}

bool try_to_finish(Work& work, Stream& stream, std::uint64_t time) {
  work.start = std::max(work.start, stream.free_at);
  if (time < work.start + work.duration) return false;
  // After a fault nothing runs. Trap: the kernel at fault gets no times either.
  const bool runs = machine().sticky_error == CUDA_SUCCESS;
  if (runs && work.kernel != nullptr && !work.kernel->run(work.arguments)) {
    work.duration = time - work.start;
    return false;
  }
  stream.free_at = work.start + work.duration;
  stream.busy_ns += work.duration;
  if (work.effect) work.effect();
  work.untimed |= machine().sticky_error != CUDA_SUCCESS;
  finish_record(work);
  return true;
}

}  // namespace

Machine& machine() {
  static auto* const instance = new Machine;
  return *instance;
}

CUcontext the_context() {
  return reinterpret_cast<CUcontext>(&machine());
}

// The real one has its id in its second word.
CUmodule the_module() {
  static std::array<std::uint32_t, 2> words{};
  return reinterpret_cast<CUmodule>(&words);
}

bool has_fault(std::string_view name) {
  const char* fault = std::getenv("STAND_IN_FAULT");
  return fault != nullptr && name == fault;
}

std::uint64_t now() {
  return std::chrono::system_clock::now().time_since_epoch().count();
}

Stream& stream_of(CUstream handle) {
  return handle != nullptr ? *reinterpret_cast<Stream*>(handle) : machine().streams.front();
}

void submit(Work work, Stream& stream) {
  if (stream.capture != nullptr) {
    work.graph = stream.captured_graph;
    work.node = static_cast<std::uint32_t>(stream.capture->size() + 1);
    announce_later({CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, work});
    return stream.capture->push_back(std::move(work));
  }
  for (const std::uint64_t done = now() + kSubmitNanoseconds; now() < done;) {
  }
  if (work.kernel != nullptr) {
    advance();  // its duration may depend on what earlier work has written
    work.duration = work.kernel->duration(work.arguments);
    count(work);
    spoil_replay(work);
  }
  work.sequence = ++machine().submitted;
  work.start = now();
  begin_record(work, stream);
  stream.queue.push_back(std::move(work));
  do {
    advance();
  } while (stream.queue.size() > kQueueDepth);
}

void advance() {
  const std::uint64_t time = now();
  for (Stream& stream : machine().streams) {
    while (!stream.queue.empty() && try_to_finish(stream.queue.front(), stream, time)) {
      stream.queue.pop_front();
    }
  }
}

CUresult wait(Lock& lock, const Stream* stream) {
  Machine& m = machine();
  const auto is_awaited = [&](const Stream& each) {
    return (stream == nullptr || stream == &each) && !each.queue.empty();
  };
  for (advance(); std::ranges::any_of(m.streams, is_awaited); advance()) {
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::microseconds(20));
    lock.lock();
  }
  std::fputs(m.pending_output.c_str(), stdout);
  m.pending_output.clear();
  return m.sticky_error;
}

}  // namespace gprof::stand_in
