#include "analyzer/cli/commands.h"

#include <fmt/format.h>
#include <regex.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <iostream>
#include <stdexcept>
#include <system_error>
#include <utility>
#include <vector>

#include "analyzer/compare/compare.h"
#include "analyzer/compare/write_comparison.h"
#include "analyzer/html/html.h"
#include "analyzer/job/job.h"
#include "analyzer/job/window_summary.h"
#include "analyzer/present/tables/tables.h"
#include "analyzer/report/json_summary.h"
#include "analyzer/report/layout.h"
#include "analyzer/report/report.h"
#include "analyzer/text/safe_text.h"
#include "collector/format/metadata_json.h"

namespace gprof::analyzer::cli {
namespace {

Job open_job(const std::string& path, const StretchArguments& stretch) {
  if (!stretch.from && !stretch.to) return analyze_job(path);
  const auto moment = [](double seconds, const char* option) {
    constexpr double kBeyondAnyRun = 1e9;
    if (!(seconds >= 0))
      throw std::invalid_argument(fmt::format("{} takes seconds, from 0 up", option));
    return static_cast<Time>(std::llround(std::min(seconds, kBeyondAnyRun) * 1e9));
  };
  const Span span{moment(stretch.from.value_or(0), "--from"),
                  moment(stretch.to.value_or(INFINITY), "--to")};
  if (stretch.to && span.end <= span.start)
    throw std::invalid_argument("--to must be later than --from");
  return analyze_job(path, {}, span);
}

// POSIX's matcher, since std::regex recurses for each letter of a name.
class KernelPattern {
 public:
  explicit KernelPattern(std::string pattern) : pattern_(std::move(pattern)) {
    if (regcomp(&compiled_, pattern_.c_str(), REG_EXTENDED | REG_NOSUB) != 0)
      throw std::invalid_argument(fmt::format("'{}' is not a valid regular expression", pattern_));
  }
  KernelPattern(const KernelPattern&) = delete;
  KernelPattern& operator=(const KernelPattern&) = delete;
  ~KernelPattern() { regfree(&compiled_); }

  // The run's own figures, and the kernels' shares of them, stay as they are.
  void keep_matching(const Trace& trace, Analysis& analysis) const {
    std::vector<bool> is_kept;
    is_kept.reserve(trace.kernels.size());
    for (const Kernel& kernel : trace.kernels)
      is_kept.push_back(matches(kernel.label) || matches(kernel.name));
    std::erase_if(analysis.kernels, [&](const KernelStats& one) { return !is_kept[one.kernel]; });
    if (analysis.kernels.empty())
      throw std::invalid_argument(fmt::format("no kernel matches '{}'", pattern_));
    std::erase_if(analysis.findings,
                  [&](const Finding& one) { return one.kernel == kNone || !is_kept[one.kernel]; });
    std::erase_if(analysis.not_measured,
                  [&](const NotMeasured& one) { return !is_kept[trace.shapes[one.shape].kernel]; });
  }

 private:
  [[nodiscard]] bool matches(const std::string& name) const {
    return regexec(&compiled_, name.c_str(), 0, nullptr, 0) == 0;
  }

  std::string pattern_;
  regex_t compiled_{};
};

compare::Limits limits_of(const CompareArguments& arguments) {
  compare::Limits limits;
  for (const compare::Figure* figure : compare::kFigures) {
    const auto given = arguments.limits.find(figure->id);
    if (given != arguments.limits.end()) limits.set(*figure, given->second);
  }
  if (arguments.findings == "off") limits.findings = compare::GatedFindings::kOff;
  if (arguments.findings == "all") limits.findings = compare::GatedFindings::kAll;
  return limits;
}

compare::Renames renames_of(const CompareArguments& arguments, bool finds_obvious) {
  if (!arguments.after && arguments.pairs.empty())
    throw compare::CompareError("AFTER is required, unless --pair names two kernels of one trace");
  compare::Renames renames{
      .finds_obvious = finds_obvious,
      .in_one_run =
          !arguments.after || (*arguments.after == arguments.before && !arguments.pairs.empty())};
  for (const std::string& pair : arguments.pairs)
    renames.named.push_back(compare::parse_rename(pair));
  return renames;
}

// Members are made in this order so that a mistyped option is refused before any trace is read.
struct ComparedRuns {
  ComparedRuns(const CompareArguments& arguments, bool finds_renames)
      : form(arguments.json       ? compare::Form::kJson
             : arguments.markdown ? compare::Form::kMarkdown
                                  : compare::Form::kText),
        limits(limits_of(arguments)),
        accepted(arguments.accept ? compare::read_accepted(*arguments.accept)
                                  : std::vector<compare::AcceptedEntry>()),
        renames(renames_of(arguments, finds_renames)),
        before(load(arguments.before, arguments)),
        after(arguments.after ? load(*arguments.after, arguments) : before),
        comparison(compare::compare_runs(before, after, limits, accepted, renames)) {}

  compare::Snapshot load(const std::string& path, const CompareArguments& arguments) {
    Job job = open_job(path, arguments.stretch);
    compare::Snapshot snapshot = compare::take_snapshot(path, job);
    if (arguments.html) jobs.push_back(std::move(job));
    return snapshot;
  }

  void write_page(const compare::ComparisonWords& words) const {
    html::write_comparison(comparison, words, jobs.front(), jobs.back(), std::cout);
  }

  std::vector<Job> jobs;  // kept only for a page, which shows their stacks
  compare::Form form;
  compare::Limits limits;
  std::vector<compare::AcceptedEntry> accepted;
  compare::Renames renames;
  compare::Snapshot before;
  compare::Snapshot after;
  compare::Comparison comparison;
};

}  // namespace

void run_report(const ReportArguments& arguments) {
  std::optional<KernelPattern> pattern;
  if (const auto& given = arguments.instructions ? arguments.instructions : arguments.kernel)
    pattern.emplace(*given);
  SummaryFocus focus{.has_chosen_kernels = pattern.has_value()};
  if (arguments.top) focus.most = *arguments.top;
  if (arguments.line) focus.line = ChosenLine::parse(*arguments.line);
  Job job = open_job(arguments.trace, arguments.stretch);
  if (pattern) pattern->keep_matching(job.trace, job.analysis);
  const Trace& trace = job.trace;
  const Analysis& analysis = job.analysis;
  if (arguments.instructions) {
    for (const KernelStats& kernel : analysis.kernels) {
      if (&kernel != analysis.kernels.data()) std::cout << '\n';
      write_instructions(trace, analysis, kernel, std::cout);
    }
  } else if (arguments.html) {
    (arguments.kernel ? html::write_kernel_report : html::write_report)(job, arguments.trace,
                                                                        std::cout);
  } else if (arguments.json && (arguments.summary || arguments.top || arguments.line)) {
    write_json_summary(trace, std::move(job.analysis), focus, std::cout);
  } else if (arguments.json) {
    write_json_report(trace, analysis, std::cout);
  } else if (arguments.summary) {
    write_summary(trace, analysis, arguments.trace, std::cout);
  } else if (arguments.kernel) {
    (arguments.markdown ? write_markdown : write_text)(kernel_report(trace, analysis), std::cout);
  } else {
    write_text_report(trace, analysis, arguments.trace, std::cout);
  }
  finish_stdout();
}

void run_export(const ExportArguments& arguments) {
  const ExportFormat& format = export_format(arguments.format);
  Job job = open_job(arguments.trace, arguments.stretch);
  load_every_process(job);
  const Caveats caveats =
      export_trace(job.trace, job.analysis, format, arguments.options, std::cout);
  finish_stdout();
  if (arguments.quiet) return;
  for (const std::string& caveat : caveats) tell(caveat);
}

void run_diff(const CompareArguments& arguments) {
  const ComparedRuns runs(arguments, /*finds_renames=*/true);
  if (arguments.html) {
    runs.write_page(compare::diff_words(runs.comparison));
  } else {
    compare::write_diff(runs.comparison, runs.form, std::cout);
  }
  finish_stdout();
}

void run_window_summary(const std::vector<std::filesystem::path>& parts) {
  std::cout << format::to_json_text(summarize_window(parts));
  finish_stdout();
}

void run_schema(std::string_view output) {
  if (output == "diff") {
    write_json_schema("gprof-analyze diff --json, and check --json",
                      compare::comparison_record({}).columns(), std::cout);
  } else if (output == "summary") {
    write_json_schema("gprof-analyze report --json, with --summary, --top or --line",
                      json_summary_columns(), std::cout);
  } else {
    write_json_schema("gprof-analyze report --json", report_record({}, {}).columns(), std::cout);
  }
  finish_stdout();
}

bool passes_check(const CompareArguments& arguments) {
  // A guess would hold a new kernel to the limits of one that it may have nothing to do with.
  const ComparedRuns runs(arguments, /*finds_renames=*/false);
  compare::require_whole_runs(runs.before, runs.after);
  if (arguments.html) {
    runs.write_page(compare::check_words(runs.comparison));
  } else {
    compare::write_check(runs.comparison, runs.form, std::cout);
  }
  finish_stdout();
  if (!compare::passes(runs.comparison)) return false;
  if (arguments.strict && !runs.comparison.gaps.empty()) {
    throw compare::CompareError("not everything could be compared, which --strict requires");
  }
  return true;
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
