// The words for ranges and for the causes of idle time, which rules use too. All are safe text.
#pragma once

#include <optional>
#include <string>

#include "analyzer/stats/host/idle_gaps.h"

namespace gprof::analyzer {

// "domain: text", from positions in Trace::texts.
std::string range_name(const Trace& trace, Index domain, Index text);
std::string short_name(const Trace& trace, RangeName range);

std::string cause_in_words(IdleCause cause);
// It names the range, where that is the cause.
std::string cause_in_words(const Trace& trace, IdleCause cause, std::optional<RangeName> range);

}  // namespace gprof::analyzer
