#include "analyzer/rules/finding.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/rules/kernel_language.h"
#include "analyzer/stats/host/place_wording.h"
#include "analyzer/text/kernel_names.h"
#include "analyzer/text/library_kernels.h"
#include "analyzer/text/safe_text.h"

namespace gprof::analyzer {

Time rounded_time(double nanoseconds) {
  return static_cast<Time>(std::min(nanoseconds + 0.5, 9e18));
}

std::string label_of(const Trace& trace, const Finding& finding) {
  if (finding.kernel != kNone) return trace.kernels[finding.kernel].label;
  return finding.process != kNone ? trace.processes[finding.process].label : "whole run";
}

std::string place_of(const Trace& trace, const Finding& finding, bool whole_path) {
  const Location& location = finding.location;
  if (location.source != kNone) {
    std::string_view path = trace.sources[location.source].path;
    if (!whole_path) path.remove_prefix(path.rfind('/') + 1);
    return fmt::format("{}:{}", safe_text(path), location.line);
  }
  if (finding.host) {
    const std::string operation =
        finding.operation.empty() ? "" : " (" + safe_text(finding.operation) + ")";
    return place_in_words(*finding.host, whole_path) + operation;
  }
  if (finding.scope != Scope::kLine) return {};
  std::string place = fmt::format("offset {:#x}", location.offset);
  const std::string& function = trace.texts[location.function];
  if (!function.empty() && function != trace.kernels[finding.kernel].mangled_name) {
    place += " in " + short_labels({demangle(function)}).front();
  }
  return place;
}

std::optional<std::string> quote_of(const Trace& trace, const Finding& finding) {
  if (finding.location.source != kNone)
    return quote_of(trace.sources[finding.location.source], finding.location.line);
  return finding.host ? quote_of(trace, *finding.host) : std::nullopt;
}

std::string lone_quote_of(const Trace& trace, const Finding& finding) {
  const std::optional<std::string> quote = quote_of(trace, finding);
  if (!quote) return {};
  if (finding.location.source == kNone) return *quote;
  const std::string problem = source_problem_of(trace, finding);
  return problem.empty() ? *quote : fmt::format("{}  ({})", *quote, problem);
}

bool can_get_lines(const Trace& trace, const Finding& finding) {
  return finding.scope == Scope::kLine && finding.location.source == kNone &&
         !is_library_kernel(trace.kernels[finding.kernel]);
}

std::string source_problem_of(const Trace& trace, const Finding& finding) {
  if (finding.location.source == kNone) {
    if (finding.scope != Scope::kLine) return {};
    if (!can_get_lines(trace, finding))
      return finding.host ? "" : "the library has no line information";
    return fmt::format("no line information: {} to see the source line",
                       way_to_get_lines(trace, finding));
  }
  const Source& source = trace.sources[finding.location.source];
  if (!source.problem.empty()) return safe_text(source.problem);
  return source.line(finding.location.line) ? "" : "the stored file has no such line";
}

}  // namespace gprof::analyzer
