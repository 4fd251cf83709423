#include "gui/widgets/stack_colours.h"

#include <array>

namespace gprof::gui {

QColor stack_colour(analyzer::StackRole role, std::size_t variant, const Theme& theme) {
  // In the order of StackRole, on light and on dark.
  constexpr std::array<std::array<QRgb, 2>, 8> kColours = {{{0x2f6cc0, 0x3a72c4},
                                                            {0xdfe2e7, 0x383c44},
                                                            {0xb5dde2, 0x24585f},
                                                            {0xd5cbee, 0x4b4170},
                                                            {0x8659c4, 0x8a61c4},
                                                            {0x97cf95, 0x3d7a45},
                                                            {0xe9cf9c, 0x7a6231},
                                                            {0xeceef1, 0x2c2f36}}};
  constexpr std::size_t kShades = 3;
  const auto& [light, dark] = kColours[static_cast<std::size_t>(role)];
  return blend(theme.pick(light, dark), theme.base, 0.07 * static_cast<double>(variant % kShades));
}

}  // namespace gprof::gui
