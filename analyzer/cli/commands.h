// What gprof-analyze does once its arguments are parsed. Failures are exceptions.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "analyzer/export/export.h"

namespace gprof::analyzer::cli {

// In seconds from the run's start.
struct StretchArguments {
  std::optional<double> from;
  std::optional<double> to;
};

struct ReportArguments {
  std::string trace;
  StretchArguments stretch;
  bool json = false;
  bool html = false;
  bool summary = false;
  bool markdown = false;
  std::optional<std::string> instructions;  // these two are regular expressions for kernels
  std::optional<std::string> kernel;
  std::optional<std::size_t> top;  // these two cut the JSON down, as `summary` does
  std::optional<std::string> line;
};

struct ExportArguments {
  std::string trace;
  StretchArguments stretch;
  std::string format;
  ExportOptions options;
  bool quiet = false;
};

struct CompareArguments {
  std::string before;
  std::optional<std::string> after;  // without it, kernels of one run are compared
  std::vector<std::string> pairs;
  StretchArguments stretch;
  bool json = false;
  bool markdown = false;
  bool html = false;
  std::map<std::string_view, std::string> limits;  // by the figure's id
  std::string findings = "kernels";
  std::optional<std::string> accept;
  bool strict = false;
};

void run_report(const ReportArguments& arguments);
void run_export(const ExportArguments& arguments);
void run_diff(const CompareArguments& arguments);
// `output` is report, summary or diff.
void run_schema(std::string_view output);
void run_window_summary(const std::vector<std::filesystem::path>& parts);
[[nodiscard]] bool passes_check(const CompareArguments& arguments);

// One line on stderr, as safe text.
void tell(std::string_view message);

// Throws if anything written to stdout was lost.
void finish_stdout();

}  // namespace gprof::analyzer::cli
