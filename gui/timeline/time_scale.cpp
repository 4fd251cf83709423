#include "gui/timeline/time_scale.h"

#include <algorithm>
#include <cmath>

namespace gprof::gui {

double TimeScale::x_of(analyzer::Time time) const {
  return (static_cast<double>(axis->folded(time)) - start) * width / length;
}

analyzer::Time TimeScale::time_at(double x) const {
  constexpr double kFarthest = 4e18;  // a damaged trace can claim centuries
  const double folded = std::clamp(std::floor(start + x * length / width), -kFarthest, kFarthest);
  return axis->real(static_cast<analyzer::Time>(folded));
}

void TimeScale::zoom(double factor, double anchor_x) {
  const double anchor = start + anchor_x * length / width;
  length = allowed_length(length / factor);
  move_to(anchor - anchor_x * length / width);
}

void TimeScale::pan(double pixels) {
  move_to(start + pixels * length / width);
}

void TimeScale::show(analyzer::Span span, double share_of_width) {
  const auto first = static_cast<double>(axis->folded(span.start));
  const auto last = static_cast<double>(axis->folded(span.end));
  length = allowed_length((last - first) / share_of_width);
  move_to((first + last - length) / 2);
}

void TimeScale::change_axis(const analyzer::FoldedTime* other) {
  const analyzer::Span in_view = window();
  axis = other;
  show(in_view);
}

double TimeScale::allowed_length(double wanted) const {
  const double longest = static_cast<double>(axis->folded(duration)) / (1 - 2 * kMargin);
  return std::max(std::min(wanted, longest), kShortestLength);
}

void TimeScale::move_to(double wanted_start) {
  const double latest = static_cast<double>(axis->folded(duration)) - (1 - kMargin) * length;
  start = std::max(std::min(wanted_start, latest), -kMargin * length);
}

}  // namespace gprof::gui
