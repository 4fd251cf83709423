// PyTorch's operators whose whole purpose is a copy. Any other copies only as a means.
#pragma once

#include <cstdint>
#include <string_view>

namespace gprof::analyzer {

enum class CopyOperator : std::uint8_t { kOther, kCopy, kCast, kRepeat, kJoin };

inline CopyOperator copy_operator(std::string_view name) {
  if (!name.starts_with("aten::")) return CopyOperator::kOther;
  name.remove_prefix(name.find(':') + 2);
  if (name == "contiguous" || name == "clone" || name == "copy_" || name == "reshape" ||
      name == "flatten")
    return CopyOperator::kCopy;
  if (name == "to" || name == "_to_copy" || name == "type_as") return CopyOperator::kCast;
  if (name.starts_with("repeat") || name == "tile") return CopyOperator::kRepeat;
  return name == "cat" || name == "stack" || name == "concat" ? CopyOperator::kJoin
                                                              : CopyOperator::kOther;
}

}  // namespace gprof::analyzer
