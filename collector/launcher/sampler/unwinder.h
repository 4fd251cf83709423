// Follows a native stack from outside its process, by the binaries' own unwind tables.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "collector/launcher/sampler/code_map.h"
#include "collector/python/memory.h"

namespace gprof::launcher {

#ifdef __x86_64__
inline constexpr bool kCanUnwind = true;
#else
inline constexpr bool kCanUnwind = false;
#endif

struct StackTop {
  std::uint64_t instruction = 0;
  std::uint64_t stack_pointer = 0;
  std::uint64_t frame_pointer = 0;  // 0 if unknown, as it is for a blocked thread
  std::string_view copy;            // of the stack from its pointer on, if the thread has run on
};

// The innermost first, each within its calling instruction. It ends early rather than guess.
std::vector<CodeAddress> unwind(const StackTop& top, CodeMap& code, python::OtherMemory& memory);

}  // namespace gprof::launcher
