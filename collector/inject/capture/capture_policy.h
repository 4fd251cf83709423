// Chooses the launches to capture, and how much time each may take. CUDA is not here.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "collector/inject/host.h"
#include "collector/inject/trace/launch_times.h"

namespace gprof::inject {

struct KernelEntry;

// Of a capture's memory, from worst to best.
enum class Quality : std::uint8_t { kNone, kUnsampled, kPart, kLater, kBefore };

struct LaunchClass : TimedClass {
  const KernelEntry* kernel = nullptr;
  std::atomic<std::uint64_t> launches = 0;
  std::atomic<std::uint32_t> captures = 0;
  std::atomic<Quality> best = Quality::kNone;
  std::atomic<bool> is_put_off = false;  // a capture of it waits for its memory
  // What was read to sort the launch that last came after one of these. For the ClassBook.
  std::array<const void*, 8> next_reads{};
};

// Launches 1, 2, 3, 4, 6, 8, 12, 16 and so on are looked at. The others cost only their sorting.
bool is_looked_at(std::uint64_t launch);

// From weakest to strongest.
enum class Wish {
  kNone,
  kBetter,   // of use only if its memory can be taken beforehand
  kAnother,  // the launches have changed, or may have
  kFirst,
};

bool has_proved_to_matter(std::uint64_t launch, double share);

// `share` is the class's share of kernel time so far.
Wish wish_for(const LaunchClass& launch_class, std::uint64_t launch, double share);

// How long capturing may hold the program's threads. Most of the budget is for the replays.
class CaptureAllowance {
 public:
  CaptureAllowance(Nanoseconds budget, Nanoseconds run_time, Nanoseconds spent_here,
                   Nanoseconds spent_by_all);

  // Once this is used up, launches are captured without their memory for a while, and then not.
  [[nodiscard]] Nanoseconds left() const { return std::max(Nanoseconds(0), total_ - spent_); }
  [[nodiscard]] bool allows_any() const { return spent_ < total_ * 9 / 8; }
  // For copying allocations whole. A class that has proved costly may use what others must leave.
  [[nodiscard]] Nanoseconds for_whole_memory(bool has_proved_costly) const;
  // The end is kept for the classes that prove to matter: autotuners try hundreds that never do.
  [[nodiscard]] bool allows_memory(bool has_proved_to_matter) const {
    return spent_ < (has_proved_to_matter ? total_ : total_ * 7 / 8);
  }
  // The more captures there have been, the less one may take beyond its class's share of the time.
  [[nodiscard]] Nanoseconds fair_part(std::uint32_t captures, double share) const;
  [[nodiscard]] Nanoseconds for_waiting() const { return left() / 6; }

 private:
  Nanoseconds total_;
  Nanoseconds spent_;
};

// Split-K matrix products and single-pass scans poll memory, but only for blocks of their own
// launch. Machine code can't show that, so they are known by name.
bool waits_only_for_own_blocks(std::string_view mangled_name);

}  // namespace gprof::inject
