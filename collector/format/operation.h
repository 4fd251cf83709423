// What a machine instruction does, for the instruction mix and for counting FLOPs.
#pragma once

#include <cstdint>

#include "collector/format/records.h"

namespace gprof::format {

// Stored in traces, so new ones go at the end.
enum class OperationKind : std::uint8_t {
  kUnknown,
  kFp16,  // also bfloat16
  kFp32,
  kFp64,
  kTensor,
  kSpecial,  // the SFU's functions, and conversions
  kInteger,
  kMemory,
  kControl,
  kOther,  // moves, shuffles, and what a warp does once for all its lanes
};

struct Operation {
  OperationKind kind = OperationKind::kUnknown;
  std::uint8_t flops = 0;  // in each lane; hardware counters give those of the tensor cores

  bool operator==(const Operation&) const = default;
};

// They take the second byte of InstructionRecord::flags, with four bits each.
inline std::uint32_t as_flags(Operation operation) {
  return static_cast<std::uint32_t>(operation.kind) << 8 | std::uint32_t{operation.flops} << 12;
}

inline Operation operation_of(const InstructionRecord& record) {
  const auto kind = static_cast<OperationKind>(record.flags >> 8 & 0xf);
  if (kind > OperationKind::kOther) return {};
  return {kind, static_cast<std::uint8_t>(record.flags >> 12 & 0xf)};
}

}  // namespace gprof::format
