#include "collector/cubin/instruction_traits.h"

#include <array>
#include <bit>
#include <stdexcept>

#include "collector/cubin/elf_image.h"
#include "collector/cubin/sass_instruction.h"
#include "collector/cubin/sass_scanner.h"

namespace gprof::cubin {
namespace {

format::InstructionKind kind_of(SassInstruction instruction) {
  using enum format::InstructionKind;
  const std::uint32_t opcode = instruction.opcode();
  if (opcode >= kFirstTextureAccess && opcode <= kLastTextureAccess) return kTextureLoad;
  if (instruction.multiplies_matrices()) return kMatrixProduct;
  if (opcode >= kFirstGroupProduct && opcode <= kLastGroupProduct) return kGroupProduct;
  switch (opcode) {
    case kConstantLoad:
      return instruction.has_address_register() ? kIndexedConstant : kOther;
    case kGenericAtomic:
    case kSharedAtomic:
    case kGlobalReduction:
    case kGenericFloatAtomic:
    case kGlobalFloatAtomic:
    case kGlobalFloatReduction:
    case kGlobalAtomic:
      return kAtomic;
    case kGenericCompareAndSwap:
    case kSharedCompareAndSwap:
    case kGlobalCompareAndSwap:
      return kCompareAndSwap;
    case kLoadMatrix:
    case kStoreMatrix:
      return kMatrixMove;
    case kAsyncCopy:
      return kCopyToShared;
    case kLinearBulkCopy:
      return kBulkCopy;
    case kMemoryBarrierObject:
      return kMbarrier;
    case kWarpGroupSync:
      return kGroupProduct;
    case kHalfMultiplyAdd:
    case kFloatMultiplyAdd:
    case kDoubleMultiplyAdd:
      return kMultiplyAdd;
    default:
      return kOther;
  }
}

}  // namespace

std::string code_of(std::string_view image, std::string_view function) {
  try {
    const ElfImage elf(image);
    if (!can_scan(elf.architecture())) return {};
    return std::string(elf.find(".text." + std::string(function)).value_or(""));
  } catch (const std::out_of_range&) {
    return {};
  }
}

format::InstructionTraits traits_at(std::string_view code, std::uint32_t offset) {
  const std::size_t position = offset / kInstructionBytes;
  if (position >= code.size() / kInstructionBytes) return {};
  const auto instruction = element<SassInstruction>(code, position);
  return {.kind = kind_of(instruction),
          .holds = instruction.result_scoreboard(),
          .awaits = instruction.awaited_scoreboards()};
}

std::uint8_t lane_width_at(std::string_view code, std::uint32_t offset) {
  const format::InstructionKind kind = traits_at(code, offset).kind;
  if (kind == format::InstructionKind::kUnknown) return 0;
  const auto instruction = element<SassInstruction>(code, offset / kInstructionBytes);
  // Bits 72 to 75 choose a texel's components, and bits 73 to 75 the type of a shared access.
  if (kind == format::InstructionKind::kTextureLoad)
    return static_cast<std::uint8_t>(4 * std::popcount(instruction.high >> 8 & 0xf));
  constexpr std::array<std::uint8_t, 8> kWidths = {1, 1, 2, 2, 4, 8, 16, 0};
  const bool is_shared =
      instruction.opcode() == kSharedLoad || instruction.opcode() == kSharedStore;
  return is_shared ? kWidths[instruction.high >> 9 & 7] : 0;
}

std::vector<std::uint32_t> merging_atomics(std::string_view code) {
  std::vector<std::uint32_t> offsets;
  for (std::uint32_t i = 0; i < code.size() / kInstructionBytes; ++i) {
    if (element<SassInstruction>(code, i).adds_count_of_lanes())
      offsets.push_back(i * kInstructionBytes);
  }
  return offsets;
}

}  // namespace gprof::cubin
