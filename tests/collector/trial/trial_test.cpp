// What gprof-replay makes of kernels' names, and of the arrays that two kernels leave.
#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "collector/launcher/system/kernel_name.h"
#include "collector/trial/agreement.h"
#include "collector/trial/edit.h"
#include "tests/support/scratch_folder.h"

namespace gprof::trial {
namespace {

using ::testing::ElementsAre;

template <class T>
Difference between(const std::vector<T>& expected, const std::vector<T>& found, const char* type) {
  return compare(std::as_bytes(std::span(expected)), std::as_bytes(std::span(found)),
                 element_of(type));
}

// The expected parts are c++filt's.
TEST(KernelName, HasItsBareNameAndTheTypesOfItsParameters) {
  const launcher::KernelName templated("_ZN2ns4gemmILi32ESt4pairIifEEEvPKfT0_Pd");
  EXPECT_EQ(templated.bare, "gemm");
  EXPECT_THAT(templated.parameter_types,
              ElementsAre("float const*", "std::pair<int, float>", "double*"));
  const launcher::KernelName unnamed("_ZN12_GLOBAL__N_14stepEv");
  EXPECT_EQ(unnamed.bare, "step");
  EXPECT_THAT(unnamed.parameter_types, ElementsAre());
  EXPECT_EQ(launcher::KernelName("_ZN30_INTERNAL_2dcf2ee0_4_v_cu_main1n1cE").whole, "n::c");
  EXPECT_EQ(launcher::KernelName("triton_poi_0").bare, "triton_poi_0");
  EXPECT_EQ(launcher::KernelName("../x/").bare, "kernel");
  EXPECT_EQ(launcher::KernelName("a\x1b[2J").whole, "a?[2J");
}

TEST(Edit, AVariableGetsItsKeptValuesOnlyIfItsSizeIsTheSame) {
  const std::string cubin = testing::read_file(GPROF_TEST_BIN_DIR "/inspected_90.cubin");
  store::Capture kept{.steps = {{.launch = {.kernel = "uses_variables", .module = 1}}}};
  kept.variables = {{1, "global_total", {.bytes = 4}},
                    {1, "constant_weights", {.bytes = 3}},
                    {2, "constant_weights", {.bytes = 16}}};
  const Edit edit = describe_edit({.grid = {4, 2}}, kept, cubin);
  EXPECT_EQ(edit.launch.kernel, "uses_variables");
  EXPECT_THAT(edit.launch.key.grid, ElementsAre(4, 2, 1));
  EXPECT_THAT(edit.variables, ElementsAre(::testing::Pair("global_total", "global_total")));
  EXPECT_THAT(edit.resized_variables, ElementsAre("constant_weights"));
}

TEST(Agreement, TypesAreKnownThroughTheirQualifiersAndWidths) {
  EXPECT_EQ(element_of("float4 const*").bytes, 4);
  EXPECT_EQ(element_of("__nv_bfloat162*").tolerance, element_of("bfloat16").tolerance);
  EXPECT_EQ(element_of("unsigned long long volatile*").bytes, 8);
  EXPECT_EQ(element_of("unsigned int*").number, nullptr);
  for (const char* other : {"", "Particle*", "float**", "void*"})
    EXPECT_FALSE(element_of(other).is_known) << other;
}

TEST(Agreement, ASumThatCancelsIsJudgedByTheSizeOfItsNeighbours) {
  const Difference sums = between<float>({64, 1e-6F, 64, 7}, {64.001F, 1e-3F, 63.999F, 7}, "float");
  EXPECT_EQ(sums.elements, 3);
  EXPECT_EQ(sums.beyond_rounding, 0);
  EXPECT_NEAR(sums.worst, 1e-3 / 64, 1e-7);
}

TEST(Agreement, HugeValuesExcuseNoOthers) {
  const Difference found =
      between<float>({1e30F, 1e30F, 2, 4}, {1e30F, 1.000001e30F, 3, 4}, "float");
  EXPECT_EQ(found.beyond_rounding, 1);
  EXPECT_EQ(std::tuple(found.first, found.expected, found.found), std::tuple(2, 2, 3));
}

TEST(Agreement, OnlyLikeSpecialValuesAgree) {
  const float nan = std::nanf("");
  const float infinity = std::numeric_limits<float>::infinity();
  EXPECT_EQ(between<float>({nan, 0}, {-nan, -0.0F}, "float").beyond_rounding, 0);
  EXPECT_EQ(
      between<float>({1, nan, infinity, 0}, {nan, 1, -infinity, 1e-30F}, "float").beyond_rounding,
      4);
}

TEST(Agreement, IntegersAndUnknownBytesHaveNoRounding) {
  for (const char* type : {"int*", ""})
    EXPECT_EQ(between<int>({5, 1'000'000'000}, {5, 1'000'000'001}, type).beyond_rounding, 1);
}

TEST(Agreement, HalvesAreReadAsNumbers) {
  // 1, -2, the least above 0, and the largest.
  const std::vector<std::uint16_t> bits = {0x3c00, 0xc000, 0x0001, 0x7bff};
  std::vector<double> numbers;
  numbers.reserve(bits.size());
  for (const std::uint16_t& each : bits)
    numbers.push_back(element_of("__half*").number(reinterpret_cast<const std::byte*>(&each)));
  EXPECT_THAT(numbers, ElementsAre(1, -2, std::ldexp(1, -24), 65504));
  EXPECT_EQ(between<std::uint16_t>({0x3c00}, {0x3c01}, "half").worst, 1.0 / 1024);
  EXPECT_EQ(between<std::uint16_t>({0x3f80}, {0x3f81}, "bfloat16").worst, 1.0 / 128);
}

TEST(Agreement, OnlyAnOutputComesBackAfterItWasCleared) {
  const auto comes_back = [](const std::vector<int>& from_zeros) {
    const std::vector<int> usual = {3, 4, 5};
    return is_rewritten(std::as_bytes(std::span(usual)), std::as_bytes(std::span(from_zeros)),
                        element_of("int*"));
  };
  EXPECT_TRUE(comes_back({3, 4, 5}));
  EXPECT_TRUE(comes_back({3, 0, 5}));
  EXPECT_FALSE(comes_back({0, 0, 0}));  // an input
  EXPECT_FALSE(comes_back({1, 1, 1}));  // updated in place
}

}  // namespace
}  // namespace gprof::trial
