#include "analyzer/model/operator_ranges.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <string>
#include <string_view>

namespace gprof::analyzer {
namespace {

// Empty if it is no such text.
std::string_view operator_in(std::string_view text) {
  std::size_t end = std::string_view::npos;
  for (const std::string_view detail : {", seq = ", ", op_id = ", ", sizes = ["})
    end = std::min(end, text.find(detail));
  return end == std::string_view::npos ? "" : text.substr(0, end);
}

// With the position of each in Trace::texts, or kNone.
std::map<std::string, Index, std::less<>> operators_of(const Trace& trace) {
  std::map<std::string, Index, std::less<>> operators;
  if (trace.ranges.empty()) return operators;
  for (const std::string& text : trace.texts) {
    const std::string_view name = operator_in(text);
    if (!name.empty() && !operators.contains(name)) operators.emplace(name, kNone);
  }
  for (Index text = 0; text < trace.texts.size(); ++text) {
    if (const auto known = operators.find(trace.texts[text]); known != operators.end())
      known->second = text;
  }
  return operators;
}

}  // namespace

void add_operator_names(Trace& trace) {
  for (const auto& [name, text] : operators_of(trace)) {
    if (text == kNone) trace.texts.push_back(name);
  }
}

std::vector<Index> names_for_totals(const Trace& trace) {
  std::vector<Index> names(trace.texts.size());
  std::iota(names.begin(), names.end(), 0);
  const auto operators = operators_of(trace);
  for (Index& name : names) {
    const auto known = operators.find(operator_in(trace.texts[name]));
    if (known != operators.end() && known->second != kNone) name = known->second;
  }
  return names;
}

}  // namespace gprof::analyzer
