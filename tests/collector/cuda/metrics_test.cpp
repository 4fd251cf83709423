// Metric names and formulas, against the real CUPTI where it is installed. It needs no GPU for
// this.
#include <gmock/gmock.h>

#include "collector/cuda/metric_formula.h"
#include "collector/cuda/metric_group.h"
#include "collector/cuda/source_session.h"
#include "collector/launcher/metric_names.h"

namespace gprof::cuda {
namespace {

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

class RealCupti : public ::testing::TestWithParam<const char*> {
  void SetUp() override {
    try {
      load_cupti("");
    } catch (const Error& error) {
      GTEST_SKIP() << error.what();
    }
  }
};

TEST_P(RealCupti, HasOurCountersInOnePassAndOurSourceCounts) {
  const MetricGroup group = standard_counters(GetParam());
  EXPECT_EQ(group.passes(), 1);
  EXPECT_GE(group.names().size(), GetParam() == std::string("GH100") ? 10 : 9);
  EXPECT_GE(SourceSession::find_metrics(GetParam()).size(), 11);
}

TEST_P(RealCupti, RefusesAMetricWithoutItsEndingAndSaysSo) {
  const auto problem = [](const char* name) {
    return launcher::find_missing_metric(GetParam(), launcher::resolve_metrics({name}));
  };
  EXPECT_EQ(problem("ipc"), "");
  EXPECT_THAT(problem("sm__cycles_active"), ::testing::HasSubstr("sm__cycles_active.sum"));
  EXPECT_THAT(problem("sm__nothing.sum"), ::testing::HasSubstr("has no metric"));
}

INSTANTIATE_TEST_SUITE_P(Chips, RealCupti,
                         ::testing::Values("TU102", "GA100", "AD102", "GH100", "GB100", "GB202"));

}  // namespace
}  // namespace gprof::cuda
