#include "collector/cubin/instruction_traits.h"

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

}  // namespace gprof::cubin
