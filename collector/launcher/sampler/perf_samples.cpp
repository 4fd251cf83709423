#include "collector/launcher/sampler/perf_samples.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <ctime>

#include "collector/inject/host.h"

namespace gprof::launcher {
namespace {

const auto kPerfPageBytes = static_cast<std::size_t>(::getpagesize());
// A user may lock 516 KiB of these for each core.
constexpr std::size_t kPerfRingBytes = 64 << 10;
constexpr std::uint32_t kCopiedStackBytes = 12 << 10;
constexpr std::uint64_t kFaultsInASample = 256;
constexpr std::uint64_t kFrameStackAndInstruction = 0b111 << 6;  // of x86's registers

// What comes between a sample's header and its copy of the stack.
struct PerfSampleStart {
  std::uint64_t time;
  std::uint64_t abi;
  std::uint64_t frame_pointer;
  std::uint64_t stack_pointer;
  std::uint64_t instruction;
  std::uint64_t stack_room;
};

int open_perf_event(pid_t thread, perf_sw_ids counted, std::uint64_t period, bool also_in_kernel) {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = counted;
  event.sample_period = period;
  event.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  event.sample_regs_user = kFrameStackAndInstruction;
  event.sample_stack_user = kCopiedStackBytes;
  event.exclude_kernel = also_in_kernel ? 0 : 1;
  event.exclude_hv = 1;
  event.use_clockid = 1;
  event.clockid = CLOCK_MONOTONIC_RAW;
  event.watermark = 1;  // nobody waits on it, so spare the thread the wake-ups
  event.wakeup_watermark = kPerfRingBytes;
  return static_cast<int>(
      ::syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC));
}

}  // namespace

PerfSamples::PerfSamples(pid_t thread, std::uint64_t period) : period_(period) {
  if (!KeptDescriptor::has_room()) return;
  period += period / 73;  // not a round time, with which a loop might keep step
  clock_.reset(open_perf_event(thread, PERF_COUNT_SW_TASK_CLOCK, period, /*also_in_kernel=*/true));
  const bool sees_kernel = clock_.get() >= 0;
  if (!sees_kernel) clock_.reset(open_perf_event(thread, PERF_COUNT_SW_TASK_CLOCK, period, false));
  if (clock_.get() < 0) {
    was_refused_ = errno != ESRCH && errno != EMFILE;
    return;
  }
  ring_ = ::mmap(nullptr, kPerfPageBytes + kPerfRingBytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                 clock_.get(), 0);
  if (ring_ == MAP_FAILED) {
    ring_ = nullptr;
    clock_.reset();
  } else if (!sees_kernel) {
    // That takes more rights. Code that fills new memory is mostly in there, but its faults show.
    page_faults_.reset(open_perf_event(thread, PERF_COUNT_SW_PAGE_FAULTS, kFaultsInASample, false));
    ::ioctl(page_faults_.get(), PERF_EVENT_IOC_SET_OUTPUT, clock_.get());
  }
}

PerfSamples::~PerfSamples() {
  if (ring_ != nullptr) ::munmap(ring_, kPerfPageBytes + kPerfRingBytes);
}

void PerfSamples::copy_out(std::uint64_t position, void* to, std::size_t bytes) const {
  const char* data = static_cast<const char*>(ring_) + kPerfPageBytes;
  const std::size_t start = position % kPerfRingBytes;
  const std::size_t first = std::min(bytes, kPerfRingBytes - start);
  std::memcpy(to, data + start, first);
  std::memcpy(static_cast<char*>(to) + first, data, bytes - first);
}

std::optional<PerfSamples::Sample> PerfSamples::take() {
  if (ring_ == nullptr) return std::nullopt;
  auto& control = *static_cast<perf_event_mmap_page*>(ring_);
  const std::uint64_t head = std::atomic_ref(control.data_head).load(std::memory_order_acquire);
  std::uint64_t tail = control.data_tail;
  std::optional<Sample> sample;
  while (!sample && tail < head) {
    perf_event_header header{};
    PerfSampleStart start{};
    copy_out(tail, &header, sizeof header);
    if (header.type == PERF_RECORD_SAMPLE) copy_out(tail + sizeof header, &start, sizeof start);
    // The room is less at the very top of memory, where the stack is without ASLR.
    if (start.abi == PERF_SAMPLE_REGS_ABI_64 && start.stack_room != 0) {
      const std::uint64_t stack_at = tail + sizeof header + sizeof start;
      std::uint64_t filled = 0;
      copy_out(stack_at + start.stack_room, &filled, sizeof filled);
      stack_.resize(std::min<std::uint64_t>(filled, kCopiedStackBytes));
      copy_out(stack_at, stack_.data(), stack_.size());
      sample = {inject::now() - (inject::raw_clock() - start.time),
                {start.instruction, start.stack_pointer, start.frame_pointer, stack_}};
    }
    tail += std::max<std::size_t>(header.size, sizeof header);
  }
  std::atomic_ref(control.data_tail).store(tail, std::memory_order_release);
  return sample;
}

}  // namespace gprof::launcher
