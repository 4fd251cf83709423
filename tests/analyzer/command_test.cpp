// gprof-analyze as a process, on generated traces.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "analyzer/job/job.h"
#include "analyzer/report/report.h"
#include "collector/format/trace_header.h"
#include "tests/analyzer/generated_trace.h"
#include "tests/support/analyzer_command.h"

namespace gprof::testing {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Strings = std::vector<std::string>;

ProgramResult export_csv(const std::string& trace, Strings more = {}) {
  more.insert(more.begin(), {"export", trace, "--format", "legacy-csv"});
  return run_analyzer(more);
}

Json report(const std::string& trace) {
  return Json::parse(run_analyzer({"report", trace, "--json"}).out);
}

::testing::AssertionResult has(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "'" << part << "' is not in:\n" << text;
}

// A copy, then a transpose whose call holds a pause of 100 us.
class Command : public ::testing::Test {
 protected:
  Command() {
    app.copy(10'000, 10'832,
             {.correlation = app.call("cuMemcpyHtoD_v2", 7000, 12'000),
              .bytes = 4096,
              .kind = format::CopyKind::kHtoD});
    const auto call = app.call("cuLaunchKernel", 20'000, 128'000);
    app.overhead(format::OverheadKind::kMeasuring, 21'000, 121'000, call);
    app.launch(kernel, 130'000, 579'168, {.correlation = call});
    app.measure(kernel, Code().line(2).load(4, 4).store(32, 4), call);
    app.write(format::SourceFile{app.text("/src/app.cu"), "{\n  out[x * n + y] = in[y * n + x];"});
  }

  GeneratedTrace generated;
  GeneratedProcess& app = generated.process();
  format::LaunchShape kernel = app.shape("_Z9transposePf", {.registers_per_thread = 64});
};

TEST_F(Command, JsonHasThePublicKeys) {
  const Json json = report(generated.finish());
  EXPECT_EQ(json.at("schema"), 1);
  EXPECT_EQ(json.at("complete"), true);
  const Json launches = Json::parse(R"({
    "launches": 1, "timed_launches": 1, "total_ns": 449168, "median_ns": 449168,
    "registers_per_thread": 64, "static_shared_bytes": 0, "dynamic_shared_bytes": 0,
    "theoretical_occupancy": 0.5, "achieved_occupancy": null, "global_load_efficiency": 1,
    "global_store_efficiency": 0.125, "shared_bank_conflicts": 0, "branches": 0,
    "divergent_branches": 0, "instructions": 65536})");
  const Json expected = Json::parse(R"json({
    "/kernels/0/name": "transpose(float*)", "/kernels/0/mangled_name": "_Z9transposePf",
    "/copies": [{"kind": "HtoD", "count": 1, "bytes": 4096, "total_ns": 832}],
    "/findings/0/rule": "uncoalesced-global", "/findings/0/severity": "warning",
    "/findings/0/kernel": "transpose(float*)", "/findings/0/file": "/src/app.cu",
    "/findings/0/line": 2, "/findings/0/ratio": 8,
    "/not_measured/0/kernel": "transpose(float*)", "/not_measured/0/what": "counters",
    "/time/busy_share": 0.5})json");
  for (const auto& [key, value] : launches.items()) {
    EXPECT_EQ(json["kernels"][0].at(key), value) << key;
    EXPECT_EQ(json["kernels"][0]["shapes"][0].at(key), value) << key;
  }
  for (const auto& [path, value] : expected.items()) {
    EXPECT_EQ(json.at(Json::json_pointer(path)), value) << path;
  }
}

TEST_F(Command, SumsOverAGraphsNodesGiveRatiosButNoCountsForOneLaunch) {
  const auto graph = app.call("cuGraphLaunch", 0, 1);
  const auto first = app.shape("node", {.grid = {1, 1, 1}});
  app.launch(first, 0, 80'000, {.correlation = graph, .graph = 1});
  app.launch(app.shape("node"), 80'000, 880'000, {.correlation = graph, .graph = 1});
  app.measure_graph(first, Code().line(1).load(32, 4).shared(1, 1).branch(0), graph, 2);
  const std::string trace = generated.finish();

  const Json json = report(trace);
  const Json& node = json["kernels"][0];
  EXPECT_EQ(node["global_load_efficiency"], 0.125);
  EXPECT_EQ(node["active_lanes"], 32);
  for (const char* key : {"instructions", "branches", "divergent_branches", "shared_bank_conflicts",
                          "shared_wavefronts", "global_load_sectors", "achieved_occupancy"}) {
    EXPECT_EQ(node.at(key), nullptr) << key;
    EXPECT_EQ(node["shapes"][1].at(key), nullptr) << key;
  }
  EXPECT_EQ(json["findings"][0]["time_at_stake_ns"], 880'000 * 28 / 32);
  EXPECT_TRUE(has(json["findings"][0]["message"], "sums over 2 nodes"));
  EXPECT_EQ(json["not_measured"][0]["code"], "graph");
  EXPECT_EQ(json["not_measured"][1]["code"], "graph-summed");
  const std::string text = run_analyzer({"report", trace}).out;
  EXPECT_TRUE(has(text, "not measured: summed over several nodes"));
  EXPECT_FALSE(has(text, "--measure-graphs"));
}

TEST_F(Command, ConflictsAreUnknownWithoutAnIdeal) {
  const auto shape = app.shape("no_ideal");
  app.measure(shape, Code().shared(32, 0), app.launch(shape, 0, 900'000));
  const std::string trace = generated.finish();
  EXPECT_EQ(report(trace)["kernels"][0].at("shared_bank_conflicts"), nullptr);
  EXPECT_TRUE(
      has(run_analyzer({"report", trace}).out, "not measured: the GPU gave no ideal count"));
}

TEST_F(Command, LongNamesAreKeptWhole) {
  const std::string name = "_Z" + std::string(10'000, 'k');
  app.launch(app.shape(name + "1"), 0, 900'000);
  app.launch(app.shape(name + "2"), 0, 800'000);
  const std::string trace = generated.finish();
  const Json kernels = report(trace)["kernels"];
  EXPECT_EQ(kernels[0]["name"], name + "1");
  EXPECT_EQ(kernels[1]["mangled_name"], name + "2");
  EXPECT_NE(kernels[0]["label"], kernels[1]["label"]);
  EXPECT_TRUE(has(export_csv(trace).out, "\n" + name + "2,800.000,"));
}

TEST_F(Command, ListsTheInstructionsOfMatchingKernels) {
  const std::string trace = generated.finish();
  EXPECT_TRUE(has(run_analyzer({"report", trace, "--instructions", "^trans|x"}).out,
                  "32 sectors, ideal 4"));
  EXPECT_EQ(run_analyzer({"report", trace, "--instructions", "absent"}).exit_code, 2);
  EXPECT_EQ(run_analyzer({"report", trace, "--instructions", "("}).exit_code, 2);
}

TEST_F(Command, TextShowsTheTimeTheFindingAndItsLine) {
  const std::string trace = generated.finish();
  for (const auto& result :
       {run_analyzer({"report", trace}), run_analyzer({"report", trace, "--summary"})}) {
    EXPECT_EQ(result.exit_code, 0);
    EXPECT_TRUE(has(result.out, "GPU busy 50% of 900 us. Kernels 449 us, copies 832 ns."));
    EXPECT_TRUE(has(result.out, "app.cu:2"));
    EXPECT_TRUE(has(result.out, "out[x * n + y] = in[y * n + x];"));
    EXPECT_TRUE(has(result.out, "the run ended before it could be measured"));
  }
}

TEST_F(Command, SummaryFitsOneScreenHoweverMuchThereIs) {
  app.ends = false;
  for (int number = 0; number < 30; ++number) {
    const std::string text = std::to_string(number) + std::string(900, 'w');
    const auto shape = app.shape(text);
    app.measure(shape, Code().store(32, 4).shared(8, 1), app.launch(shape, 0, 900'000));
    app.write(format::Skip{key_of(shape), "counters", "code", text});
    app.write(format::Notice{"code", "notice " + text});
  }
  const std::string out = run_analyzer({"report", "--summary", generated.finish()}).out;
  EXPECT_LE(lines_of(out).size(), 40);
  for (const std::string& line : lines_of(out)) EXPECT_LE(line.size(), 100) << line;
  EXPECT_TRUE(out.starts_with("! notice 0") || out.starts_with("! notice\n"));
  EXPECT_TRUE(has(out, "incomplete"));
  EXPECT_TRUE(has(out, "-lineinfo"));
}

TEST(EmptyTrace, IsNeverASuccess) {
  GeneratedTrace no_cuda;
  const std::string trace = no_cuda.finish();
  EXPECT_TRUE(has(run_analyzer({"report", trace, "--summary"}).out, "did not use CUDA"));
  EXPECT_EQ(report(trace)["notices"][0]["code"], "no-cuda");
  EXPECT_EQ(lines_of(export_csv(trace).out).size(), 6);

  GeneratedTrace clash;
  clash.process({.pid = 1}, {}).write(format::Notice{"cupti-in-use", "The program uses CUPTI."});
  EXPECT_EQ(run_analyzer({"report", clash.finish(), "--summary"}).out,
            "! The program uses CUPTI.\n");
}

TEST_F(Command, BadInputGetsOneMessage) {
  const std::string trace = generated.finish();
  const std::string other = generated.folder / "other";
  expect_refusal(run_analyzer({"report", other}), other);
  expect_refusal(run_analyzer({"report", generated.folder.path()}), "folder");
  write_file(other, "not a trace at all");
  expect_refusal(run_analyzer({"report", other}), "is not a gprof-cuda trace");
  std::string newer = read_file(trace);
  newer[8] = static_cast<char>(format::kFormatVersion + 1);
  write_file(other, newer);
  expect_refusal(export_csv(other), "newer");
  expect_refusal(run_analyzer({"report", other, "--json"}), "newer");
  write_file(other, "");
  expect_refusal(run_analyzer({"report", other}), "is empty");
  expect_refusal(export_csv(trace, {"--context", "-1"}), "-1");
  expect_refusal(run_analyzer({}), "report, export, diff, check or schema");
  expect_refusal(run_analyzer({"report"}), "TRACE");
  expect_refusal(run_analyzer({"report", trace, "--html", "--summary"}), "--summary");
  expect_refusal(run_analyzer({"export", trace, "--format", "xml"}), "legacy-csv");
  EXPECT_EQ(run_analyzer({"--version"}).out, "gprof-analyze " GPROF_VERSION "\n");
}

TEST_F(Command, ATraceCutAtAnyByteOpensAndSaysSo) {
  const std::string whole = read_file(generated.finish());
  const std::string cut = generated.folder / "cut";
  for (std::size_t size = format::kTraceHeaderBytes; size < whole.size(); ++size) {
    write_file(cut, whole.substr(0, size));
    const analyzer::Trace trace = analyzer::load_whole_job(cut).trace;
    std::ostringstream out;
    write_text_report(trace, analyzer::analyze(trace), "TRACE", out);
    ASSERT_TRUE(has(out.str(), "This trace is incomplete")) << size;
    if (size % 200 != 0) continue;
    const ProgramResult result = run_analyzer({"report", cut, "--json"});
    ASSERT_EQ(result.exit_code, 0) << size;
    ASSERT_EQ(Json::parse(result.out).at("complete"), false) << size;
  }
  write_file(cut, whole.substr(0, format::kTraceHeaderBytes - 1));
  expect_refusal(run_analyzer({"report", cut}), "header");
}

TEST_F(Command, HostileTextStaysText) {
  const std::string override_direction = {'\xe2', '\x80', '\xae'};
  const std::string text = "=a,\"b\"\n\x1b[2J\xc2\x9b" + override_direction;
  const std::string broken = text + "\xff";
  auto& odd = generated.process({.pid = 2, .host = text, .name = text});
  const auto shape = odd.shape(broken);
  odd.measure(shape, Code().line(1).store(32, 4), odd.launch(shape, 0, 900'000));
  odd.write(format::SourceFile{odd.text("/src/app.cu"), "\x1b[2J" + override_direction, text});
  odd.write(format::CounterMeasurement{.key = key_of(shape), .metrics = {{text, 1}}});
  odd.write(format::Skip{{}, "counters", text, text});
  odd.write(format::Notice{text, text});
  odd.write(format::Loss{1, text});
  odd.marker(format::MarkerKind::kPush, 1, broken, {.domain = odd.text(text)});
  odd.call(broken, 1, 2);
  generated.run.command.push_back(text);
  const std::string trace = generated.finish();

  const ProgramResult csv = export_csv(trace, {"--context", "1"});  // its host sorts first
  EXPECT_EQ(lines_of(csv.out).back(),
            "%3Da%2C%22b%22%0A%1B%5B2J%C2%9B%E2%80%AE%FF,900.000,0.000,1.000");
  EXPECT_EQ(report(trace)["kernels"][0]["name"], text + "\uFFFD");
  for (const ProgramResult& result :
       {run_analyzer({"report", trace}), run_analyzer({"report", trace, "--summary"}),
        run_analyzer({"report", trace, "--json"}), export_csv(trace),
        run_analyzer({"report", broken})}) {
    for (const char letter : result.out + result.err) {
      ASSERT_TRUE(letter == '\n' || (letter >= ' ' && letter <= '~')) << result.out << result.err;
    }
  }
}

TEST_F(Command, NumbersKeepTheirPointInAGermanLocale) {
  const std::string locales = generated.folder.path();
  const RunOptions german{.environment = {"LOCPATH=" + locales, "LC_ALL=de_DE"}};
  run_program({"/usr/bin/env", "localedef", "-i", "de_DE", "-f", "ISO-8859-1", locales + "/de_DE"});
  if (run_program({"/usr/bin/env", "locale", "decimal_point"}, german).out != ",\n") {
    GTEST_SKIP() << "a German locale can't be built here";
  }
  const std::string trace = generated.finish();
  EXPECT_TRUE(has(run_analyzer({"report", trace}, german).out, "8.0x"));
  EXPECT_TRUE(has(run_analyzer({"report", trace, "--json"}, german).out, ": 0.125,"));
  EXPECT_TRUE(
      has(run_analyzer({"export", trace, "--format", "legacy-csv"}, german).out, ",0.500\n"));
}

TEST_F(Command, LegacyCsvHasTheOldLayoutInGpuOrder) {
  const auto graph = app.call("cuGraphLaunch", 600'000, 603'000);
  app.copy(700'000, 701'000,
           {.correlation = graph,
            .graph = 1,
            .kind = format::CopyKind::kDtoH,
            .flags = format::CopyRecord::kAsync});
  app.record(format::MemsetRecord{kEpoch + 650'000, kEpoch + 650'050, graph, 7, 64, 0, 1, 1});
  app.launch(kernel, 800'000, 999'000,
             {.correlation = app.call("cuLaunchKernel", 799'000, 799'004),
              .flags = format::KernelRecord::kInstrumented});
  app.launch(kernel, 9, 1);
  const ProgramResult result = export_csv(generated.finish());
  EXPECT_EQ(result.out,
            "# CUDA_PROFILE_LOG_VERSION 2.0\n"
            "# CUDA_DEVICE 0 Generated GPU\n"
            "# CUDA_CONTEXT 1\n"
            "# CUDA_PROFILE_CSV 1\n"
            "# TIMESTAMPFACTOR 17979cfe362a0000\n"
            "method,gputime,cputime,occupancy\n"
            "memcpyHtoD,0.832,5.000\n"
            "_Z9transposePf,449.168,8.000,0.500\n"
            "memset,0.050,3.000\n"
            "memcpyDtoHasync,1.000,0.000\n"
            "_Z9transposePf,449.168,0.004,0.500\n");
  EXPECT_TRUE(has(result.err, "1 row left out"));
  EXPECT_TRUE(has(result.err, "1 row with an estimated gputime"));
}

TEST_F(Command, SeveralContextsAreNeverMixedOrDroppedSilently) {
  app.launch(app.shape("second", {.context = 5}), 0, 1000);
  const std::string trace = generated.finish();
  const ProgramResult busiest = export_csv(trace);
  EXPECT_EQ(lines_of(busiest.out).size(), 6 + 2);
  EXPECT_TRUE(has(busiest.err, "wrote only context 1"));

  EXPECT_EQ(export_csv(trace, {"-o", generated.folder / "log_%p_%d.csv"}).exit_code, 0);
  EXPECT_EQ(read_file(generated.folder / "log_41_0.csv"), busiest.out);
  const Strings second = lines_of(read_file(generated.folder / "log_41_1.csv"));
  EXPECT_EQ(second.at(2), "# CUDA_CONTEXT 2");
  EXPECT_EQ(second.at(6), "second,1.000,0.000,1.000");
  expect_refusal(export_csv(trace, {"--context", "3"}), "no context 3");
}

TEST_F(Command, AFailedWriteIsAnErrorAndATraceIsNeverOverwritten) {
  const std::string trace = generated.finish();
  const std::string before = read_file(trace);
  fs::create_symlink(trace, generated.folder / "link.csv");
  expect_refusal(export_csv(trace, {"-o", trace}), "is a trace");
  expect_refusal(export_csv(trace, {"-o", generated.folder / "link.csv"}), "is a trace");
  EXPECT_EQ(read_file(trace), before);

  expect_refusal(export_csv(trace, {"-o", generated.folder / "absent/log.csv"}), "cannot write");
  expect_refusal(export_csv(trace, {"-o", "/dev/full"}), "No space left");
  expect_refusal(
      run_program({"/bin/sh", "-c", R"("$0" report "$1" >/dev/full)", kAnalyzeCommand, trace}),
      "No space left");
}

}  // namespace
}  // namespace gprof::testing
