#include "tests/fuzz/every_output.h"

#include <cstring>
#include <sstream>
#include <stdexcept>
#include <string>

#include "analyzer/compare/compare.h"
#include "analyzer/compare/write_comparison.h"
#include "analyzer/export/export.h"
#include "analyzer/html/html.h"
#include "analyzer/job/job.h"
#include "analyzer/report/report.h"

namespace gprof::testing {
namespace {

// C0 but for tabs and line ends, DEL, and C1 as UTF-8. The C library searches, since it is not
// instrumented and so is far quicker than a loop here.
std::size_t find_control(const std::string& text) {
  const std::size_t stop = std::strcspn(text.c_str(),
                                        "\1\2\3\4\5\6\7\10\13\14\16\17\20\21\22\23\24\25\26\27"
                                        "\30\31\32\33\34\35\36\37\177");
  if (stop < text.size()) return stop;
  for (std::size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1)) {
    if (text[at + 1] != '\n') return at;
  }
  for (std::size_t at = text.find('\xc2'); at != std::string::npos;
       at = text.find('\xc2', at + 1)) {
    if ((static_cast<unsigned char>(text[at + 1]) & 0xe0) == 0x80) return at;
  }
  return std::string::npos;
}

void require_harmless(std::string_view output, std::ostringstream& out) {
  constexpr std::size_t kShown = 80;
  const std::string text = out.str();
  out.str("");
  const std::size_t at = find_control(text);
  if (at == std::string::npos) return;
  const std::size_t from = at < kShown ? 0 : at - kShown;
  throw std::logic_error(std::string(output) +
                         " has a control character after: " + text.substr(from, at - from));
}

}  // namespace

void write_every_output(const std::filesystem::path& path) {
  const analyzer::Job job = analyzer::load_whole_job(path);
  const analyzer::Trace& trace = job.trace;
  const analyzer::Analysis& analysis = job.analysis;
  std::ostringstream out;
  write_summary(trace, analysis, "TRACE", out);
  require_harmless("the summary", out);
  write_text_report(trace, analysis, "TRACE", out);
  require_harmless("the report", out);
  write_json_report(trace, analysis, out);
  require_harmless("the JSON report", out);
  for (const analyzer::KernelStats& kernel : analysis.kernels) {
    write_instructions(trace, analysis, kernel, out);
  }
  require_harmless("the listing", out);
  analyzer::html::write_report(job, "TRACE", out);
  require_harmless("the page", out);

  const auto run = analyzer::compare::take_snapshot("TRACE", job);
  const auto comparison = compare_runs(run, run);
  write_diff(comparison, analyzer::compare::Form::kText, out);
  write_check(comparison, analyzer::compare::Form::kMarkdown, out);
  write_json_comparison(comparison, out);
  require_harmless("the comparison", out);

  for (const analyzer::ExportFormat& format : analyzer::export_formats()) {
    for (const bool text : {false, true}) {
      if (text && format.own_options.find("--text") == std::string_view::npos) continue;
      try {
        export_trace(trace, analysis, format, {.text = text}, out);
      } catch (const analyzer::ExportError&) {
        out << "refused";  // not every format suits every file
      }
      require_harmless(format.name, out);
    }
  }
}

}  // namespace gprof::testing
