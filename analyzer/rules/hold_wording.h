// The words and lines that the rules about a Hold share.
#pragma once

#include <string>

#include "analyzer/rules/run_facts.h"

namespace gprof::analyzer {

// With all but its title and its message. `severity` is the one that its cost would give it.
Finding finding_at(const RunFacts& run, const Hold& hold, Severity severity);

// What the GPU waits for: "the data loader".
std::string awaited_in_words(const Hold& hold);

}  // namespace gprof::analyzer
