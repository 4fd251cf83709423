#include "collector/launcher/sampler/unwinder.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

namespace gprof::launcher {
namespace {

constexpr std::size_t kMostNativeFrames = 256;
constexpr std::uint64_t kMostPushedArgumentBytes = 128;

// What a function's first instructions subtract from the stack pointer, which no table says of a
// function that has a frame pointer.
std::uint64_t bytes_of_locals(std::string_view code) {
  std::uint64_t bytes = 0;
  for (std::size_t at = 0; at + 7 <= code.size(); ++at) {
    const std::string_view rest = code.substr(at);
    if (rest.starts_with("\x48\x83\xc4\x80")) return bytes + 128;           // add $-128, %rsp
    if (rest.starts_with("\x48\x83\xec")) return bytes + (rest[3] & 0x7f);  // sub $imm8, %rsp
    if (rest.starts_with("\x48\x81\xec")) {                                 // sub $imm32, %rsp
      std::uint32_t amount = 0;
      std::memcpy(&amount, &rest[3], sizeof amount);
      bytes += amount;
      if (amount != 4096) break;  // large frames are taken a page at a time
    }
  }
  return bytes;
}

class Unwinding {
 public:
  Unwinding(const StackTop& top, CodeMap& code, python::OtherMemory& memory)
      : top_(top), code_(code), memory_(memory) {}

  // True if it got to the outermost frame.
  bool follow(StackTop at, bool may_guess) {
    using Base = UnwindRule::Base;
    while (frames.size() < kMostNativeFrames) {
      const std::optional<CodeAddress> place = code_.find(at.instruction);
      if (!place) return false;
      const UnwindRule rule = place->binary->rule_at(place->address);
      if (rule.base == Base::kUnknown && !frames.empty()) return false;
      frames.push_back(*place);
      if (rule.base == Base::kUnknown || rule.base == Base::kOutermost) {
        return rule.base == Base::kOutermost;
      }
      if (rule.base == Base::kFramePointer && at.frame_pointer == 0) {
        return may_guess && follow_without_frame_pointer(at, rule);
      }
      if (!step_out(at, rule)) return false;
    }
    return false;
  }

  std::vector<CodeAddress> frames;

 private:
  std::uint64_t word(std::uint64_t address) {
    const std::uint64_t at = address - top_.stack_pointer;
    // Beyond the copy are the outer frames, which change seldom.
    if (at >= top_.copy.size() || at + 8 > top_.copy.size()) {
      return python::value_at<std::uint64_t>(memory_, address);
    }
    std::uint64_t value = 0;
    std::memcpy(&value, &top_.copy[at], sizeof value);
    return value;
  }

  bool step_out(StackTop& at, const UnwindRule& rule) {
    const std::uint64_t end =
        (rule.base == UnwindRule::Base::kStackPointer ? at.stack_pointer : at.frame_pointer) +
        rule.frame_end;
    if (end <= at.stack_pointer) return false;
    // On the way out of a function, the tables still name the place of a register that was popped.
    if (rule.frame_pointer_place != 0 && end + rule.frame_pointer_place >= at.stack_pointer) {
      at.frame_pointer = word(end + rule.frame_pointer_place);
    }
    at.instruction = word(end + rule.return_place) - 1;
    at.stack_pointer = end;
    return true;
  }

  // Works the frame's size out from its code, and believes it only if the whole stack then fits.
  bool follow_without_frame_pointer(const StackTop& at, const UnwindRule& rule) {
    const CodeAddress place = frames.back();
    const std::uint64_t run = place.address - place.binary->function_start(place.address);
    std::array<char, 96> start{};
    memory_.read(at.instruction - run, start.data(), start.size());
    const std::uint64_t least =
        at.stack_pointer - rule.lowest_saved - rule.frame_end +
        bytes_of_locals({start.data(), std::min<std::size_t>(start.size(), run + 6)});
    const std::size_t known = frames.size();
    for (std::uint64_t pushed = 0; pushed <= kMostPushedArgumentBytes; pushed += 8) {
      StackTop outer = at;
      outer.frame_pointer = least + pushed;
      if (step_out(outer, rule) && follow(outer, /*may_guess=*/false)) return true;
      frames.resize(known);
    }
    return false;
  }

  const StackTop& top_;
  CodeMap& code_;
  python::OtherMemory& memory_;
};

}  // namespace

std::vector<CodeAddress> unwind(const StackTop& top, CodeMap& code, python::OtherMemory& memory) {
  Unwinding unwinding(top, code, memory);
  unwinding.follow(top, /*may_guess=*/top.copy.empty());
  return std::move(unwinding.frames);
}

}  // namespace gprof::launcher
