#pragma once

#include <array>
#include <string_view>

namespace gprof::gui {

// An arrangement of panes.
enum class View { kOverview, kTimeline, kKernels, kFindings };

struct ViewName {
  std::string_view option;  // for --view
  const char* title;
};

// In the order of View.
inline constexpr std::array<ViewName, 4> kViews = {{{"overview", "Overview"},
                                                    {"timeline", "Timeline"},
                                                    {"kernels", "Kernels"},
                                                    {"findings", "Findings"}}};

}  // namespace gprof::gui
