// The words for the frames of the host's stacks. All are safe text.
#pragma once

#include <cstdint>
#include <string>

#include "analyzer/model/trace.h"

namespace gprof::analyzer {

// What an entry of a stack is to its reader. The first four are frames.
enum class StackRole : std::uint8_t {
  kUsers,
  kLibrary,
  kModule,
  kOperator,
  kKernel,
  kTransfer,
  kCause,  // of idle time
  kRemark,
};

StackRole role_of(const Frame& frame);

std::string function_name(const Trace& trace, const Frame& frame);
// "train.py:12", or the file alone where the line is unknown.
std::string file_and_line(std::string_view path, std::uint32_t line);
// "step (train.py:12)"
std::string frame_name(const Trace& trace, const Frame& frame);
// For a narrow box, with what says most first: "train.py:12 step" if it is the user's.
std::string brief_name(const Trace& trace, const Frame& frame);
// A kernel's label, "copy HtoD" or "memset".
std::string op_name(const Trace& trace, const GpuOp& op);

// A clause; empty if any process has stacks.
std::string why_no_stacks(const Trace& trace);

}  // namespace gprof::analyzer
