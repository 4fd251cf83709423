// What --mode watch adds to a trace: a part for each window, and summaries that outlast them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "collector/format/metadata.h"

namespace gprof::format {

inline constexpr const char* kModeWatch = "watch";

// Opens a part with the events of one window. The process's own part has what they refer to, and
// the two share their ids. So a window can be deleted, and the rest stays whole.
struct WindowInfo {
  PartId process = 0;
  std::uint64_t number = 0;  // from 0
  std::uint64_t start = 0;
  bool asked = false;  // for with --now

  [[nodiscard]] PartId part() const { return process + 1 + number; }
};

// All that the process had given its GPUs had ended by then, also the work from before this window.
struct GpuAtRest {
  std::uint64_t time = 0;
};

// A kernel, or a line of the host's.
struct WindowCost {
  std::string name;  // the kernel's label, or the line's function
  std::string file;
  std::uint32_t line = 0;
  std::uint64_t launches = 0;
  std::uint64_t gpu_ns = 0;
  std::uint64_t idle_ns = 0;
};

// One window of one process, as gprof-analyze saw it. A figure that is not known is 0.
struct WindowSummary {
  PartId process = 0;  // these four are those of its WindowInfo
  std::uint64_t number = 0;
  std::uint64_t start = 0;
  bool asked = false;
  int rank = kNoRank;

  std::uint64_t length_ns = 0;
  std::uint64_t recorded_ns = 0;  // without the profiler's pauses
  std::uint64_t busy_ns = 0;
  std::uint64_t launches = 0;
  std::uint64_t kernel_ns = 0;

  std::uint64_t steps = 0;    // steady ones
  std::uint64_t step_ns = 0;  // their median
  std::uint64_t step_launches = 0;
  std::uint64_t steps_ns = 0;  // these two are their sums
  std::uint64_t steps_busy_ns = 0;

  std::vector<WindowCost> kernels;  // the costliest, over `recorded_ns`
  std::vector<WindowCost> lines;    // likewise, but over `steps_ns` where there are steps

  std::uint32_t sm_clock_mhz = 0;  // the mean of its slowest GPU
  std::uint32_t power_mw = 0;      // the mean of each GPU, summed
  std::uint64_t memory_bytes = 0;  // the most that all processes used on a GPU
  std::uint32_t correlation = 0;   // of its first call

  [[nodiscard]] PartId part() const { return WindowInfo{process, number}.part(); }
};

using WindowsOfAMoment = std::vector<const WindowSummary*>;

// Puts the windows together that several processes had at one time. The earliest come first.
std::vector<WindowsOfAMoment> by_moment(WindowsOfAMoment summaries);

}  // namespace gprof::format
