#include "collector/cuda/basic_blocks.h"

#include <set>

#include "collector/cuda/elf_image.h"
#include "collector/cuda/sass_instruction.h"
#include "collector/cuda/sass_scanner.h"

namespace gprof::cuda {

FunctionCode::FunctionCode(std::string_view cubin, std::string_view function) {
  try {
    const ElfImage elf(cubin);
    architecture_ = elf.architecture();
    if (can_scan(architecture_)) code_ = elf.find(".text." + std::string(function)).value_or("");
  } catch (const std::out_of_range&) {
    // It stays empty.
  }
}

bool FunctionCode::is_predicated(std::uint32_t offset) const {
  const std::size_t position = offset / kInstructionBytes;
  return position >= code_.size() / kInstructionBytes ||
         element<SassInstruction>(code_, position).is_predicated();
}

std::vector<format::BlockRecord> FunctionCode::basic_blocks() const {
  using Block = format::BlockRecord;
  const auto instruction_at = [&](std::int64_t offset) {
    return element<SassInstruction>(code_, offset / kInstructionBytes);
  };
  const auto target_of = [&](std::int64_t offset) {
    return offset + kInstructionBytes + instruction_at(offset).branch_distance(architecture_);
  };

  std::int64_t end = std::ssize(code_) / kInstructionBytes * kInstructionBytes;
  std::set<std::int64_t> starts = {0};
  for (std::int64_t at = 0; at < end; at += kInstructionBytes) {
    const std::uint32_t opcode = instruction_at(at).opcode();
    if (opcode == kBranch && target_of(at) == at) {
      end = at;
    } else if (opcode == kBranch) {
      starts.insert({target_of(at), at + kInstructionBytes});
    } else if (opcode == kExit || opcode == kReturn || opcode == kReconverge) {
      starts.insert(at + kInstructionBytes);
    }
  }

  std::vector<Block> blocks;
  for (std::int64_t at = 0; at < end; at += kInstructionBytes) {
    if (starts.contains(at)) blocks.push_back({.offset = static_cast<std::uint32_t>(at)});
    Block& block = blocks.back();
    ++block.instructions;
    const SassInstruction instruction = instruction_at(at);
    if (instruction.is_plain_access() && !instruction.is_predicated())
      block.flags |= Block::kWatched;
    const bool leaves = instruction.opcode() == kExit || instruction.opcode() == kReturn;
    if (!leaves && instruction.opcode() != kBranch) continue;
    block.target = static_cast<std::uint32_t>(leaves ? end : target_of(at));
    block.flags |= instruction.is_conditional_jump() ? Block::kMayJump : Block::kJumps;
  }
  return blocks;
}

std::vector<std::string> separate_functions(std::string_view cubin) {
  std::vector<std::string> names;
  try {
    const ElfImage elf(cubin);
    for (std::size_t i = 0; i < elf.symbol_count(); ++i) {
      const Elf64_Sym symbol = elf.symbol(i);
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_other & kKernelEntry) == 0 &&
          symbol.st_shndx != SHN_UNDEF && symbol.st_value == 0) {
        names.emplace_back(elf.name_of(symbol));
      }
    }
  } catch (const std::out_of_range&) {
    // Those read so far.
  }
  return names;
}

}  // namespace gprof::cuda
