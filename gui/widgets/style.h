#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace gprof::gui {

enum class PaletteChoice { kSystem, kLight, kDark };

// In the order of PaletteChoice, for --palette and the settings.
inline constexpr std::array<std::string_view, 3> kPaletteNames = {"system", "light", "dark"};

std::optional<PaletteChoice> palette_named(std::string_view name);

// Gives the whole app its flat look, in that palette.
void apply_look(PaletteChoice choice);
PaletteChoice current_palette();

}  // namespace gprof::gui
