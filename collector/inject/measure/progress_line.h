// A line on the terminal that is there only while the program is held for measuring.
#pragma once

#include "collector/inject/measure/budget.h"

namespace gprof::inject {

class ProgressLine {
 public:
  explicit ProgressLine(bool wanted) : wanted_(wanted) {}

  void show(const Budget& budget);
  void erase();

 private:
  const bool wanted_;
  bool shown_ = false;
  int measurements_ = 0;
};

}  // namespace gprof::inject
