// The command line. It is read before Qt starts, so that --help needs no display.
#pragma once

#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "gui/document/view.h"
#include "gui/widgets/style.h"

namespace gprof::gui {

inline constexpr int kExitFailure = 2;

// Its message is for the user.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct WindowSize {
  int width = 1600;
  int height = 900;
};

struct Options {
  std::vector<std::filesystem::path> traces;
  std::optional<std::filesystem::path> screenshot;
  std::optional<View> view;
  std::vector<std::string> tabs;
  std::optional<WindowSize> size;
  std::optional<int> finding;                   // counting from 1
  std::optional<std::filesystem::path> before;  // to compare with
  std::optional<PaletteChoice> palette;
  std::string platform;  // these two are Qt's, and empty unless they are given
  std::string style;
};

// `arguments` are without the program's name. Nothing if they ask for the help or the version,
// which it prints. Throws Failure.
std::optional<Options> parse_options(std::vector<std::string> arguments);

}  // namespace gprof::gui
