// Reading compiled modules, for each architecture that nvcc has built inspected_kernels.cu for.
#include <gmock/gmock.h>

#include <filesystem>
#include <map>
#include <set>
#include <sstream>

#include "collector/cubin/basic_blocks.h"
#include "collector/cubin/cubin_inspector.h"
#include "collector/cubin/elf_image.h"
#include "collector/cubin/instruction_traits.h"
#include "collector/cubin/kernel_resources.h"
#include "collector/cubin/line_table.h"
#include "collector/cubin/operations.h"
#include "collector/cubin/probes.h"
#include "tests/support/scratch_folder.h"

namespace gprof::cubin {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// The offsets of the blocks that no path from the first leads to.
std::set<std::uint32_t> unreached_in(const std::vector<BasicBlock>& blocks) {
  std::map<std::uint32_t, BasicBlock> left;
  for (const BasicBlock& block : blocks) left[block.offset] = block;
  for (std::vector<std::uint32_t> next = {0}; !next.empty();) {
    const auto found = left.extract(next.back());
    next.pop_back();
    if (found && found.mapped().falls_through) next.push_back(found.mapped().end);
    if (found && found.mapped().target) next.push_back(*found.mapped().target);
  }
  std::set<std::uint32_t> offsets;
  for (const auto& [offset, block] : left) offsets.insert(offset);
  return offsets;
}

class MachineCode : public ::testing::TestWithParam<int> {
 protected:
  [[nodiscard]] std::set<std::string> kernels_with(bool CodeTraits::*trait) const {
    const CubinContents contents = inspect_cubin(cubin).value();
    std::set<std::string> names;
    for (const KernelCode& kernel : contents.kernels) {
      if (kernel.traits.*trait) names.insert(kernel.name);
    }
    return names;
  }

  const std::string cubin =
      testing::read_file(GPROF_TEST_BIN_DIR "/inspected_" + std::to_string(GetParam()) + ".cubin");
};

TEST_P(MachineCode, EveryWayOfWaitingIsFoundAndNoPlainLoop) {
  EXPECT_THAT(kernels_with(&CodeTraits::may_wait),
              ElementsAre("spins_on_acquire", "spins_on_atomic", "spins_on_l2_load",
                          "spins_on_lock", "spins_on_uncached_load", "spins_on_volatile",
                          "spins_through_call", "spins_with_fence"));
}

TEST_P(MachineCode, FloatingPointOperationsAreThoseOfTheSource) {
  using enum format::OperationKind;
  using Flops = std::map<format::OperationKind, int>;
  const auto flops_in = [&](const char* kernel) {
    const std::string code = code_of(cubin, kernel);
    Flops flops;
    for (std::uint32_t offset = 0; offset < code.size(); offset += 16) {
      const format::Operation operation = operation_at(code, offset, GetParam() / 10);
      if (operation.flops > 0 || operation.kind == kTensor)
        flops[operation.kind] += operation.flops;
    }
    return flops;
  };
  EXPECT_EQ(flops_in("computes"), (Flops{{kFp16, 8}, {kFp32, 4}, {kFp64, 4}}));
  EXPECT_EQ(flops_in("computes_on_one_half"), (Flops{{kFp16, 2}}));
  EXPECT_EQ(flops_in("multiplies_tiles"), (Flops{{kTensor, 0}}));
  EXPECT_THAT(flops_in("writes_surface"), IsEmpty());
  EXPECT_EQ(operation_at("", 0, 9).kind, kUnknown);
}

TEST_P(MachineCode, PrintingClocksAndTexturesAreFound) {
  EXPECT_THAT(kernels_with(&CodeTraits::prints), ElementsAre("prints", "prints_through_call"));
  EXPECT_THAT(kernels_with(&CodeTraits::reads_clock),
              ElementsAre("reads_cycles", "reads_global_timer"));
  EXPECT_THAT(kernels_with(&CodeTraits::uses_textures),
              ElementsAre("reads_texture", "writes_surface"));
}

TEST_P(MachineCode, VariablesAreThoseThatTheProgramCanHaveChanged) {
  EXPECT_THAT(inspect_cubin(cubin).value().variables,
              ::testing::UnorderedElementsAre("global_total", "constant_weights"));
}

TEST_P(MachineCode, BasicBlocksTileTheCodeAndShowItsLoop) {
  const std::vector<BasicBlock> blocks =
      basic_blocks(code_of(cubin, "spins_on_volatile"), GetParam());
  ASSERT_GE(blocks.size(), 3U);
  std::uint32_t end = 0;
  int loops = 0;
  for (const BasicBlock& block : blocks) {
    EXPECT_EQ(block.offset, end);
    end = block.end;
    loops += block.falls_through && block.target == block.offset ? 1 : 0;
  }
  EXPECT_EQ(loops, 1);
  EXPECT_TRUE(blocks.back().branches);
  EXPECT_FALSE(blocks.back().falls_through);
}

TEST_P(MachineCode, ProbesLieBehindTheCodeAndLeadBackIntoIt) {
  std::string probed = cubin;
  const std::vector<ProbedBlock> blocks = add_probes(probed, "spins_on_volatile");
  const auto loop = std::ranges::find_if(
      blocks, [](const ProbedBlock& each) { return each.block.target == each.block.offset; });
  ASSERT_NE(loop, blocks.end());
  EXPECT_GE(loop->entered, code_of(cubin, "spins_on_volatile").size());

  // From the loop's end to its probes, and from there to its start or to what follows it.
  std::map<std::uint32_t, BasicBlock> by_offset;
  for (const BasicBlock& block : basic_blocks(code_of(probed, "spins_on_volatile"), GetParam())) {
    by_offset[block.offset] = block;
  }
  EXPECT_EQ(by_offset.at(loop->block.offset).target, loop->entered);
  const BasicBlock& probes = by_offset.at(loop->entered);
  EXPECT_TRUE(loop->entered < loop->taken && loop->not_taken < probes.end);
  EXPECT_EQ(probes.target, loop->block.offset);
  EXPECT_EQ(by_offset.at(probes.end).target, loop->block.end);

  for (const char* other : {"plain_loop", "spins_on_lock", "prints"}) {
    EXPECT_EQ(code_of(probed, other), code_of(cubin, other)) << other;
  }
  EXPECT_THROW(add_probes(probed, "absent"), std::out_of_range);
}

TEST_P(MachineCode, EveryBranchThatCanFallThroughIsKnownTo) {
  for (const char* kernel : {"same_count_for_all", "long_loop_after_ticket", "takes_one_ticket"}) {
    EXPECT_THAT(unreached_in(basic_blocks(code_of(cubin, kernel), GetParam())), IsEmpty())
        << kernel;
  }
  // Before Hopper, the shuffle for a diverged warp is a function at the end, which a call reaches.
  const auto blocks = basic_blocks(code_of(cubin, "shuffles_in_loop"), GetParam());
  EXPECT_THAT(unreached_in(blocks), ::testing::Each(::testing::Ge(blocks.rbegin()[1].offset)));
}

TEST_P(MachineCode, BothSidesOfALoopsBranchHaveAProbe) {
  for (const char* kernel : {"same_count_for_all", "long_loop_after_ticket"}) {
    std::string probed = cubin;
    int branches = 0;
    for (const ProbedBlock& each : add_probes(probed, kernel)) {
      if (!each.block.target || !each.block.falls_through) continue;
      ++branches;
      EXPECT_TRUE(each.entered != 0 && each.taken != 0 && each.not_taken != 0) << kernel;
    }
    EXPECT_GE(branches, 1) << kernel;
  }
}

TEST_P(MachineCode, ProbesOnTheTwoPathsOfAUniformBranchLeadWhereItDid) {
  std::string probed = cubin;
  for (const ProbedBlock& each : add_probes(probed, "same_count_for_all")) {
    if (each.block.target != each.block.offset) continue;
    const auto blocks = basic_blocks(code_of(probed, "same_count_for_all"), GetParam());
    const auto holding = [&](std::uint32_t offset) {
      return *std::ranges::find_if(blocks, [&](const BasicBlock& one) { return one.end > offset; });
    };
    EXPECT_EQ(holding(each.taken).target, each.block.offset);
    if (holding(each.taken).offset == each.entered) return;  // it has an ordinary predicate
    EXPECT_EQ(holding(each.entered).target, each.taken);
    EXPECT_EQ(holding(each.entered).end, each.not_taken);
    EXPECT_EQ(holding(each.not_taken).target, each.block.end);
    return;
  }
  FAIL() << "it has no loop";
}

TEST_P(MachineCode, ProductsAreToldApartByHowTheyAccumulate) {
  EXPECT_TRUE(accumulates_in_fp32(cubin, "multiplies_into_fp32"));
  for (const char* other :
       {"multiplies_into_fp16", "multiplies_integers", "plain_loop", "absent"}) {
    EXPECT_FALSE(accumulates_in_fp32(cubin, other)) << other;
  }
}

TEST_P(MachineCode, LocalMemoryIsThatOfItsArray) {
  const auto functions = local_bytes_of_functions(cubin);
  EXPECT_EQ(functions.at("indexes_an_array"), 50 * sizeof(int));
  EXPECT_EQ(functions.at("plain_loop"), 0);
}

TEST_P(MachineCode, BarriersGoUpToTheHighestId) {
  const auto functions = barriers_of_functions(cubin);
  EXPECT_EQ(functions.at("uses_eight_barriers"), 8);
  EXPECT_EQ(functions.at("plain_loop"), 0);
}

TEST_P(MachineCode, InstructionsAreKnownByTheirKind) {
  using enum format::InstructionKind;
  const auto count = [&](const char* function, format::InstructionKind kind) {
    const std::string code = code_of(cubin, function);
    int found = 0;
    for (std::uint32_t offset = 0; offset < code.size(); offset += 16)
      found += traits_at(code, offset).kind == kind ? 1 : 0;
    return found;
  };
  EXPECT_EQ(count("copies_twice", kCopyToShared), GetParam() >= 80 ? 2 : 0);
  EXPECT_EQ(count("histogram", kCopyToShared), 0);
  EXPECT_GE(count("histogram", kAtomic), 1);
  EXPECT_EQ(count("histogram", kIndexedConstant), 0);
  EXPECT_EQ(count("uses_variables", kIndexedConstant), 1);
  EXPECT_EQ(count("reads_texture", kTextureLoad), 1);
  EXPECT_EQ(count("calls_inlined", kMultiplyAdd), 1);
  EXPECT_EQ(traits_at(code_of(cubin, "absent"), 0).kind, kUnknown);
}

// As nvdisasm shows them: ATOMS.POPC.INC.
TEST_P(MachineCode, OnlyAnIncrementWithNoResultMergesItsLanes) {
  EXPECT_EQ(merging_atomics(code_of(cubin, "counts_in_shared")).size(), GetParam() >= 80 ? 1 : 0);
  EXPECT_EQ(merging_atomics(code_of(cubin, "histogram")).size(), 0);
}

TEST_P(MachineCode, ALoadIsAwaitedByALaterInstruction) {
  const std::string code = code_of(cubin, "reads_texture");
  std::uint8_t pending = 0;
  bool was_awaited = false;
  for (std::uint32_t offset = 0; offset < code.size(); offset += 16) {
    const format::InstructionTraits traits = traits_at(code, offset);
    was_awaited = was_awaited || (traits.awaits & pending) != 0;
    if (traits.kind != format::InstructionKind::kTextureLoad) continue;
    pending = traits.holds;
    EXPECT_EQ(lane_width_at(code, offset), sizeof(float));
  }
  EXPECT_TRUE(was_awaited);
}

TEST_P(MachineCode, AnInlinedLineHasEachCallThatItCameThrough) {
  const LineTable table(cubin);
  std::set<std::vector<std::string>> paths;
  for (std::uint64_t offset = 0; offset < code_of(cubin, "calls_inlined").size(); offset += 16) {
    const SourceLine innermost = table.find("calls_inlined", offset).value();
    std::vector<std::string> path;
    for (const SourceLine* place = &innermost; place != nullptr; place = place->inlined_at) {
      std::istringstream source(testing::read_file(place->file->path));
      path.emplace_back();
      for (std::uint32_t line = 0; line < place->line; ++line) std::getline(source, path.back());
    }
    paths.insert(path);
  }
  EXPECT_THAT(paths, ::testing::Contains(ElementsAre("  return __ldg(from) * from[64];",
                                                     "  return inner(from + threadIdx.x) + 1;",
                                                     "  *out = outer(in);")));
}

TEST_P(MachineCode, CodeInlinedFromTheToolkitIsAtTheCallersLine) {
  const LineTable table(cubin);
  std::set<std::string> lines;
  constexpr std::uint64_t kInstructionBytes = 16;
  for (std::uint64_t offset = 0; offset < 100 * kInstructionBytes; offset += kInstructionBytes) {
    const SourceLine place = table.find("histogram", offset).value();
    const std::string text = testing::read_file(place.file->path);
    EXPECT_THAT(place.file->path, ::testing::EndsWith("inspected_kernels.cu"));
    EXPECT_EQ(place.file->bytes, text.size());
    std::istringstream source(text);
    std::string line;
    for (std::uint32_t number = 0; number < place.line; ++number) std::getline(source, line);
    lines.insert(line);
  }
  EXPECT_THAT(lines, ::testing::Contains(::testing::HasSubstr("atomicAdd(&bins[values[i]], 1)")));
  EXPECT_FALSE(table.find("absent", 0));
}

TEST_P(MachineCode, ADamagedModuleIsSurvived) {
  const std::size_t kernels = inspect_cubin(cubin)->kernels.size();
  EXPECT_FALSE(inspect_cubin(std::string_view(cubin).substr(0, cubin.size() / 2)));
  for (std::size_t position = 0; position < cubin.size(); position += 61) {
    std::string damaged = cubin;
    damaged[position] = '\xff';
    const LineTable table(damaged);
    local_bytes_of_functions(damaged);
    barriers_of_functions(damaged);
    EXPECT_LE(inspect_cubin(damaged).value_or(CubinContents{}).kernels.size(), kernels + 1);
  }
}

INSTANTIATE_TEST_SUITE_P(Sm, MachineCode, ::testing::Values(GPROF_INSPECTED_ARCHITECTURES),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace gprof::cubin
