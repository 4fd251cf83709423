#include "collector/cubin/local_memory.h"

#include <algorithm>

#include "collector/cubin/elf_image.h"

namespace gprof::cubin {
namespace {

// An entry of .nv.info. One of the sized format is followed by `size` bytes.
struct Attribute {
  static constexpr std::uint8_t kSized = 4;
  static constexpr std::uint8_t kFrameSize = 0x11;  // these two: a symbol's index, then bytes
  static constexpr std::uint8_t kStackSize = 0x12;  // with the functions that it calls

  std::uint8_t format;
  std::uint8_t kind;
  std::uint16_t size;
};

constexpr std::uint32_t kRecursive = UINT32_MAX;

}  // namespace

std::map<std::string_view, std::uint32_t> local_bytes_of_functions(std::string_view cubin) {
  std::map<std::string_view, std::uint32_t> functions;
  try {
    const ElfImage elf(cubin);
    for (std::string_view rest = elf.find(".nv.info").value_or(""); !rest.empty();) {
      const auto attribute = element<Attribute>(rest, 0);
      rest = rest.substr(sizeof attribute);
      if (attribute.format != Attribute::kSized) continue;
      if (attribute.kind == Attribute::kFrameSize || attribute.kind == Attribute::kStackSize) {
        std::uint32_t& bytes = functions[elf.name_of(elf.symbol(element<std::uint32_t>(rest, 0)))];
        const auto size = element<std::uint32_t>(rest, 1);
        if (size != kRecursive) bytes = std::max(bytes, size);
      }
      rest = rest.substr(attribute.size);
    }
  } catch (const std::out_of_range&) {
    // What was read before still holds.
  }
  return functions;
}

}  // namespace gprof::cubin
