#include "collector/launcher/options.h"

#include <CLI/CLI.hpp>
#include <filesystem>

#include "collector/format/redaction.h"
#include "collector/format/window_records.h"
#include "collector/inject/host.h"
#include "collector/inject/kernel_filter.h"
#include "collector/launcher/measure/costs.h"
#include "collector/launcher/nvprof_options.h"
#include "collector/launcher/system/failure.h"

namespace gprof::launcher {
namespace {

constexpr double kDefaultBudgetSeconds = 10;
constexpr double kMaxSeconds = 1e8;
constexpr std::uint64_t kDefaultWindowNs = 2'000'000'000;
constexpr std::uint64_t kShortestWindowNs = 100'000'000;
constexpr std::uint64_t kShortestPeriodNs = 1'000'000'000;  // a window takes time to put away
// Tracing can add a fifth to a step, so this costs up to 0.3%. It keeps step with no job that runs
// by the minute.
constexpr double kDefaultPeriodInWindows = 63.5;

CLI::Option* add_seconds(CLI::App& app, const std::string& name, std::uint64_t& nanoseconds,
                         const std::string& help) {
  const auto store = [name, &nanoseconds](const std::string& text) {
    char* end = nullptr;
    const double seconds = std::strtod(text.c_str(), &end);
    if (text.empty() || *end != 0 || !(seconds >= 0 && seconds <= kMaxSeconds)) {
      throw Failure(name + " takes a number of seconds, such as 2.5, and got '" + text + "'");
    }
    nanoseconds = static_cast<std::uint64_t>(seconds * 1e9);
  };
  return app.add_option_function<std::string>(name, store, help)->type_name("SECONDS");
}

void add_output_options(CLI::App& app, Options& options) {
  app.add_option("-o,--output", options.output, "The trace to write; by default, a name not in use")
      ->type_name("TRACE");
  app.add_flag("--force", options.force, "Replace the trace if it exists");
  app.add_option("--mode", options.mode,
                 "auto measures everything; trace nothing; stalls only stalls; addresses "
                 "only what needs no counter permission; watch traces brief windows of a long job")
      ->type_name("MODE");
  app.add_flag("-q,--quiet", options.quiet, "Show no progress and no summary");
  app.add_flag("--no-stacks{false}", options.settings.takes_stacks,
               "Take no stacks of the host's calls, and no samples of its threads");
  CLI::Option* whole = app.add_flag("--whole-graphs", options.settings.times_whole_graphs,
                                    "Time each graph only as a whole, and never its nodes");
  app.add_flag("--time-all-nodes", options.settings.times_all_nodes,
               "Time a large graph's nodes in every launch, however often it runs")
      ->excludes(whole);
  SourceExtent& source = options.measuring.stored_source;
  CLI::Option* none = app.add_flag_callback(
      "--no-source", [&source] { source = SourceExtent::kNone; },
      "Keep source and machine code out of the trace");
  app.add_flag_callback(
         "--full-source", [&source] { source = SourceExtent::kFiles; },
         "Store whole source files, and not only the measured functions")
      ->excludes(none);
}

void add_measuring_options(CLI::App& app, Options& options) {
  inject::Settings& settings = options.settings;
  app.option_defaults()->group("What to measure");
  add_seconds(
      app, "--budget", settings.budget_ns,
      "The most time that measuring may add; by default 10, or up to 20 for 95% of kernel time");
  app.add_option("--kernels", settings.kernels, "Measure only kernels whose names match")
      ->type_name("REGEX");
  app.add_option("--skip-kernels", settings.skip_kernels, "Measure no kernel whose name matches")
      ->type_name("REGEX");
  app.add_option("--keep-launch", settings.kept_kernels,
                 "Save those kernels' launches, with their data, for gprof-replay")
      ->type_name("REGEX");
  app.add_option("-m,--metrics", options.metrics,
                 "Hardware metrics, by today's names or nvprof's; or all")
      ->type_name("NAME,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_flag("--no-replay{false}", options.allow_replay,
               "Run no launch a second time, and so measure none");
  // Not by default: taking the counters holds the GPU up for some 2 ms, once.
  app.add_flag("--live-counters", settings.reads_live_counters,
               "Also sample the counters while the program runs, and judge kernels by those");
  app.add_flag("--measure-graphs", options.measuring.graphs_first,
               "Measure kernels inside graphs before all others");
  app.add_flag("--measure-printing", settings.wait_behind_printing,
               "Wait for kernels that print to capture later ones; output comes earlier");
  app.add_option("--measure-now", options.measure_now,
                 "Ask the job that is writing this trace to measure now, beside the program")
      ->type_name("TRACE");
}

void add_address_options(CLI::App& app, Options& options) {
  app.option_defaults()->group("Lane addresses");
  CLI::Option* join =
      app.add_option("--join", options.join, "Add this run's addresses to an earlier trace")
          ->type_name("TRACE")
          ->excludes("--output");
  app.add_flag("--with-addresses", options.with_addresses,
               "For every measured kernel, and not only where they explain much")
      ->excludes(join);
  app.add_option("--sanitizer", options.sanitizer, "The libsanitizer-public.so to use")
      ->type_name("LIBRARY");
}

void add_capture_options(CLI::App& app, Options& options) {
  inject::Settings& settings = options.settings;
  app.option_defaults()->group("When to record");
  add_seconds(app, "--delay", options.delay_ns, "Start this long after the program does");
  add_seconds(app, "--duration", settings.duration_ns, "Stop after this long; the program goes on");
  app.add_option_function<std::string>(
         "--profile-from-start",
         [&](const std::string& value) { settings.wait_for_profiler_start = value == "off"; },
         "With off, only between cudaProfilerStart and cudaProfilerStop")
      ->check(CLI::IsMember({"on", "off"}).description(""))
      ->type_name("on|off");
  app.add_option("--capture-range", settings.nvtx_capture, "Only inside this NVTX range")
      ->type_name("NAME[@DOMAIN]");
}

void add_watch_options(CLI::App& app, Options& options) {
  app.option_defaults()->group("With --mode watch");
  add_seconds(app, "--window", options.settings.window_ns, "How long a window is; by default 2");
  add_seconds(app, "--every", options.settings.window_period_ns,
              "How far apart windows begin; by default 127, or as much more as they are longer");
  app.add_option("--now", options.window_now,
                 "Ask the job that is writing this trace for a window now")
      ->type_name("TRACE");
}

void add_machine_options(CLI::App& app, Options& options) {
  app.option_defaults()->group("This machine");
  app.add_flag("--doctor", options.doctor, "Say what this machine allows");
  CLI::Option* list = app.add_flag("--list-metrics", options.list_metrics, "List the metrics");
  app.add_option("--chip", options.chip, "List those of this chip, such as GH100; needs no GPU")
      ->type_name("CHIP")
      ->needs(list);
  app.add_option("--cupti", options.settings.cupti,
                 "The CUPTI for replays, and for a program that has none")
      ->type_name("LIBRARY");
}

// Whether the word after this option is its value, as after --mode, -o or -qo.
bool needs_next_word(const CLI::App& app, const std::string& word) {
  const auto takes_value = [&](const std::string& name) {
    const CLI::Option* option = app.get_option_no_throw(name);
    return option != nullptr && option->get_items_expected_min() > 0;
  };
  if (word.starts_with("--")) return takes_value(word);
  for (std::size_t i = 1; i < word.size(); ++i) {
    if (takes_value({'-', word[i]})) return i + 1 == word.size();
  }
  return false;
}

// The program's arguments never reach CLI11, which would split and unquote some.
int count_own_arguments(const CLI::App& app, int argc, char** argv) {
  int count = 1;
  while (count < argc && argv[count][0] == '-' && std::string_view(argv[count]) != "--") {
    count += needs_next_word(app, argv[count]) ? 2 : 1;
  }
  return std::min(count, argc);
}

std::vector<std::string> choices_in(const CLI::App& app, const Options& options) {
  std::vector<std::string> words;
  const SourceExtent source = options.measuring.stored_source;
  if (source == SourceExtent::kNone) words.emplace_back("--no-source");
  if (source == SourceExtent::kFiles) words.emplace_back("--full-source");
  if (options.settings.reads_live_counters) words.emplace_back("--live-counters");
  if (options.settings.times_whole_graphs) words.emplace_back("--whole-graphs");
  if (options.settings.times_all_nodes) words.emplace_back("--time-all-nodes");
  if (options.settings.wait_behind_printing) words.emplace_back("--measure-printing");
  for (const char* name : {"--budget", "--kernels", "--skip-kernels", "--delay", "--duration",
                           "--capture-range", "--profile-from-start"}) {
    if (app.count(name) > 0) words.insert(words.end(), {name, app[name]->results().back()});
  }
  return words;
}

void plan_windows(const CLI::App& app, Options& options) {
  if (options.mode != format::kModeWatch) {
    if (app.count("--window") + app.count("--every") == 0) return;
    throw Failure("--window and --every need --mode watch");
  }
  for (const char* name : {"--delay", "--duration", "--capture-range", "--profile-from-start"}) {
    if (app.count(name) > 0)
      throw Failure(std::string("--mode watch chooses when to record, so it takes no ") + name);
  }
  for (const char* name : {"--keep-launch", "--with-addresses", "--measure-graphs"}) {
    if (app.count(name) > 0)
      throw Failure(std::string("--mode watch captures no launch, so it takes no ") + name);
  }
  if (options.nvprof.given)
    throw Failure("nvprof's tables are of a whole run, which --mode watch does not record");
  inject::Settings& settings = options.settings;
  if (app.count("--window") == 0) settings.window_ns = kDefaultWindowNs;
  if (app.count("--every") == 0) {
    settings.window_period_ns = static_cast<std::uint64_t>(
        kDefaultPeriodInWindows *
        static_cast<double>(std::max(settings.window_ns, kDefaultWindowNs)));
  }
  if (settings.window_ns < kShortestWindowNs) throw Failure("--window must be at least 0.1");
  if (settings.window_period_ns < std::max(2 * settings.window_ns, kShortestPeriodNs)) {
    throw Failure(
        "--every must be at least 1, and twice --window; to record all the time, use --mode trace");
  }
}

void check(const CLI::App& app, const Options& options) {
  const bool sees_addresses = options.mode == "addresses";
  if (options.mode != "auto" && options.mode != "trace" && options.mode != "stalls" &&
      options.mode != format::kModeWatch && !sees_addresses) {
    throw Failure("--mode takes auto, trace, stalls, addresses or watch, and got '" + options.mode +
                  "'");
  }
  if (app.count("--join") > 0 && options.join.empty()) throw Failure("--join needs a file name");
  if (!options.join.empty() && !sees_addresses) throw Failure("--join needs --mode addresses");
  if (!options.join.empty() && options.nvprof.given) {
    throw Failure("--join adds no times, which nvprof's tables need");
  }
  if (options.mode != "auto" && options.asks_for_metrics()) {
    throw Failure(std::string(options.metrics.empty() ? "--events" : "--metrics") +
                  " needs --mode auto");
  }
  const bool asks_for_replay = options.asks_for_metrics() || options.measuring.graphs_first ||
                               options.with_addresses || sees_addresses || options.mode == "stalls";
  if (!options.allow_replay && asks_for_replay) {
    throw Failure("all measuring is done on replays, which --no-replay forbids: leave it out");
  }
  if (options.mode == "trace" && options.measuring.graphs_first) {
    throw Failure("--measure-graphs needs a mode that measures, and --mode trace does not");
  }
  if (options.settings.times_whole_graphs && options.measuring.graphs_first) {
    throw Failure("--measure-graphs needs the nodes' times, which --whole-graphs leaves out");
  }
  if (!options.measure_now.empty() && !options.command.empty()) {
    throw Failure("--measure-now runs no program: it takes the trace of a job that is running");
  }
  if (!options.window_now.empty() && !options.command.empty()) {
    throw Failure("--now runs no program: it takes the trace of a job that is running");
  }
  if (app.count("--duration") > 0 && options.settings.duration_ns == 0) {
    throw Failure("--duration must be more than 0");
  }
  if (app.count("--output") > 0 && options.output.empty()) throw Failure("-o needs a file name");
  if (app.count("--keep-launch") > 0 && options.settings.kept_kernels.empty()) {
    throw Failure("--keep-launch needs a pattern; . matches every kernel");
  }
  if (options.command.empty() && !options.doctor && !options.list_metrics &&
      options.measure_now.empty() && options.window_now.empty()) {
    throw Failure("no program was given to run (see gprof-collect --help)");
  }
  try {
    const inject::KernelFilter filter(options.settings.kernels, options.settings.skip_kernels);
    inject::KernelFilter::only(options.settings.kept_kernels);
  } catch (const std::invalid_argument& error) {
    throw Failure(error.what());
  }
}

void choose_instruments(Options& options) {
  MeasureOptions& measuring = options.measuring;
  const bool all_addresses = options.with_addresses || options.mode == "addresses";
  measuring.counters = options.mode == "auto";
  measuring.source = measuring.counters || all_addresses;
  if (!measuring.counters)
    measuring.stalls = options.mode == "stalls" ? Extent::kAll : Extent::kNone;
  if (all_addresses) measuring.addresses = Extent::kAll;
  measuring.show_progress = !options.quiet;
}

}  // namespace

std::optional<Options> parse_options(int argc, char** argv) {
  Options options;
  options.settings.budget_ns = static_cast<std::uint64_t>(kDefaultBudgetSeconds * 1e9);
  CLI::App app("Runs a CUDA program, records its timeline, and finds why its kernels are slow.",
               "gprof-collect");
  app.get_formatter()->label("OPTIONS", "OPTIONS] [--] PROGRAM [ARGS...");
  app.get_formatter()->column_width(34);
  app.set_version_flag("--version", "gprof-collect " GPROF_VERSION);
  add_output_options(app, options);
  add_measuring_options(app, options);
  add_address_options(app, options);
  add_capture_options(app, options);
  add_watch_options(app, options);
  add_nvprof_options(app, options);
  add_machine_options(app, options);

  int first = count_own_arguments(app, argc, argv);
  try {
    app.parse(first, argv);
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw Failure(format::redact_text(error.what()) + " (see gprof-collect --help)");
  }
  if (first < argc && std::string_view(argv[first]) == "--") ++first;
  options.command.assign(argv + first, argv + argc);
  if (!options.join.empty() && app.count("--mode") == 0) options.mode = "addresses";
  follow_nvprof(app, options);
  check(app, options);
  plan_windows(app, options);
  options.choices = choices_in(app, options);

  inject::Settings& settings = options.settings;
  choose_instruments(options);
  if (app.count("--budget") == 0)
    options.measuring.reserve =
        std::chrono::nanoseconds(settings.budget_ns) + kTimeForFurtherPasses;
  if (settings.cupti.find('/') != std::string::npos) {
    settings.cupti = std::filesystem::absolute(settings.cupti);  // the program may change folder
  }
  return options;
}

}  // namespace gprof::launcher
