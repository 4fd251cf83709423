// What starved-by-host and slow-step both say of a piece of host code.
#pragma once

#include <string>

#include "analyzer/rules/run_facts.h"

namespace gprof::analyzer {

// Its lines, its stake and an example. The message is a sentence on whom it waited for, or empty.
Finding finding_at(const RunFacts& run, const Hold& hold);

// "the data loader", "garbage collection": what the GPU waits for.
std::string awaited_in_words(const Hold& hold);

std::string advice_on(const RunFacts& run, const Hold& hold);

}  // namespace gprof::analyzer
