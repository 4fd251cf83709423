#include "analyzer/load/records/call_tree.h"

namespace gprof::analyzer {

Index CallTree::function(format::FrameKind kind, format::StringId name, format::StringId file,
                         std::uint32_t line) {
  const Index position = functions_[pair_key(names_[pair_key(name, file)], line)];
  kinds_.resize(functions_.keys().size(), kind);
  return position;
}

std::uint32_t CallTree::frame(std::uint32_t caller, Index function) {
  const auto [entry, is_new] = frames_.try_emplace(pair_key(caller, function), frames_.size() + 1);
  if (is_new) {
    const std::uint64_t place = functions_.keys()[function];
    const std::uint64_t name = names_.keys()[first_of(place)];
    records_.add(format::FrameRecord{.id = entry->second,
                                     .caller = caller,
                                     .function = first_of(name),
                                     .file = second_of(name),
                                     .line = second_of(place),
                                     .kind = kinds_[function]});
  }
  return entry->second;
}

}  // namespace gprof::analyzer
