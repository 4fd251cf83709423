// The few fields of a machine instruction that the collector reads, from Turing to Blackwell.
#pragma once

#include <cstdint>

namespace gprof::cubin {

inline constexpr std::int64_t kInstructionBytes = 16;

// The low nine bits of an instruction, the same from Turing to Blackwell.
enum Opcode : std::uint32_t {
  kReadCounter = 0x005,
  kFloatMultiplyAdd = 0x023,
  kDoubleMultiplyAdd = 0x02b,
  kHalfMultiplyAdd = 0x031,
  kLoadMatrix = 0x03b,
  kHalfMatrixProduct = 0x03c,
  kStoreMatrix = 0x044,
  kQuarterMatrixProduct = 0x07a,
  kReadCounterUniform = 0x0cb,
  kReadSpecial = 0x119,
  kReconverge = 0x141,
  kCallAbsolute = 0x143,
  kCallRelative = 0x144,
  kBranch = 0x147,
  kWarpSync = 0x148,
  kIndirectBranch = 0x149,
  kExit = 0x14d,
  kReturn = 0x150,
  kFirstTextureAccess = 0x160,
  kLastTextureAccess = 0x170,
  kGenericLoad = 0x180,
  kGlobalLoad = 0x181,
  kConstantLoad = 0x182,
  kSharedLoad = 0x184,
  kSharedStore = 0x188,
  kGenericAtomic = 0x18a,
  kGenericCompareAndSwap = 0x18b,
  kSharedAtomic = 0x18c,
  kSharedCompareAndSwap = 0x18d,
  kGlobalReduction = 0x18e,
  kCacheControl = 0x18f,
  kFirstSurfaceAccess = 0x193,
  kLastSurfaceAccess = 0x1a0,
  kGenericFloatAtomic = 0x1a2,
  kGlobalFloatAtomic = 0x1a3,
  kGlobalFloatReduction = 0x1a6,
  kMemoryBarrierObject = 0x1a7,
  kGlobalAtomic = 0x1a8,
  kGlobalCompareAndSwap = 0x1a9,
  kAsyncCopy = 0x1ae,  // from global to shared memory
  kLinearBulkCopy = 0x1ba,
  kReadSpecialUniform = 0x1c3,
  kWarpGroupSync = 0x1c5,
  kFirstGroupProduct = 0x1f0,
  kLastGroupProduct = 0x1f3,
};

struct SassInstruction {
  std::uint64_t low;
  std::uint64_t high;

  [[nodiscard]] std::uint32_t opcode() const { return low & 0x1ff; }

  // Bits 12 to 15 name its predicate, and a jump has a second in bits 87 to 90.
  static constexpr std::uint64_t kAlways = 7;
  [[nodiscard]] bool is_predicated() const { return (low >> 12 & 0xf) != kAlways; }
  // From Blackwell on, a branch of this form has a predicate for the whole warp, in bits 24 to 27.
  [[nodiscard]] bool has_uniform_predicate() const {
    return (low & 0xfff) == (0x400 | kBranch) && (low >> 24 & 0xf) != kAlways;
  }
  // One that is taken unless the warp has diverged counts as always taken, as it nearly is.
  [[nodiscard]] bool is_conditional_jump() const {
    constexpr std::uint64_t kIfDiverged = 2;  // in bits 32 and 33
    return is_predicated() || (high >> 23 & 0xf) != kAlways || has_uniform_predicate() ||
           (opcode() == kBranch && (low >> 32 & 3) == kIfDiverged);
  }

  // Ampere and Ada leave a long loop by a call that never returns, just before the branch back.
  [[nodiscard]] bool is_loop_exit(SassInstruction next, std::uint32_t architecture) const {
    return architecture / 10 == 8 && opcode() == kCallRelative && is_conditional_jump() &&
           next.opcode() == kBranch && !next.is_conditional_jump();
  }

  // On the tensor cores, of 16-bit, TF32 or 8-bit floating-point numbers, without scale factors.
  [[nodiscard]] bool multiplies_matrices() const {
    return opcode() == kHalfMatrixProduct || (low & 0xfff) == (0x200 | kQuarterMatrixProduct);
  }
  [[nodiscard]] bool accumulates_in_fp32() const {
    return (high >> (opcode() == kHalfMatrixProduct ? 12 : 13) & 1) != 0;
  }

  // From Ampere on, a shared atomicAdd of 1 whose result is unused: bits 87 to 90 are 10 or 11.
  [[nodiscard]] bool adds_count_of_lanes() const {
    return opcode() == kSharedAtomic && (high >> 24 & 7) == 5;
  }

  [[nodiscard]] bool uses_texture() const {
    return (opcode() >= kFirstTextureAccess && opcode() <= kLastTextureAccess) ||
           (opcode() >= kFirstSurfaceAccess && opcode() <= kLastSurfaceAccess);
  }

  // Bits 24 to 31 name it, and 255 is the register that always holds zero.
  [[nodiscard]] bool has_address_register() const { return (low >> 24 & 0xff) != 0xff; }

  // A bit for each of the six scoreboards. Bits 110 to 112 number the one that it holds until its
  // result has come, and bits 116 to 121 are those that it waits for.
  [[nodiscard]] std::uint8_t result_scoreboard() const { return 1U << (high >> 46 & 7) & 0x3f; }
  [[nodiscard]] std::uint8_t awaited_scoreboards() const { return high >> 52 & 0x3f; }

  // Bits 72 to 79 name the register: the SM's clock or the global timer, low or high half.
  [[nodiscard]] bool reads_clock() const {
    const bool reads = opcode() == kReadCounter || opcode() == kReadCounterUniform ||
                       opcode() == kReadSpecial || opcode() == kReadSpecialUniform;
    return reads && (high >> 8 & 0xfc) == 0x50;
  }

  // Bits 77 to 80 hold a load's scope and strength.
  [[nodiscard]] bool is_strong_load(std::uint32_t architecture) const {
    const std::uint64_t order = (high >> 13) & 0xf;
    constexpr std::uint64_t kWeak = 0;
    constexpr std::uint64_t kConstant = 4;
    constexpr std::uint64_t kWithinSm = 5;
    constexpr std::uint64_t kTuringWholeGpu = 10;
    if (architecture < 80) return order >= kTuringWholeGpu;
    return order != kWeak && order != kConstant && order != kWithinSm;
  }

  // In bytes from the next instruction. Bits 34 to 81, below which Hopper adds bits 16 to 23.
  [[nodiscard]] std::int64_t branch_distance(std::uint32_t architecture) const {
    const std::int64_t upper = static_cast<std::int64_t>((high << 46) | (low >> 34 << 16)) >> 16;
    if (architecture < 90) return upper * 4;
    return static_cast<std::int64_t>((static_cast<std::uint64_t>(upper) << 10) |
                                     ((low >> 16 & 0xff) << 2));
  }

  void set_branch_distance(std::int64_t bytes, std::uint32_t architecture) {
    const auto upper = static_cast<std::uint64_t>(bytes >> (architecture < 90 ? 2 : 10));
    low = (low & 0x3'ffff'ffff) | upper << 34;
    high = (high & ~0x3'ffffULL) | (upper >> 30 & 0x3'ffff);
    if (architecture >= 90) low = (low & ~0xff'0000ULL) | (bytes >> 2 & 0xff) << 16;
  }

  [[nodiscard]] bool polls(std::uint32_t architecture) const {
    switch (opcode()) {
      case kGenericLoad:
      case kGlobalLoad:
        return is_strong_load(architecture);
      case kGenericAtomic:
      case kGenericCompareAndSwap:
      case kGenericFloatAtomic:
      case kGlobalFloatAtomic:
      case kGlobalAtomic:
      case kGlobalCompareAndSwap:
      case kCacheControl:
        return true;
      default:
        return false;
    }
  }
};

}  // namespace gprof::cubin
