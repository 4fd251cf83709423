#include "gui/app/options.h"

#include <charconv>

namespace gprof::gui {
namespace {

std::optional<int> number_within(std::string_view text, int least, int most) {
  int number = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, number);
  const bool whole = result.ec == std::errc() && result.ptr == end;
  return whole && number >= least && number <= most ? std::optional(number) : std::nullopt;
}

[[noreturn]] void reject(const char* option, const char* wanted, const std::string& given) {
  throw Failure(std::string(option) + " takes " + wanted + ", not '" + given + "'");
}

WindowSize parse_size(const std::string& text) {
  constexpr int kLargest = 8192;
  const std::size_t cross = text.find('x');
  const auto width = number_within(text.substr(0, cross), 640, kLargest);
  const auto height = number_within(text.substr(cross + 1), 400, kLargest);
  if (cross == std::string::npos || !width || !height) {
    reject("--size", "WIDTHxHEIGHT, from 640x400 to 8192x8192", text);
  }
  return {*width, *height};
}

View parse_view(const std::string& text) {
  for (std::size_t view = 0; view < kViews.size(); ++view) {
    if (kViews[view].option == text) return static_cast<View>(view);
  }
  if (text == "findings") return View::kSource;
  reject("--view", "overview, timeline, kernels, source, plots or compare", text);
}

PaletteChoice parse_palette(const std::string& text) {
  if (const std::optional<PaletteChoice> choice = palette_named(text)) return *choice;
  reject("--palette", "system, light or dark", text);
}

int parse_finding(const std::string& text) {
  if (const auto number = number_within(text, 1, 1'000'000'000)) return *number;
  reject("--finding", "a number from 1", text);
}

// Insisting on the ending keeps `--screenshot run.gprof` from overwriting a trace.
std::filesystem::path parse_screenshot(const std::string& text) {
  if (text.ends_with(".png") || text.ends_with(".PNG")) return text;
  reject("--screenshot", "a file name that ends in .png", text);
}

}  // namespace

Options parse_options(const std::vector<std::string>& arguments) {
  Options options;
  bool only_files = false;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const std::string& argument = arguments[at];
    const std::string name = argument.substr(0, argument.find('='));
    const auto value = [&] {
      if (name != argument) return argument.substr(name.size() + 1);
      if (++at == arguments.size()) throw Failure(name + " needs a value; see gprof-gui --help");
      return arguments[at];
    };
    if (only_files || !argument.starts_with('-')) {
      options.traces.emplace_back(argument);
    } else if (argument == "--") {
      only_files = true;
    } else if (argument == "--help" || argument == "-h") {
      options.help = true;
    } else if (argument == "--version") {
      options.version = true;
    } else if (name == "--screenshot") {
      options.screenshot = parse_screenshot(value());
    } else if (name == "--view") {
      options.view = parse_view(value());
    } else if (name == "--compare") {
      options.before = value();
    } else if (name == "--size") {
      options.size = parse_size(value());
    } else if (name == "--finding") {
      options.finding = parse_finding(value());
    } else if (name == "--palette") {
      options.palette = parse_palette(value());
    } else {
      throw Failure("unknown option '" + argument + "'; see gprof-gui --help");
    }
  }
  if (options.before && options.traces.empty()) {
    throw Failure("--compare BEFORE needs a TRACE to compare it with");
  }
  return options;
}

const char* usage() {
  return R"(Usage: gprof-gui [OPTIONS] [TRACE...]

Shows traces recorded by gprof-collect: a timeline, the kernels, and findings at source lines.

Options:
  --screenshot FILE.png  Save a picture of the window and exit. Needs no display.
  --view VIEW            Open on overview (the default), timeline, kernels, source, plots or
                         compare.
  --compare BEFORE       Open on the comparison of TRACE with the earlier run BEFORE.
  --finding N            Open on the Nth finding, zoomed to a launch of its kernel.
  --size WIDTHxHEIGHT    The size of the window. The default is the last size, or 1600x900.
  --palette PALETTE      system, light or dark. The default is the last one chosen.
  --version              Print the version and exit.
  -h, --help             Print this help and exit.

Exits with 2 on bad usage, with no display, or if --screenshot can't read a trace or write FILE.
)";
}

}  // namespace gprof::gui
