#include "collector/trial/options.h"

#include <CLI/CLI.hpp>

#include "collector/trial/agreement.h"

namespace gprof::trial {
namespace {

void add_sizes(CLI::App& app, const std::string& name, std::vector<unsigned>& sizes,
               const std::string& help) {
  const auto store = [name, &sizes](const std::string& text) {
    std::istringstream words(text + ',');
    unsigned size = 0;
    for (char separator = 0; words >> size >> separator && size > 0 && size <= INT32_MAX &&
                             (separator == ',' || separator == 'x') && sizes.size() < 3;) {
      sizes.push_back(size);
      if (words.peek() == EOF) return;
    }
    throw Refusal(name + " takes up to three sizes, such as 32,8, and got '" + text + "'");
  };
  app.add_option_function<std::string>(name, store, help)->type_name("X[,Y[,Z]]");
}

void add_edit_options(CLI::App& app, Options& options) {
  app.option_defaults()->group("Trying a change");
  app.add_option("--with", options.with, "The edited kernel: a .cu, .ptx or .cubin file")
      ->type_name("NEW.cu");
  app.add_option("--kernel", options.kernel, "The kernel in it to run, if its name is new")
      ->type_name("REGEX");
  add_sizes(app, "--grid", options.grid, "Another grid");
  add_sizes(app, "--block", options.block, "Another block");
  app.add_option("--shared", options.shared_bytes, "Another size of dynamic shared memory")
      ->type_name("BYTES");
}

void add_comparison_options(CLI::App& app, Options& options) {
  app.option_defaults()->group("Comparing");
  app.add_option("--tolerance", options.tolerance,
                 "The relative difference that is still rounding; by default, by the type")
      ->check(CLI::NonNegativeNumber.description(""))
      ->type_name("RATIO");
  app.add_option("--type", options.type,
                 "What memory holds where the kernel's name does not say: float, double, half or "
                 "bfloat16")
      ->check(CLI::IsMember(floating_type_names()).description(""))
      ->type_name("TYPE");
  app.add_option("--limit", options.limit_seconds, "The longest that one launch may run")
      ->check(CLI::Range(1e-3, 1e6).description(""))
      ->type_name("SECONDS");
  CLI::Option* only =
      app.add_flag("--outputs-only", options.outputs_only, "Compare no times, counts or findings");
  app.add_option("-o,--output", options.output,
                 "Keep the traces, as NAME.before.gprof and NAME.after.gprof")
      ->type_name("NAME")
      ->excludes(only);
  app.add_flag("--force", options.force, "Replace them if they exist");
}

}  // namespace

std::optional<Options> parse_options(int argc, char** argv) {
  Options options;
  CLI::App app(
      "Runs a launch that gprof-collect has kept, or an edited kernel on the "
      "same inputs. A launch file is a program: run only those that you trust.",
      "gprof-replay");
  app.get_formatter()->column_width(34);
  app.set_version_flag("--version", "gprof-replay " GPROF_VERSION);
  app.add_option("FILE.launch", options.file, "After the options, -- FLAGS gives flags to nvcc")
      ->required()
      ->type_name("");
  app.add_option("--repeat", options.repeat,
                 "Only launch it so many times, as a debugger or another profiler wants")
      ->check(CLI::Range(1U, 1'000'000U).description(""))
      ->type_name("COUNT");
  app.add_option("--verdict-file", options.verdict_file)->group("");
  app.add_flag("--silent", options.is_silent)->group("");
  add_edit_options(app, options);
  add_comparison_options(app, options);

  // The compiler's flags never reach CLI11, which would split and unquote some.
  char** const dashes = std::find(argv + 1, argv + argc, std::string_view("--"));
  if (dashes != argv + argc) options.compiler_flags.assign(dashes + 1, argv + argc);
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw Refusal(std::string(error.what()) + " (see gprof-replay --help)");
  }
  if (app.count("--with") > 0 && options.with.empty()) throw Refusal("--with needs a file name");
  if (!options.compiler_flags.empty() &&
      (options.with.empty() || options.with.ends_with(".cubin"))) {
    throw Refusal("what follows -- is for nvcc, and needs --with and a source file");
  }
  for (const char* name : {"--tolerance", "--type", "--outputs-only", "--output"}) {
    if (app.count(name) > 0 && (!options.edits() || options.repeat > 0))
      throw Refusal(std::string(name) + " is for comparing: give --with, and no --repeat");
  }
  return options;
}

}  // namespace gprof::trial
