#pragma once

#include <array>
#include <string_view>

namespace gprof::gui {

// A page of the window.
enum class View { kOverview, kTimeline, kKernels, kSource, kPlots, kCompare, kFlame };

struct ViewName {
  std::string_view option;  // for --view
  const char* title;
};

// In the order of View.
inline constexpr std::array<ViewName, 7> kViews = {{{"overview", "Overview"},
                                                    {"timeline", "Timeline"},
                                                    {"kernels", "Kernels"},
                                                    {"source", "Source"},
                                                    {"plots", "Plots"},
                                                    {"compare", "Compare"},
                                                    {"flame", "Flame graph"}}};

}  // namespace gprof::gui
