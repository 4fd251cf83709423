// Reading compiled modules, for each architecture that nvcc has built inspected_kernels.cu for.
#include <gmock/gmock.h>

#include <filesystem>
#include <set>
#include <sstream>

#include "collector/cubin/basic_blocks.h"
#include "collector/cubin/cubin_inspector.h"
#include "collector/cubin/line_table.h"
#include "collector/cubin/local_memory.h"
#include "tests/support/scratch_folder.h"

namespace gprof::cuda {
namespace {

using ::testing::ElementsAre;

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

TEST_P(MachineCode, EffectsOutsideMemoryAreFound) {
  EXPECT_THAT(kernels_with(&CodeTraits::prints), ElementsAre("prints", "prints_through_call"));
  EXPECT_THAT(kernels_with(&CodeTraits::calls_system), ElementsAre("allocates"));
}

TEST_P(MachineCode, BasicBlocksTileTheCodeAndShowItsLoop) {
  using Block = format::BlockRecord;
  const std::vector<Block> blocks = FunctionCode(cubin, "spins_on_volatile").basic_blocks();
  ASSERT_GE(blocks.size(), 3U);
  std::uint32_t end = 0;
  int loops = 0;
  for (const Block& block : blocks) {
    EXPECT_EQ(block.offset, end);
    end = block.last_offset() + 16;
    loops +=
        block.flags == (Block::kMayJump | Block::kWatched) && block.target == block.offset ? 1 : 0;
  }
  EXPECT_EQ(loops, 1);
  EXPECT_EQ(blocks.back().flags, Block::kJumps | Block::kWatched);
  EXPECT_EQ(blocks.back().target, end);
  EXPECT_TRUE(FunctionCode(cubin, "absent").basic_blocks().empty());
  EXPECT_TRUE(FunctionCode(cubin.substr(0, 100), "plain_loop").basic_blocks().empty());
}

TEST_P(MachineCode, LocalMemoryIsThatOfItsArray) {
  const auto functions = local_bytes_of_functions(cubin);
  EXPECT_EQ(functions.at("indexes_an_array"), 50 * sizeof(int));
  EXPECT_EQ(functions.at("plain_loop"), 0);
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
    EXPECT_LE(inspect_cubin(damaged).value_or(CubinContents{}).kernels.size(), kernels + 1);
  }
}

INSTANTIATE_TEST_SUITE_P(Sm, MachineCode, ::testing::Values(GPROF_INSPECTED_ARCHITECTURES),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace gprof::cuda
