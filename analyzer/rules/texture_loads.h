// The part of uncoalesced-global that is about textures, whose sectors only a counter has.
#pragma once

#include <optional>

#include "analyzer/rules/rules.h"

namespace gprof::analyzer {

std::optional<Finding> find_uncoalesced_texture(const MeasuredKernel& kernel);

}  // namespace gprof::analyzer
