#include "analyzer/rules/inlined_calls.h"

#include <algorithm>
#include <charconv>
#include <set>

namespace gprof::analyzer {
namespace {

using format::InstructionRecord;

constexpr std::size_t kFarthestUse = 256;  // instructions

// Of `IMAD.WIDE R4, R11, 0x4, R2`: 4, 11 and 2. A result comes first.
std::vector<int> registers_in(std::string_view sass) {
  std::vector<int> numbers;
  for (std::size_t at = 1; at < sass.size(); ++at) {
    int number = 0;
    if (sass[at] == 'R' && std::string_view(" [-|~").find(sass[at - 1]) != std::string_view::npos &&
        std::from_chars(&sass[at] + 1, sass.data() + sass.size(), number).ec == std::errc()) {
      numbers.push_back(number);
    }
  }
  return numbers;
}

// Follows registers from one access until they leave its line.
class ValueTracer {
 public:
  ValueTracer(const SourceSample& sample, const format::Disassembly& code,
              const InstructionRecord& access)
      : sample_(sample),
        code_(code),
        access_(access),
        position_(&access - sample.instructions.data()) {}

  // The call on whose line its address is worked out, or 0.
  [[nodiscard]] Index call_before() const {
    const std::string_view sass = sass_of(access_);
    const std::vector<int> address =
        registers_in(sass.substr(std::min(sass.find('['), sass.size())));
    if (address.empty()) return 0;
    std::set<int> wanted = {address.front()};
    for (std::size_t back = 1; back <= std::min(position_, kFarthestUse); ++back) {
      const InstructionRecord& earlier = sample_.instructions[position_ - back];
      const std::vector<int> registers = registers_in(sass_of(earlier));
      if (registers.empty() || wanted.erase(registers.front()) == 0) continue;
      if (const Index call = call_on_line_of(earlier); call != 0) return call;
      if (is_on_its_line(earlier)) wanted.insert(registers.begin() + 1, registers.end());
    }
    return 0;
  }

  // The call on whose line a load's value is first used, or 0.
  [[nodiscard]] Index call_after() const {
    const std::vector<int> own = registers_in(sass_of(access_));
    int value = own.empty() ? -1 : own.front();
    const std::size_t end = std::min(sample_.instructions.size(), position_ + kFarthestUse);
    for (std::size_t at = position_ + 1; at < end; ++at) {
      const InstructionRecord& later = sample_.instructions[at];
      const std::vector<int> registers = registers_in(sass_of(later));
      if (registers.empty() || std::count(registers.begin() + 1, registers.end(), value) == 0)
        continue;
      if (!is_on_its_line(later)) return call_on_line_of(later);
      value = registers.front();
    }
    return 0;
  }

  [[nodiscard]] bool is_store() const {
    return sass_of(access_).find("], ") != std::string_view::npos;
  }

  [[nodiscard]] bool is_on_its_line(const InstructionRecord& other) const {
    return other.file == access_.file && other.line == access_.line;
  }

 private:
  [[nodiscard]] std::string_view sass_of(const InstructionRecord& instruction) const {
    const std::size_t at =
        std::ranges::lower_bound(code_.offsets, instruction.offset) - code_.offsets.begin();
    const bool is_there = instruction.function == access_.function &&
                          at < std::min(code_.offsets.size(), code_.instructions.size()) &&
                          code_.offsets[at] == instruction.offset;
    return is_there ? std::string_view(code_.instructions[at]) : std::string_view();
  }

  // Among the calls that the access's line is known to have.
  [[nodiscard]] Index call_on_line_of(const InstructionRecord& outer) const {
    for (const InstructionRecord& each : sample_.instructions) {
      if (each.inlined_at == 0 || !is_on_its_line(each)) continue;
      const format::InlinedCall& call = sample_.calls[each.inlined_at - 1];
      if (call.file == outer.file && call.line == outer.line && call.inlined_at == outer.inlined_at)
        return each.inlined_at;
    }
    return 0;
  }

  const SourceSample& sample_;
  const format::Disassembly& code_;
  const InstructionRecord& access_;
  std::size_t position_;
};

}  // namespace

Index call_of(const Trace& trace, const SourceSample& sample, const InstructionRecord& access) {
  if (access.inlined_at == 0 || &access == sample.instructions.data()) return access.inlined_at;
  const auto code = trace.disassemblies.find({sample.module, trace.texts[access.function]});
  if (code == trace.disassemblies.end()) return access.inlined_at;
  const ValueTracer tracer(sample, code->second, access);
  if (!tracer.is_on_its_line(*(&access - 1))) return access.inlined_at;
  const Index call = tracer.call_before();
  return call != 0 && (tracer.is_store() || tracer.call_after() == call) ? call : access.inlined_at;
}

std::vector<Location> calls_around(const Trace& trace, const SourceSample& sample,
                                   const Location& location) {
  const auto instruction = std::ranges::find_if(sample.instructions, [&](const auto& each) {
    return each.function == location.function && each.offset == location.offset;
  });
  std::vector<Location> calls;
  if (instruction == sample.instructions.end()) return calls;
  const bool is_access = instruction->sectors > 0 || instruction->wavefronts > 0;
  for (Index number = is_access ? call_of(trace, sample, *instruction) : instruction->inlined_at;
       number != 0;) {
    const format::InlinedCall& call = sample.calls[number - 1];
    if (call.file != kNone)
      calls.push_back({call.file, call.line, location.function, location.offset});
    number = call.inlined_at;
  }
  return calls;
}

}  // namespace gprof::analyzer
