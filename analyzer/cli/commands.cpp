#include "analyzer/cli/commands.h"

#include <fmt/format.h>

#include <cerrno>
#include <iostream>
#include <system_error>

#include "analyzer/model/loader.h"
#include "analyzer/report/report.h"
#include "analyzer/text/safe_text.h"

namespace gprof::analyzer::cli {

void run_report(const ReportArguments& arguments) {
  const Trace trace = load_trace(arguments.trace);
  const Analysis analysis = analyze(trace);
  if (arguments.json) {
    write_json_report(trace, analysis, std::cout);
  } else if (arguments.summary) {
    write_summary(trace, analysis, arguments.trace, std::cout);
  } else {
    write_text_report(trace, analysis, std::cout);
  }
  finish_stdout();
}

void run_export(const ExportArguments& arguments) {
  const ExportFormat* format = find_export_format(arguments.format);
  if (format == nullptr) {
    throw ExportError(
        fmt::format("there is no format '{}'; choose from: {}", arguments.format, format_names()));
  }
  const Trace trace = load_trace(arguments.trace);
  const Caveats caveats =
      export_trace(trace, analyze(trace), *format, arguments.options, std::cout);
  finish_stdout();
  for (const std::string& caveat : caveats) tell(caveat);
}

std::string format_names() {
  std::string names;
  for (const ExportFormat& format : export_formats()) {
    names += fmt::format("{}{}", names.empty() ? "" : ", ", format.name);
  }
  return names;
}

void tell(std::string_view message) {
  std::cerr << fmt::format("gprof-analyze: {}\n", safe_text(message));
}

void finish_stdout() {
  if (!std::cout.flush()) {
    throw std::system_error(errno != 0 ? errno : EIO, std::generic_category(),
                            "cannot write the output");
  }
}

}  // namespace gprof::analyzer::cli
