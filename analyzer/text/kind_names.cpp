#include "analyzer/text/kind_names.h"

#include <initializer_list>

namespace gprof::analyzer {
namespace {

// `names` begins at the value 1.
template <class Kind>
std::string_view pick(Kind kind, std::initializer_list<const char*> names) {
  const auto value = static_cast<std::size_t>(kind);
  return value >= 1 && value <= names.size() ? names.begin()[value - 1] : "unknown";
}

}  // namespace

std::string_view name_of(format::CopyKind kind) {
  return pick(kind,
              {"HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD", "DtoA", "DtoD", "HtoH", "PtoP"});
}

std::string_view name_of(format::MemoryKind kind) {
  return pick(kind, {"pageable", "pinned", "device", "array", "managed", "static device",
                     "static managed"});
}

std::string_view name_of(format::SyncKind kind) {
  return pick(kind, {"event", "stream-waits-for-event", "stream", "context"});
}

std::string_view name_of(format::UnifiedMemoryKind kind) {
  return pick(kind,
              {"migration-HtoD", "migration-DtoH", "migration-DtoD", "cpu-fault", "gpu-fault"});
}

std::string_view name_of(format::OverheadKind kind) {
  return pick(kind, {"measuring", "tracing", "module-load", "lazy-kernel-load", "jit-compile"});
}

bool is_migration(format::UnifiedMemoryKind kind) {
  using format::UnifiedMemoryKind;
  return kind >= UnifiedMemoryKind::kMigrationHtoD && kind <= UnifiedMemoryKind::kMigrationDtoD;
}

}  // namespace gprof::analyzer
