#include "gui/timeline/ruler.h"

#include <algorithm>
#include <array>

namespace gprof::gui {
namespace {

using analyzer::Time;

// 1, 2 or 5 times a power of ten.
Time round_step(double at_least) {
  constexpr Time kLargest = 100'000'000'000'000'000;
  for (Time power = 1; power < kLargest; power *= 10) {
    for (const Time digit : {1, 2, 5}) {
      if (static_cast<double>(digit * power) >= at_least) return digit * power;
    }
  }
  return kLargest;
}

Time round_up(Time time, Time step) {
  return (time + step - 1) / step * step;
}

// All in one unit, with as many decimals as any of them needs.
void label_ticks(std::vector<Tick>& ticks) {
  if (ticks.empty()) return;
  constexpr std::array kUnitNames = {" ns", " us", " ms", " s"};
  std::size_t unit_number = 0;
  Time unit = 1;
  for (; unit_number + 1 < kUnitNames.size() && ticks.back().time >= unit * 1000; ++unit_number) {
    unit *= 1000;
  }
  Time precision = unit;
  for (const Tick& tick : ticks) {
    while (tick.time % precision != 0) precision /= 10;
  }
  for (Tick& tick : ticks) {
    tick.label = std::to_string(tick.time / unit);
    if (precision < unit) {
      tick.label += "." + std::to_string((unit + tick.time % unit) / precision).substr(1);
    }
    tick.label += kUnitNames[unit_number];
  }
}

}  // namespace

std::vector<Tick> ruler_ticks(const TimeScale& scale, double spacing) {
  const analyzer::FoldedTime& axis = *scale.axis;
  const Time step = round_step(scale.length * spacing / scale.width);
  const analyzer::Span window = scale.window();
  const Time last = std::min(window.end, scale.duration);

  std::vector<Tick> ticks;
  for (Time earliest = std::max<Time>(window.start, 0); earliest <= last;) {
    // Where folds swallow the round times, settle for a less round one.
    Time time = earliest;
    for (Time grain = step; grain > 1; grain = round_step(static_cast<double>(grain) / 10)) {
      const Time rounded = round_up(earliest, grain);
      if (axis.real(axis.folded(rounded)) == rounded) {
        time = rounded;
        break;
      }
    }
    if (time > last) break;
    ticks.push_back({time, {}});
    earliest = axis.real(axis.folded(time) + step - step / 4);
  }
  label_ticks(ticks);
  return ticks;
}

}  // namespace gprof::gui
