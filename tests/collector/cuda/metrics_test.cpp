// Metric names and formulas, against the real CUPTI where it is installed. It needs no GPU for
// this.
#include <dlfcn.h>
#include <gmock/gmock.h>

#include <cctype>

#include "collector/cuda/further_groups.h"
#include "collector/cuda/live_session.h"
#include "collector/cuda/metric_formula.h"
#include "collector/cuda/metric_group.h"
#include "collector/cuda/source_session.h"
#include "collector/cuda/standard_counters.h"
#include "collector/launcher/metric_names.h"

namespace gprof::cuda {
namespace {

using ::testing::Each;
using ::testing::Not;
using ::testing::StartsWith;

TEST(Formula, FollowsArithmetic) {
  const MetricValues values = {{"a__x.sum", 6}, {"b__y.avg", 0}};
  EXPECT_EQ(evaluate_formula("100 * (a__x.sum - 2) / 8 + 1", values), 51);
  EXPECT_EQ(evaluate_formula("a__x.sum - 2 - 1", values), 3);
  EXPECT_EQ(evaluate_formula("a__x.sum / b__y.avg", values), std::nullopt);
  EXPECT_EQ(evaluate_formula("c__z.sum", values), std::nullopt);
  EXPECT_THROW(metrics_in("(a__x.sum +"), std::invalid_argument);
}

TEST(NvprofMetrics, KeepNvprofsScale) {
  const auto value_at_fifty = [](const char* name) {
    const std::string formula = launcher::resolve_metrics({name}).at(0).formula;
    MetricValues values;
    for (const std::string& metric : metrics_in(formula)) values[metric] = 50;
    return evaluate_formula(formula, values);
  };
  EXPECT_EQ(value_at_fifty("achieved_occupancy"), 0.5);
  EXPECT_EQ(value_at_fifty("gld_efficiency"), 50);
  EXPECT_EQ(value_at_fifty("dram_utilization"), 5);
  EXPECT_EQ(value_at_fifty("warp_execution_efficiency"), 100.0 * 50 / 32);
}

TEST(StandardCounters, AProductAtHalfRateIsJudgedByThatPeak) {
  EXPECT_TRUE(halves_fp32_accumulation({.name = "NVIDIA GeForce RTX 4060 Laptop GPU"}));
  EXPECT_FALSE(halves_fp32_accumulation({.name = "NVIDIA RTX A6000"}));
  const auto rescaled = [](double reading) {
    MetricValues counters = {{format::kCounterTensorBusy, reading}};
    rescale_to_half_rate(counters);
    return counters.at(format::kCounterTensorBusy);
  };
  EXPECT_EQ(rescaled(0.47), 0.94);
  EXPECT_EQ(rescaled(0.51), 1);
  EXPECT_EQ(rescaled(0.7), 0.7);
}

// From Turing on. GPROF_TEST_CUPTI names another release than the toolkit's.
std::vector<std::string> known_chips() {
  try {
    const char* chosen = std::getenv("GPROF_TEST_CUPTI");
    void* library = ::dlopen(load_cupti(chosen != nullptr ? chosen : "").c_str(), RTLD_NOW);
    load_counter_library();
    GPROF_PARAMS(CUpti_Profiler_Host_GetSupportedChips_Params, list);
    reinterpret_cast<decltype(&cuptiProfilerHostGetSupportedChips)>(
        ::dlsym(library, "cuptiProfilerHostGetSupportedChips"))(&list);
    std::vector<std::string> chips(list.ppChipNames, list.ppChipNames + list.numChips);
    std::erase_if(chips, [](const std::string& chip) {
      return ::testing::Value(chip, ::testing::MatchesRegex("(GM|GP|GV|T[0-9]).*"));
    });
    return chips;
  } catch (const Error&) {
    return {};
  }
}

// Those of Orin, Thor and GB10.
bool is_integrated(const std::string& chip) {
  return chip.ends_with('B');
}

class EveryChip : public ::testing::Test {
 protected:
  void SetUp() override {
    if (chips.empty()) GTEST_SKIP() << "there is no CUPTI that lists chips without a driver";
  }

  const std::vector<std::string> chips = known_chips();
};

TEST_F(EveryChip, HasEveryUnitInOnePassAndOurSourceCounts) {
  EXPECT_THAT(chips, ::testing::IsSupersetOf({"TU104", "GA100", "GA102", "AD102", "GH100"}));
  for (const std::string& chip : chips) {
    SCOPED_TRACE(chip);
    const MetricGroup group = standard_counters(chip);
    EXPECT_EQ(group.passes(), 1);
    MetricValues values;
    for (const std::string& name : group.names()) values[name] = 50;
    MetricValues expected = {{"duration_ns", 50},  {"achieved_occupancy", 0.5},
                             {"instructions", 50}, {"issue_busy", 0.5},
                             {"l1_busy", 0.5},     {"l2_busy", 0.5},
                             {"tensor_busy", 0.5}, {"fp64_busy", 0.5},
                             {"l1_wavefronts", 50}};
    if (!is_integrated(chip)) expected.insert({{"dram_read_bytes", 50}, {"dram_write_bytes", 50}});
    if (!chip.starts_with("TU") && chip != "GA100") expected["l1_sectors"] = 50;
    EXPECT_EQ(as_trace_counters(values), expected);
    EXPECT_GE(SourceSession::find_metrics(chip).size(), 11);
  }
}

TEST_F(EveryChip, CanSampleItsSmsAndItsDram) {
  using enum format::LiveFigure;
  for (const char* chip : {"TU104", "GA100", "GA102", "AD102", "GH100"}) {
    SCOPED_TRACE(chip);
    MetricValues values;
    const MetricGroup group = live_counters(chip);
    for (const std::string& name : group.names()) values[name] = 50;
    const format::LiveSampleRecord sample = live_sample_of(values);
    for (const format::LiveFigure share : {kSms, kOccupancy, kIssue})
      EXPECT_EQ(sample.get(share), 0.5) << static_cast<int>(share);
    EXPECT_TRUE(sample.get(kDramRead) || sample.get(kDram));
    EXPECT_TRUE(sample.get(kTensor) || chip == std::string_view("TU104"));
  }
}

// What a trace gets if every metric reads 50.
MetricValues further_counters_of(const MetricGroup& group) {
  MetricValues values;
  for (const std::string& name : group.names()) values[name] = 50;
  return as_further_counters(values);
}

TEST_F(EveryChip, HasEveryFurtherUnitAndLevelInFewPasses) {
  for (const std::string& chip : chips) {
    SCOPED_TRACE(chip);
    const MetricGroup group = further_group(chip, FurtherGroup::kUnits);
    EXPECT_LE(group.passes(), chip == "GH100" ? 4 : 8);
    MetricValues counters = further_counters_of(group);
    for (const char* unit :
         {"link", "atomic", "texture", "constant", "load_store", "sfu", "fma", "alu"})
      EXPECT_EQ(counters[std::string(unit) + "_busy"], 0.5) << unit;
    for (const char* count :
         {"l1_sectors", "l1_hit_sectors", "texture_sectors", "texture_requests",
          "shared_wavefronts", "constant_requests", "l2_read_sectors", "l2_write_sectors"})
      EXPECT_EQ(counters[count], 50) << count;
    EXPECT_EQ(counters["adu_busy"], 2);
    EXPECT_EQ(counters["atomic_sectors"], 100);
    EXPECT_EQ(counters["l2_hit_rate"], 0.5);
    EXPECT_EQ(counters["l2_cycles_per_second"], 50);
    EXPECT_EQ(counters.contains("tma_read_sectors"),
              chip.starts_with("GH") || chip.starts_with("GB"));
  }
}

TEST_F(EveryChip, CountsEachTypeOfItsTensorCoresOnce) {
  for (const std::string& chip : chips) {
    if (chip.starts_with("TU11")) continue;  // they have none
    const MetricGroup group = further_group(chip, FurtherGroup::kTensor);
    std::vector<std::string> types;
    for (const MetricDescription& metric : list_metrics(chip)) {
      // Not the integer types, and not the sparse or real-time parts of a type.
      if (metric.name.starts_with("sm__ops_path_tensor_src_") &&
          metric.name.find("fp") != std::string::npos && std::isdigit(metric.name.back()) != 0)
        types.push_back(metric.name + ".sum");
    }
    EXPECT_THAT(group.names(), ::testing::UnorderedElementsAreArray(types)) << chip;
    for (const std::string& type : types) {
      EXPECT_THAT(types, Each(Not(StartsWith(type.substr(0, type.find('.')) + "_dst")))) << chip;
    }
    EXPECT_TRUE(further_counters_of(group).contains("tensor_fp16_flops")) << chip;
  }
}

TEST_F(EveryChip, IsNotReadByADeprecatedCounter) {
  for (const std::string& chip : chips) {
    std::vector<std::string> names = standard_counters(chip).names_on_chip();
    std::ranges::copy(further_group(chip, FurtherGroup::kUnits).names(), std::back_inserter(names));
    for (const MetricDescription& metric : list_metrics(chip)) {
      if (metric.description.find("DEPRECATED") == std::string::npos) continue;
      EXPECT_THAT(names, Each(Not(StartsWith(metric.name + ".")))) << chip;
    }
  }
}

TEST_F(EveryChip, ReadsNvprofsMetricsTogetherButThoseOfLinksAndOfWhatItLacks) {
  for (const std::string& chip : chips) {
    const auto may_lack = [&](const std::string& name) {
      // Blackwell reads constants by loads, and has no cache for them that stalls a warp.
      return name.starts_with("nvlink_") || name.starts_with("pcie_") ||
             (is_integrated(chip) && name.starts_with("dram_")) ||
             (chip.starts_with("GB") && name == "stall_constant_memory_dependency");
    };
    std::vector<MetricRequest> requests;
    std::set<std::string> names;
    for (const MetricRequest& metric : launcher::nvprof_metrics()) {
      if (metric.formula.empty() || may_lack(metric.name)) continue;
      requests.push_back(metric);
      names.merge(metrics_in(metric.formula));
    }
    EXPECT_TRUE(MetricGroup::create(chip, {names.begin(), names.end()}))
        << chip << launcher::find_missing_metric(chip, requests);
    EXPECT_TRUE(can_join_standard_counters(chip, "smsp__inst_executed.sum"));
    std::vector<std::string> with_link = standard_counters(chip).names();
    with_link.emplace_back("pcie__read_bytes.sum");
    EXPECT_EQ(can_join_standard_counters(chip, with_link.back()),
              MetricGroup::create(chip, with_link).has_value())
        << chip;
  }
}

TEST_F(EveryChip, ReadsAllOfNvprofsEventsTogether) {
  std::vector<MetricRequest> events = launcher::resolve_events({"all"});
  std::set<std::string> names;
  for (MetricRequest& event : events) {
    names.merge(metrics_in(event.formula));
    event.optional = false;
  }
  EXPECT_GT(names.size(), 20);
  for (const std::string& chip : chips) {
    EXPECT_TRUE(MetricGroup::create(chip, {names.begin(), names.end()}))
        << launcher::find_missing_metric(chip, events);
    EXPECT_EQ(launcher::find_missing_metric(chip, launcher::resolve_metrics({"all"})), "");
  }
}

TEST_F(EveryChip, TakesAMetricUnderBothItsNamesAtOnce) {
  for (const std::string& chip : chips) {
    if (!MetricGroup::create(chip, {"dram__bytes_op_read.sum"})) continue;
    EXPECT_TRUE(MetricGroup::create(chip, {"dram__bytes_read.sum", "dram__bytes_op_read.sum"}))
        << chip;
  }
}

TEST_F(EveryChip, RefusesAMetricWithoutItsEndingAndSaysSo) {
  for (const std::string& chip : chips) {
    const auto problem = [&](const char* name) {
      return launcher::find_missing_metric(chip, launcher::resolve_metrics({name}));
    };
    EXPECT_EQ(problem("ipc"), "");
    EXPECT_THAT(problem("sm__cycles_active"), ::testing::HasSubstr("sm__cycles_active.sum"));
    EXPECT_THAT(problem("sm__nothing.sum"), ::testing::HasSubstr("has no metric"));
  }
}

}  // namespace
}  // namespace gprof::cuda
