#include "gui/timeline/launch_tags.h"

#include <algorithm>

namespace gprof::gui {

std::vector<double> spread_tags(const std::vector<TagPlace>& tags, double room, double gap) {
  // Tags that would overlap join a run, which moves as one to the mean of their wishes.
  struct Run {
    std::size_t count;
    double wishes;  // the sum of the places where each tag would have the run begin
    double width;   // with a gap after each tag
  };
  const auto left_of = [&](const Run& run) {
    return std::clamp(run.wishes / static_cast<double>(run.count), 0.0,
                      std::max(room + gap - run.width, 0.0));
  };
  std::vector<Run> runs;
  for (const TagPlace& tag : tags) {
    Run run{1, tag.wanted, tag.width + gap};
    while (!runs.empty() && left_of(runs.back()) + runs.back().width > left_of(run)) {
      const Run& before = runs.back();
      run = {before.count + run.count,
             before.wishes + run.wishes - static_cast<double>(run.count) * before.width,
             before.width + run.width};
      runs.pop_back();
    }
    if (run.width > room + gap) return {};
    runs.push_back(run);
  }

  std::vector<double> lefts;
  for (const Run& run : runs) {
    double left = left_of(run);
    for (std::size_t tag = 0; tag < run.count; ++tag) {
      lefts.push_back(left);
      left += tags[lefts.size() - 1].width + gap;
    }
  }
  return lefts;
}

}  // namespace gprof::gui
