#include "collector/cubin/basic_blocks.h"

#include <set>

#include "collector/cubin/elf_image.h"
#include "collector/cubin/sass_instruction.h"

namespace gprof::cubin {
namespace {

bool leaves_block(std::uint32_t opcode) {
  return opcode == kBranch || opcode == kIndirectBranch || opcode == kExit || opcode == kReturn;
}

}  // namespace

std::vector<BasicBlock> basic_blocks(std::string_view code, std::uint32_t architecture) {
  const auto instruction_at = [&](std::int64_t offset) {
    return element<SassInstruction>(code, offset / kInstructionBytes);
  };
  const auto target_of = [&](std::int64_t offset) {
    return offset + kInstructionBytes + instruction_at(offset).branch_distance(architecture);
  };

  // The padding begins with the last branch to itself.
  std::int64_t end = std::ssize(code) / kInstructionBytes * kInstructionBytes;
  std::set<std::int64_t> starts = {0};
  for (std::int64_t at = 0; at + kInstructionBytes <= std::ssize(code); at += kInstructionBytes) {
    const std::uint32_t opcode = instruction_at(at).opcode();
    if (opcode == kBranch) starts.insert(target_of(at));
    if (opcode == kBranch && target_of(at) == at) end = at;
    if (leaves_block(opcode) || opcode == kReconverge || opcode == kWarpSync) {
      starts.insert(at + kInstructionBytes);
    }
  }

  std::vector<BasicBlock> blocks;
  for (std::int64_t at = 0; at < end; at += kInstructionBytes) {
    if (starts.contains(at)) blocks.push_back({.offset = static_cast<std::uint32_t>(at)});
    BasicBlock& block = blocks.back();
    block.end = static_cast<std::uint32_t>(at + kInstructionBytes);
    const SassInstruction instruction = instruction_at(at);
    if (!leaves_block(instruction.opcode())) continue;
    block.branches = instruction.opcode() == kBranch || instruction.opcode() == kExit;
    block.falls_through = instruction.is_conditional_jump();
    if (instruction.opcode() == kBranch) block.target = static_cast<std::uint32_t>(target_of(at));
  }
  return blocks;
}

}  // namespace gprof::cubin
