#include "gui/app/options.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <climits>
#include <sstream>

namespace gprof::gui {
namespace {

void read_size(const std::string& text, Options& options) {
  constexpr int kLargest = 8192;
  WindowSize& size = options.size.emplace();
  std::istringstream words(text);
  char cross = 0;
  words >> size.width >> cross >> size.height;
  if (words.fail() || !words.eof() || cross != 'x' || size.width < 640 || size.height < 400 ||
      std::max(size.width, size.height) > kLargest) {
    throw CLI::ValidationError("--size", text + " is not WIDTHxHEIGHT, from 640x400 to 8192x8192");
  }
}

void add_opening_options(CLI::App& app, Options& options) {
  CLI::Option* traces =
      app.add_option("TRACE", options.traces, "Files, or folders of ranks; each gets a tab")
          ->type_name("");
  // Insisting on the ending keeps `--screenshot run.gprof` from overwriting a trace.
  app.add_option("--screenshot", options.screenshot,
                 "Save a picture of the window and exit. Needs no display")
      ->type_name("FILE.png")
      ->check([](const std::string& name) {
        const bool is_png = name.ends_with(".png") || name.ends_with(".PNG");
        return is_png ? "" : name + " is not a name that ends in .png";
      });
  std::vector<std::pair<std::string, View>> views;
  views.reserve(kViews.size() + 1);
  for (const ViewName& view : kViews) {
    views.emplace_back(view.option, static_cast<View>(views.size()));
  }
  views.emplace_back("findings", View::kSource);
  app.add_option_function<std::string>(
         "--view",
         [&options, views](const std::string& name) {
           options.view =
               std::ranges::find(views, name, &std::pair<std::string, View>::first)->second;
         },
         "Open on overview (the default), timeline, kernels, source, plots, compare or flame")
      ->type_name("VIEW")
      ->check(CLI::IsMember(views).description(""));
  app.add_option("--tab", options.tabs,
                 "Open on the tab of that view with this title, such as Graphs")
      ->type_name("TITLE")
      ->allow_extra_args(false)
      ->take_all();
  app.add_option("--compare", options.before, "Open on the comparison with this earlier run")
      ->type_name("BEFORE")
      ->needs(traces);
  app.add_option("--finding", options.finding,
                 "Open on the Nth finding, zoomed to a launch of its kernel")
      ->type_name("N")
      ->check(CLI::Range(1, INT_MAX).description(""));
}

void add_look_options(CLI::App& app, Options& options) {
  app.add_option_function<std::string>(
         "--size", [&options](const std::string& text) { read_size(text, options); },
         "The size of the window. The default is the last size, or 1600x900")
      ->type_name("WIDTHxHEIGHT");
  app.add_option_function<std::string>(
         "--palette",
         [&options](const std::string& name) { options.palette = palette_named(name); },
         "system, light or dark. The default is the last one chosen")
      ->type_name("PALETTE")
      ->check(CLI::IsMember(std::vector<std::string>(kPaletteNames.begin(), kPaletteNames.end()))
                  .description(""));
  app.add_option("--platform", options.platform, "Qt's platform plug-in, such as xcb or wayland")
      ->type_name("NAME");
  app.add_option("--style", options.style, "One of Qt's widget styles, in place of the app's own")
      ->type_name("NAME");
}

}  // namespace

std::optional<Options> parse_options(std::vector<std::string> arguments) {
  CLI::App app(
      "Shows a trace from gprof-collect or another profiler: its ranks, a timeline, the kernels, "
      "and findings at source lines.",
      "gprof-gui");
  app.set_version_flag("--version", "gprof-gui " GPROF_VERSION);
  app.footer(
      "Exits with 2 on bad usage, with no display, or if --screenshot can't read a trace or write "
      "FILE.");
  app.option_defaults()->take_last();
  Options options;
  add_opening_options(app, options);
  add_look_options(app, options);

  // Qt programs take these two with one dash, which CLI11 keeps for options of one letter.
  for (std::string& argument : arguments) {
    if (argument == "--") break;
    if (argument == "-platform" || argument == "-style") argument.insert(0, "-");
  }
  std::ranges::reverse(arguments);  // as CLI11 takes them
  try {
    app.parse(arguments);
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw Failure(std::string(error.what()) + " (see gprof-gui --help)");
  }
  return options;
}

}  // namespace gprof::gui
