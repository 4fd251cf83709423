// gprof-analyze on real recordings. They get recorded again, so what is expected comes from
// arithmetic and from the programs' source, and never from their times.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "analyzer/analysis.h"
#include "analyzer/job/job.h"
#include "analyzer/present/tables/tables.h"
#include "analyzer/text/kernel_names.h"
#include "collector/format/trace_header.h"
#include "tests/support/analyzer_command.h"
#include "tests/support/scratch_folder.h"

namespace gprof::recordings_test {
namespace {

using testing::analyzer_output;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::Not;
using ::testing::Pair;
using testing::recording_path;
using testing::split_at;
using Json = nlohmann::json;
using Strings = std::vector<std::string>;

Json report_of(const std::string& path) {
  return Json::parse(analyzer_output({"report", path, "--json"}));
}

Json kernel_in(const Json& report, const std::string& label) {
  for (const Json& kernel : report.at("kernels")) {
    if (kernel.at("label") == label) return kernel;
  }
  throw std::runtime_error("no kernel " + label);
}

// The rule that each kernel is warned of. Each warning must be at a line marked with that rule, in
// the source as it was recorded.
std::map<std::string, std::string> warnings_at_planted_lines(const std::string& name) {
  const analyzer::Trace trace = analyzer::load_whole_job(recording_path(name)).trace;
  const Json report = report_of(recording_path(name));
  std::map<std::string, std::string> rules;
  for (const Json& finding : report.at("findings")) {
    if (finding.at("severity") != "warning" || finding.at("kernel").is_null()) continue;
    const std::string rule = finding.at("rule");
    const std::string kernel = analyzer::qualified_name(finding.at("kernel").get<std::string>());
    EXPECT_TRUE(rules.emplace(kernel, rule).second) << "two warnings for " << kernel;
    const auto source = std::ranges::find(trace.sources, finding.at("file").get<std::string>(),
                                          &analyzer::Source::path);
    if (source == trace.sources.end()) throw std::runtime_error("no source for " + kernel);
    EXPECT_THAT(std::string(source->line(finding.at("line")).value_or("")),
                HasSubstr("// fault: " + rule));
  }
  return rules;
}

const auto kToursFaults = ElementsAre(Pair("mix_divergent", "divergent-branch"),
                                      Pair("transpose_conflicting", "bank-conflict"),
                                      Pair("weigh_structs", "uncoalesced-global"));

// The latest, and the one that is kept for good of each format.
Strings tours() {
  Strings names = {"tour"};
  for (std::uint32_t version = 1; version <= format::kFormatVersion; ++version) {
    names.push_back("released/format-" + std::to_string(version));
  }
  return names;
}

using EveryTour = ::testing::TestWithParam<std::string>;
INSTANTIATE_TEST_SUITE_P(Recording, EveryTour, ::testing::ValuesIn(tours()));

TEST_P(EveryTour, WarnsAtTheThreePlantedLinesAndOfNoFixedKernel) {
  EXPECT_THAT(warnings_at_planted_lines(GetParam()), kToursFaults);
  const Json report = report_of(recording_path(GetParam()));
  EXPECT_EQ(report.at("complete"), true);
  EXPECT_EQ(report.at("not_measured"), Json::array());
  ASSERT_EQ(report.at("kernels").size(), 6);
  for (const Json& kernel : report.at("kernels")) {
    EXPECT_EQ(kernel.at("launches"), 1) << "a replay was counted";
    EXPECT_EQ(kernel.at("timed_launches"), 1);
  }
}

TEST_P(EveryTour, CountsFollowFromItsSizes) {
  const Json report = report_of(recording_path(GetParam()));
  // One float of each 32-byte particle; a warp of 32 on one bank; every warp split once.
  EXPECT_EQ(kernel_in(report, "weigh_structs").at("global_load_efficiency"), 4.0 / 32);
  EXPECT_EQ(kernel_in(report, "transpose_conflicting").at("shared_bank_conflicts"),
            4096 * 4096 / 32 * 31);
  EXPECT_EQ(kernel_in(report, "mix_divergent").at("divergent_branches"), (1 << 22) / 32);
  EXPECT_EQ(kernel_in(report, "weigh_arrays").at("global_load_efficiency"), 1);
  EXPECT_EQ(kernel_in(report, "transpose_padded").at("shared_bank_conflicts"), 0);
  EXPECT_EQ(kernel_in(report, "mix_in_pairs").at("divergent_branches"), 0);
}

TEST_P(EveryTour, ExportsAsTheOldCsvLog) {
  const Strings lines = split_at(
      '\n', analyzer_output({"export", recording_path(GetParam()), "--format", "legacy-csv"}));
  ASSERT_GT(lines.size(), 6);
  EXPECT_THAT(Strings(lines.begin(), lines.begin() + 6),
              ElementsAre("# CUDA_PROFILE_LOG_VERSION 2.0", MatchesRegex("# CUDA_DEVICE 0 .+"),
                          "# CUDA_CONTEXT 1", "# CUDA_PROFILE_CSV 1",
                          MatchesRegex("# TIMESTAMPFACTOR [0-9a-f]{16}"),
                          "method,gputime,cputime,occupancy"));
  Strings kernels;
  std::map<std::string, int> transfers;
  for (const std::string& row : Strings(lines.begin() + 6, lines.end())) {
    const std::string method = split_at(',', row).at(0);
    if (method.starts_with("_Z")) {
      kernels.push_back(analyzer::qualified_name(analyzer::demangle(method)));
      EXPECT_THAT(row, MatchesRegex(R"([^,]+(,[0-9]+\.[0-9]{3}){2},[01]\.[0-9]{3})"));
    } else {
      ++transfers[method];
      EXPECT_THAT(row, MatchesRegex(R"([^,]+(,[0-9]+\.[0-9]{3}){2})"));
    }
  }
  EXPECT_THAT(kernels, ElementsAre("weigh_structs", "weigh_arrays", "transpose_conflicting",
                                   "transpose_padded", "mix_divergent", "mix_in_pairs"));
  // Five arrays begin as copies and four as zeros; each kernel's result is read back.
  EXPECT_THAT(transfers,
              ElementsAre(Pair("memcpyDtoH", 6), Pair("memcpyHtoD", 5), Pair("memset", 4)));
}

TEST(TourRecording, CutAtAnyLengthItOpensAndSaysSo) {
  const testing::ScratchFolder folder;
  const std::string cut = folder / "cut.gprof";
  const std::string whole = testing::read_file(recording_path("tour"));
  std::set<std::size_t> lengths = {whole.size() - 1};
  for (std::size_t length = format::kTraceHeaderBytes; length < whole.size(); length += 211) {
    lengths.insert(length);
  }
  std::size_t kernels = 0;
  for (const std::size_t length : lengths) {
    SCOPED_TRACE(length);
    testing::write_file(cut, whole.substr(0, length));
    const Json report = report_of(cut);
    EXPECT_EQ(report.at("complete"), false);
    EXPECT_THAT(analyzer_output({"report", cut}), HasSubstr("incomplete"));
    EXPECT_GE(report.at("kernels").size(), kernels) << "more bytes gave fewer kernels";
    kernels = report.at("kernels").size();
  }
  EXPECT_EQ(kernels, 6);
}

TEST(KnownAnswersRecording, MatchesArithmetic) {
  constexpr int kWarps = 4096 * 256 / 32;
  struct ForEachWarp {
    const char* kernel;
    int actual;
    int ideal;
  };
  const Json report = report_of(recording_path("known_answers"));
  for (const ForEachWarp sectors : {ForEachWarp{"load_contiguous", 4, 4},
                                    {"load_offset", 5, 4},
                                    {"load_strided", 32, 4},
                                    {"load_broadcast", 1, 1},
                                    {"load_float4", 16, 16}}) {
    const Json kernel = kernel_in(report, sectors.kernel);
    EXPECT_EQ(kernel.at("global_load_sectors"), sectors.actual * kWarps) << sectors.kernel;
    EXPECT_EQ(kernel.at("global_load_ideal_sectors"), sectors.ideal * kWarps) << sectors.kernel;
  }
  for (const ForEachWarp waves : {ForEachWarp{"shared_stride<32>", 32, 1},
                                  {"shared_stride<33>", 1, 1},
                                  {"shared_float4", 4, 4}}) {
    const Json kernel = kernel_in(report, waves.kernel);  // it does a store and a load
    EXPECT_EQ(kernel.at("shared_wavefronts"), 2 * waves.actual * kWarps) << waves.kernel;
    EXPECT_EQ(kernel.at("shared_ideal_wavefronts"), 2 * waves.ideal * kWarps) << waves.kernel;
  }
  const Json branching = kernel_in(report, "branch_by_lane");
  EXPECT_EQ(branching.at("divergent_branches"), kWarps);
  EXPECT_NEAR(branching.at("active_lanes").get<double>(), 16.5, 0.5);

  std::set<std::string> warned;
  for (const Json& kernel : report.at("kernels")) {
    for (const Json& finding : report.at("findings")) {
      if (finding.at("severity") == "warning" && finding.at("kernel") == kernel.at("name")) {
        warned.insert(kernel.at("label").get<std::string>());
      }
    }
  }
  EXPECT_THAT(warned, ElementsAre("branch_by_lane", "load_strided", "shared_stride<32>"));
}

TEST(RanksRecording, TwoRanksShareOneAxisAndOneGpu) {
  EXPECT_THAT(warnings_at_planted_lines("ranks"), kToursFaults);
  const Json report = report_of(recording_path("ranks"));
  EXPECT_EQ(report.at("complete"), true);
  EXPECT_EQ(report.at("gpus").size(), 1);
  ASSERT_EQ(report.at("processes").size(), 2);
  EXPECT_EQ(report.at("processes")[0].at("rank"), 0);
  EXPECT_EQ(report.at("processes")[1].at("rank"), 1);
  for (const Json& kernel : report.at("kernels")) EXPECT_EQ(kernel.at("launches"), 2);

  const analyzer::Trace trace = analyzer::load_whole_job(recording_path("ranks")).trace;
  std::map<analyzer::Index, int> launches;
  analyzer::Time summed = 0;
  for (const analyzer::GpuOp& op : trace.ops) {
    const analyzer::Index process = trace.context_of(op).process;
    launches[process] += op.kind == analyzer::OpKind::kKernel ? 1 : 0;
    summed += op.span.duration();
    EXPECT_GE(op.span.start, trace.processes[process].life.start);
    EXPECT_LE(op.span.end, trace.processes[process].life.end);
  }
  EXPECT_THAT(launches, ElementsAre(Pair(0, 6), Pair(1, 6)));
  // They ran side by side, so the run is shorter than their lives laid end to end.
  EXPECT_LT(trace.duration,
            trace.processes[0].life.duration() + trace.processes[1].life.duration());
  const analyzer::Time busy = analyzer::analyze(trace).times.busy;
  EXPECT_GT(busy, 0);
  EXPECT_LE(busy, summed);
}

TEST(PyTorchRecording, EachStepHoldsItsThreePhases) {
  const analyzer::Trace trace = analyzer::load_whole_job(recording_path("pytorch")).trace;
  std::map<analyzer::Index, Strings> phases;
  for (const analyzer::Range& range : trace.ranges) {
    const analyzer::Index enclosing =
        trace.range_of({.span = {range.span.start - 1, range.span.start}, .thread = range.thread});
    if (enclosing == analyzer::kNone) continue;
    const analyzer::Range& outer = trace.ranges[enclosing];
    if (trace.texts[outer.text] != "step") continue;
    phases[enclosing].push_back(trace.texts[range.text]);
    EXPECT_LE(range.span.end, outer.span.end);
  }
  EXPECT_EQ(phases.size(), 8);
  EXPECT_THAT(phases, Each(Pair(::testing::_, ElementsAre("forward", "backward", "optimizer"))));

  // The optimizer launches three kernels for each of the 20 parameters, once it has momenta.
  std::map<analyzer::Index, int> launches;
  for (const analyzer::GpuOp& op : trace.ops) {
    if (op.kind != analyzer::OpKind::kKernel || op.call == analyzer::kNone) continue;
    const analyzer::Index range = trace.range_of(trace.calls[op.call]);
    if (range != analyzer::kNone && trace.texts[trace.ranges[range].text] == "optimizer") {
      ++launches[range];
    }
  }
  ASSERT_EQ(launches.size(), 8);
  launches.erase(launches.begin());
  EXPECT_THAT(launches, Each(Pair(::testing::_, 3 * 20)));
}

TEST(TourRecording, OneKernelInDepthHasItsUnitsAndOnlyItsOwnFinding) {
  const std::string path = recording_path("tour");
  EXPECT_THAT(analyzer_output({"report", path, "--kernel", "conflicting"}),
              ::testing::AllOf(HasSubstr("bound by memory: shared memory at "),
                               HasSubstr("\nInstruction mix\n"), HasSubstr("[bank-conflict]"),
                               ::testing::Not(HasSubstr("weigh_structs"))));
  EXPECT_THAT(analyzer_output({"report", path, "--kernel", "conflicting", "--markdown"}),
              HasSubstr("### Units\n\n| Unit | Busy, of peak |\n"));
}

TEST(TourRecording, EveryFigureIsInEveryOutputOnce) {
  const Json kernel = report_of(recording_path("tour"))["kernels"][0];
  const std::string text = analyzer_output({"report", recording_path("tour")});
  const std::string csv =
      analyzer_output({"export", recording_path("tour"), "--format", "csv", "--table", "kernels"});
  std::istringstream header(csv.substr(0, csv.find('\r')));
  std::multiset<std::string> columns;
  for (std::string column; std::getline(header, column, ',');) columns.insert(column);
  const analyzer::Table figures =
      analyzer::shape_table({}, {}).reaching(analyzer::Reach::kEverywhere);
  ASSERT_FALSE(figures.columns().empty());
  for (const analyzer::Column* figure : figures.columns()) {
    const std::string key(figure->key);
    EXPECT_TRUE(kernel.contains(key) && kernel["shapes"][0].contains(key)) << key;
    EXPECT_EQ(columns.count(key) + columns.count(key + "_share"), 1) << key;
    EXPECT_THAT(text, HasSubstr("\n  " + std::string(figure->label) + "  "));
  }
}

TEST(PyTorchRecording, WorkInNoRangeIsShownAndExplained) {
  const Json report = report_of(recording_path("pytorch"));
  const auto step = std::ranges::find(
      report["nvtx"], "step", [](const Json& range) { return range["name"].get<std::string>(); });
  std::int64_t ops = report["memsets"]["count"];
  for (const Json& kind : report["copies"]) ops += kind["count"].get<std::int64_t>();
  for (const Json& kernel : report["kernels"]) ops += kernel["launches"].get<std::int64_t>();
  // The other ranges lie within the steps.
  EXPECT_EQ(report["nvtx_outside"]["gpu_ops"], ops - (*step)["gpu_ops"].get<std::int64_t>());
  EXPECT_THAT(analyzer_output({"report", recording_path("pytorch")}),
              HasSubstr("A range holds only what its own thread launched."));
  EXPECT_TRUE(report_of(recording_path("tour"))["nvtx_outside"].is_null());
}

TEST(PyTorchRecording, LabelsAreDistinctWithoutNumbering) {
  const analyzer::Trace trace = analyzer::load_whole_job(recording_path("pytorch")).trace;
  std::set<std::string> labels;
  for (const analyzer::Kernel& kernel : trace.kernels) labels.insert(kernel.label);
  EXPECT_GT(labels.size(), 10);
  EXPECT_EQ(labels.size(), trace.kernels.size());
  EXPECT_THAT(labels, Each(Not(HasSubstr(" #"))));
}

}  // namespace
}  // namespace gprof::recordings_test
