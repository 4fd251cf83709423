// When the windows of --mode watch are due. It goes by the time of day, so the ranks of a job agree
// without a word, as do the program and gprof-collect.
#pragma once

#include <cstdint>
#include <optional>

#include "collector/inject/settings.h"

namespace gprof::inject {

class WindowSchedule {
 public:
  struct Window {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    bool asked = false;
  };

  // Only for settings with a window_period_ns.
  explicit WindowSchedule(const Settings& settings) : settings_(settings) {}

  // The window that is open at `time`, or else the next.
  [[nodiscard]] Window from(std::uint64_t time) const;
  // Takes in a request from gprof-collect --now.
  void look_for_request(std::uint64_t now);

 private:
  const Settings& settings_;
  std::uint64_t request_stamp_ = 0;
  std::optional<Window> asked_;
};

// When the request wants its window. Nothing if there is none, or it is not the trace's owner's.
std::optional<std::uint64_t> time_of_request(const Settings& settings);

// A request names a time so far ahead, by which every process has seen it.
inline constexpr std::uint64_t kRequestLeadNs = 600'000'000;

}  // namespace gprof::inject
