// Tells how far measuring has got: on a terminal in a line that is erased at the end, and
// elsewhere in one line, once it has taken a while.
#pragma once

#include "collector/launcher/measure/deadline.h"

namespace gprof::launcher {

class ProgressLine {
 public:
  ProgressLine(bool wanted, const Deadline& deadline) : wanted_(wanted), deadline_(deadline) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  // `share` is that of kernel time which is measured.
  void show(double share);

 private:
  const bool wanted_;
  const Deadline& deadline_;
  const Deadline::Clock::time_point start_ = Deadline::Clock::now();
  bool is_on_terminal_ = false;
  bool was_logged_ = false;
};

}  // namespace gprof::launcher
