#include <CLI/CLI.hpp>
#include <climits>
#include <csignal>
#include <new>

#include "analyzer/cli/commands.h"

namespace {

namespace cli = gprof::analyzer::cli;

constexpr int kBadUsageOrInput = 2;

void run(int argc, char** argv) {
  CLI::App app("Reports on a trace from gprof-collect, and exports it.", "gprof-analyze");
  app.set_version_flag("--version", "gprof-analyze " GPROF_VERSION);
  app.require_subcommand(0, 1);

  cli::ReportArguments report;
  CLI::App* report_command =
      app.add_subcommand("report", "Show where the time went, each kernel, and the findings");
  report_command->add_option("TRACE", report.trace, "The trace to read")->required();
  CLI::Option* json = report_command->add_flag("--json", report.json, "Write JSON");
  report_command->add_flag("--summary", report.summary, "Show only one screen")->excludes(json);

  cli::ExportArguments exporting;
  CLI::App* export_command = app.add_subcommand("export", "Write the trace in another format");
  export_command->add_option("TRACE", exporting.trace, "The trace to read")->required();
  export_command->add_option("--format", exporting.format, "One of: " + cli::format_names())
      ->required();
  export_command->add_option("-o,--output", exporting.options.path,
                             "The file to write, instead of stdout; with %d in its name, one file "
                             "for each context");
  export_command
      ->add_option("--context", exporting.options.context,
                   "The context to write, from 1; by default, the one with most work")
      ->check(CLI::Range(1, INT_MAX).description(""));

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    cli::finish_stdout();
    return;
  }
  if (report_command->parsed()) {
    cli::run_report(report);
  } else if (export_command->parsed()) {
    cli::run_export(exporting);
  } else {
    throw CLI::RequiredError("A command, report or export,");
  }
}

}  // namespace

int main(int argc, char** argv) {
  // A file size limit should fail the write, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    run(argc, argv);
    return 0;
  } catch (const CLI::ParseError& error) {
    cli::tell(std::string(error.what()) + " (see gprof-analyze --help)");
  } catch (const std::bad_alloc&) {
    cli::tell("there is not enough memory to read this trace");
  } catch (const std::exception& error) {
    cli::tell(error.what());
  }
  return kBadUsageOrInput;
}
