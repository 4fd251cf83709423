#include "collector/inject/measure/progress_line.h"

#include <fmt/core.h>

#include <utility>

namespace gprof::inject {
namespace {

constexpr std::string_view kSaveCursorAndStopWrapping = "\0337\033[?7l";
constexpr std::string_view kWrapAgain = "\033[?7h";
constexpr std::string_view kRestoreCursorAndErase = "\0338\033[K";

// Asked each time: the program may have redirected it, or been sent to the background.
bool stderr_is_our_terminal() {
  return ::tcgetpgrp(STDERR_FILENO) == ::getpgrp();
}

}  // namespace

void ProgressLine::show(const Budget& budget) {
  if (!wanted_ || shown_ || !stderr_is_our_terminal()) return;
  using Seconds = std::chrono::duration<double>;
  shown_ = true;
  write_to_stderr(fmt::format(
      "{}[gprof-collect: measurement {}, {:.1f} of {:g} s used]{}", kSaveCursorAndStopWrapping,
      ++measurements_, Seconds(budget.spent).count(), Seconds(budget.total).count(), kWrapAgain));
}

void ProgressLine::erase() {
  if (std::exchange(shown_, false)) write_to_stderr(kRestoreCursorAndErase);
}

}  // namespace gprof::inject
