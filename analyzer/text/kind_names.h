// The names of a trace's kinds of things. A value from a newer writer is "unknown".
#pragma once

#include <string_view>

#include "collector/format/records.h"

namespace gprof::analyzer {

std::string_view name_of(format::CopyKind kind);
std::string_view name_of(format::MemoryKind kind);
std::string_view name_of(format::SyncKind kind);
std::string_view name_of(format::UnifiedMemoryKind kind);
std::string_view name_of(format::OverheadKind kind);

// Whether the amount of such an event is in bytes.
bool is_migration(format::UnifiedMemoryKind kind);

}  // namespace gprof::analyzer
