#include <fmt/format.h>
#include <malloc.h>

#include <CLI/CLI.hpp>
#include <climits>
#include <csignal>
#include <new>

#include "analyzer/cli/commands.h"
#include "analyzer/compare/checks.h"

namespace {

namespace cli = gprof::analyzer::cli;

constexpr int kRegression = 1;
constexpr int kBadUsageOrInput = 2;

void add_stretch_options(CLI::App& command, cli::StretchArguments& stretch) {
  command.add_option("--from", stretch.from, "Leave out what began earlier, from the run's start")
      ->type_name("SECONDS");
  command.add_option("--to", stretch.to, "Leave out what began later")->type_name("SECONDS");
}

CLI::App* add_comparing_command(CLI::App& app, const char* name, const char* description,
                                cli::CompareArguments& arguments) {
  CLI::App* command = app.add_subcommand(name, description);
  command->add_option("BEFORE", arguments.before, "The trace to compare with")->required();
  command->add_option("AFTER", arguments.after,
                      "The trace to judge; with --pair, BEFORE by default");
  command
      ->add_option("--pair", arguments.pairs,
                   "Compare two kernels of different names; may be repeated")
      ->type_name("OLD=NEW")
      ->allow_extra_args(false);
  CLI::Option* json = command->add_flag("--json", arguments.json, "Write JSON");
  command->add_flag("--markdown", arguments.markdown, "Write Markdown")->excludes(json);
  command->add_flag("--html", arguments.html, "Write one HTML file, with pictures")
      ->excludes("--json", "--markdown");
  add_stretch_options(*command, arguments.stretch);
  command->add_option("--accept", arguments.accept, "A list of accepted findings and changes")
      ->type_name("FILE");
  command
      ->add_option("--findings", arguments.findings,
                   "Which gained warnings are regressions; by default, those in kernels")
      ->check(CLI::IsMember({"kernels", "all", "off"}));
  for (const auto* figure : gprof::analyzer::compare::kFigures) {
    const auto keep = [&arguments, figure](const std::string& limit) {
      arguments.limits[figure->id] = limit;
    };
    command
        ->add_option_function<std::string>("--max-" + std::string(figure->id), keep,
                                           std::string(figure->words))
        ->type_name("LIMIT")
        ->default_str(std::string(figure->default_limit))
        ->group("How much each figure may grow (5%, an amount such as 8 or 20us, or off)");
  }
  return command;
}

CLI::App* add_export_command(CLI::App& app, cli::ExportArguments& arguments) {
  gprof::analyzer::ExportOptions& options = arguments.options;
  CLI::App* command = app.add_subcommand("export", "Write the trace in another format");
  command->add_option("TRACE", arguments.trace, "The trace to read")->required();
  command->add_option("--format", arguments.format, "One of those below")
      ->type_name("FORMAT")
      ->required();
  command
      ->add_option("-o,--output", options.path,
                   "The file to write, instead of stdout; with %d or %p in its name, one for each "
                   "context or process")
      ->type_name("FILE");
  add_stretch_options(*command, arguments.stretch);
  command->add_flag("--append", options.append, "Add to the file, and don't replace it");
  command->add_flag("-q,--quiet", arguments.quiet, "Don't say what is estimated or left out");
  command
      ->add_option("--context", options.context,
                   "legacy-*: the context, from 1; by default, the one with most work")
      ->check(CLI::Range(1, INT_MAX).description(""));
  command->add_option("--config", options.config, "legacy-*: a config file of the old profiler")
      ->type_name("FILE");
  command
      ->add_option("--columns", options.columns,
                   "legacy-*: options and counters to add; also nvvp, or own for an old log's. "
                   "nvprof-metrics, nvprof-events: the only ones to list")
      ->type_name("NAME,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  command->add_option("-u,--time-unit", options.time_unit, "nvprof-*: s, ms, us, ns or col")
      ->type_name("UNIT");
  command->add_flag("--text", options.text, "nvprof-*: its text form, and not CSV");
  command->add_flag("--mangled", options.mangled, "nvprof-*: leave kernels' names mangled");
  command
      ->add_option("--devices", options.devices, "nvprof-metrics, nvprof-events: only these GPUs")
      ->type_name("N,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  command
      ->add_option(
          "--table", options.table,
          "csv: launches, kernels or findings. nvprof-summary: gpu or api. folded: gpu or idle")
      ->type_name("TABLE");
  std::string formats = "Formats:";
  for (const auto& format : gprof::analyzer::export_formats()) {
    formats += fmt::format("\n  {:28}{}", format.name, format.description);
  }
  command->footer(formats);
  return command;
}

int run(int argc, char** argv) {
  CLI::App app(
      "Reports on a trace from gprof-collect, exports it, and compares two. It also reads old "
      "profiler logs and nvprof's CSV.",
      "gprof-analyze");
  app.set_version_flag("--version", "gprof-analyze " GPROF_VERSION);
  app.require_subcommand(0, 1);

  cli::ReportArguments report;
  CLI::App* report_command =
      app.add_subcommand("report", "Show where the time went, each kernel, and the findings");
  report_command->add_option("TRACE", report.trace, "The trace to read")->required();
  CLI::Option* json = report_command->add_flag("--json", report.json, "Write JSON");
  CLI::Option* summary = report_command->add_flag("--summary", report.summary,
                                                  "Show only one screen; with --json, a few KB");
  report_command
      ->add_option("--instructions", report.instructions,
                   "List the kernels whose name matches, instruction by instruction")
      ->type_name("REGEX")
      ->excludes(json, summary);
  report_command
      ->add_option("--kernel", report.kernel,
                   "Show the kernels whose name matches in depth, and their findings")
      ->type_name("REGEX")
      ->excludes("--instructions");
  report_command->add_flag("--markdown", report.markdown, "With --kernel, write Markdown")
      ->needs("--kernel")
      ->excludes(json, summary);
  report_command
      ->add_flag("--html", report.html, "Write one HTML file, with pictures and a timeline")
      ->excludes("--json", "--summary", "--instructions", "--markdown");
  report_command
      ->add_option("--top", report.top, "With --json, a summary with so many rows in each list")
      ->type_name("N")
      ->check(CLI::Range(1, INT_MAX).description(""))
      ->needs(json);
  report_command
      ->add_option("--line", report.line,
                   "With --json, a summary of one line of a kernel or the host")
      ->type_name("FILE:LINE")
      ->needs(json);
  add_stretch_options(*report_command, report.stretch);

  cli::ExportArguments exporting;
  CLI::App* export_command = add_export_command(app, exporting);

  cli::CompareArguments comparing;
  CLI::App* diff_command =
      add_comparing_command(app, "diff", "Set two runs side by side", comparing);
  CLI::App* check_command =
      add_comparing_command(app, "check", "Exit with 1 if the later run regressed", comparing);
  check_command->add_flag("--strict", comparing.strict,
                          "Exit with 2 if something could not be compared");

  std::string output = "report";
  CLI::App* schema_command = app.add_subcommand("schema", "Write the JSON Schema of an output");
  schema_command->add_option("OUTPUT", output, "report, which is the default, summary or diff")
      ->check(CLI::IsMember({"report", "summary", "diff"}).description(""));

  // Only gprof-collect calls this, so it is in no group of the help.
  std::vector<std::filesystem::path> parts;
  CLI::App* window_command = app.add_subcommand("summarize-window")->group("");
  window_command->add_option("PARTS", parts)->required()->allow_extra_args();

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    cli::finish_stdout();
    return 0;
  }
  if (report_command->parsed()) {
    cli::run_report(report);
  } else if (export_command->parsed()) {
    cli::run_export(exporting);
  } else if (diff_command->parsed()) {
    cli::run_diff(comparing);
  } else if (check_command->parsed()) {
    if (!cli::passes_check(comparing)) return kRegression;
  } else if (schema_command->parsed()) {
    cli::run_schema(output);
  } else if (window_command->parsed()) {
    cli::run_window_summary(parts);
  } else {
    throw CLI::RequiredError("A command (report, export, diff, check or schema)");
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  // A file size limit should fail the write, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  // Else the memory for each chunk and rank is mapped anew, and page faults take much of the time.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  try {
    return run(argc, argv);
  } catch (const CLI::ParseError& error) {
    cli::tell(std::string(error.what()) + " (see gprof-analyze --help)");
  } catch (const std::bad_alloc&) {
    cli::tell("there is not enough memory to read this trace");
  } catch (const std::exception& error) {
    cli::tell(error.what());
  }
  return kBadUsageOrInput;
}
