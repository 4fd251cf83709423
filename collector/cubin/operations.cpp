#include "collector/cubin/operations.h"

#include <algorithm>
#include <array>

#include "collector/cubin/elf_image.h"
#include "collector/cubin/sass_instruction.h"

namespace gprof::cubin {
namespace {

using format::OperationKind;

struct OpcodeRange {
  std::uint32_t first;
  std::uint32_t last;
  format::Operation operation;
  std::uint32_t before_major = UINT32_MAX;
};

// The first that fits counts. The names are nvdisasm's.
constexpr auto kOpcodeRanges = std::to_array<OpcodeRange>({
    {0x020, 0x021, {OperationKind::kFp32, 1}},      // FMUL, FADD
    {0x023, 0x023, {OperationKind::kFp32, 2}},      // FFMA
    {0x049, 0x049, {OperationKind::kFp32, 4}},      // FFMA2
    {0x04a, 0x04b, {OperationKind::kFp32, 2}},      // FMUL2, FADD2
    {0x008, 0x00b, {OperationKind::kFp32}},         // FSEL, FMNMX, FSET, FSETP
    {0x102, 0x102, {OperationKind::kFp32}},         // FCHK
    {0x028, 0x029, {OperationKind::kFp64, 1}},      // DMUL, DADD
    {0x02b, 0x02b, {OperationKind::kFp64, 2}},      // DFMA
    {0x02a, 0x02a, {OperationKind::kFp64}},         // DSETP
    {0x030, 0x030, {OperationKind::kFp16, 2}},      // HADD2
    {0x031, 0x031, {OperationKind::kFp16, 4}},      // HFMA2
    {0x032, 0x032, {OperationKind::kFp16, 2}},      // HMUL2
    {0x035, 0x035, {OperationKind::kFp16, 4}, 10},  // HFMA2.MMA
    {0x033, 0x034, {OperationKind::kFp16}},         // HSET2, HSETP2
    {0x040, 0x040, {OperationKind::kFp16}},         // HMNMX2
    {0x036, 0x036, {OperationKind::kTensor}, 8},    // HMMA.884
    {0x037, 0x037, {OperationKind::kTensor}},       // IMMA
    {0x03c, 0x03d, {OperationKind::kTensor}},       // HMMA, BMMA
    {0x03f, 0x03f, {OperationKind::kTensor}},       // DMMA
    {0x07a, 0x07a, {OperationKind::kTensor}},       // QMMA
    {0x07f, 0x07f, {OperationKind::kTensor}},       // OMMA
    {0x1ea, 0x1ea, {OperationKind::kTensor}},       // UTCHMMA and its like
    {0x1f0, 0x1f3, {OperationKind::kTensor}},       // HGMMA and its like
    {0x03e, 0x03e, {OperationKind::kSpecial}},      // F2FP
    {0x045, 0x045, {OperationKind::kSpecial}},      // I2FP
    {0x104, 0x108, {OperationKind::kSpecial}},      // F2F, F2I, I2F, FRND, MUFU
    {0x110, 0x113, {OperationKind::kSpecial}},      // the same conversions, of 64 bits
    {0x00c, 0x00c, {OperationKind::kInteger}},      // ISETP
    {0x010, 0x01b, {OperationKind::kInteger}},      // IADD3, LEA, LOP3, PRMT, SHF, ...
    {0x024, 0x027, {OperationKind::kInteger}},      // IMAD, IDP
    {0x035, 0x036, {OperationKind::kInteger}},      // IADD, VIADD
    {0x046, 0x048, {OperationKind::kInteger}},      // VIADDMNMX, VIMNMX
    {0x100, 0x101, {OperationKind::kInteger}},      // FLO, BREV
    {0x109, 0x109, {OperationKind::kInteger}},      // POPC
    {0x189, 0x189, {OperationKind::kOther}},        // SHFL
    {0x1a1, 0x1a1, {OperationKind::kOther}},        // MATCH
    {0x1ac, 0x1ac, {OperationKind::kOther}},        // LDCU
    {0x03b, 0x03b, {OperationKind::kMemory}},       // LDSM
    {0x044, 0x044, {OperationKind::kMemory}},       // STSM
    {0x160, 0x1bf, {OperationKind::kMemory}},       // textures, loads, stores, atomics, bulk copies
    {0x11d, 0x11d, {OperationKind::kControl}},      // BAR
    {0x140, 0x15f, {OperationKind::kControl}},      // BRA, CALL, EXIT, ...
});

// Not every instruction for two halves does arithmetic on two.
format::Operation operation_on_halves(SassInstruction instruction, format::Operation usual) {
  const auto is_set = [&](int bit) {
    return ((bit < 64 ? instruction.low >> bit : instruction.high >> (bit - 64)) & 1) != 0;
  };
  constexpr int kToFloat = 78;
  const bool is_fused = usual.flops == 4;
  if (instruction.opcode() == 0x030 && is_set(kToFloat)) return {OperationKind::kSpecial};
  // Zero times zero plus a constant: the compiler's way to load one while other pipes are busy.
  if (is_fused && (instruction.low >> 24 & 0xff) == 0xff) return {OperationKind::kOther};
  // For arithmetic on single halves, each register gives one of its two to both.
  const bool has_second_register = (instruction.low & 0xe00) == 0x200;
  if (is_set(75) && (!has_second_register || is_set(61)) && (!is_fused || is_set(82)))
    usual.flops /= 2;
  return usual;
}

}  // namespace

format::Operation operation_at(std::string_view code, std::uint32_t offset, std::uint32_t major) {
  const std::size_t position = offset / kInstructionBytes;
  if (position >= code.size() / kInstructionBytes) return {};
  const auto instruction = element<SassInstruction>(code, position);
  const auto* range = std::ranges::find_if(kOpcodeRanges, [&](const OpcodeRange& each) {
    return instruction.opcode() >= each.first && instruction.opcode() <= each.last &&
           major < each.before_major;
  });
  if (range == kOpcodeRanges.end()) return {OperationKind::kOther};
  const bool is_on_halves =
      range->operation.kind == OperationKind::kFp16 && range->operation.flops > 0;
  return is_on_halves ? operation_on_halves(instruction, range->operation) : range->operation;
}

}  // namespace gprof::cubin
