// What a file from someone else can't do. All of them are generated.
#include <dlfcn.h>
#include <gmock/gmock.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <sstream>

#include "analyzer/export/export.h"
#include "analyzer/job/job.h"
#include "analyzer/present/next_command.h"
#include "analyzer/text/kernel_names.h"
#include "collector/format/chunk.h"
#include "tests/analyzer/generated_trace.h"
#include "tests/fuzz/every_output.h"
#include "tests/support/analyzer_command.h"

namespace gprof::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kControls = "a\033]0;title\a\033[2J\xc2\x9b\b\177z";

// Puts `text` wherever a trace holds any.
std::string trace_full_of(const std::string& text, GeneratedTrace& trace) {
  trace.run.command = {text, text};
  trace.run.tool_version = trace.run.folder = trace.run.host = trace.run.mode = text;
  format::DeviceInfo device = hopper(text);
  device.name = text;
  GeneratedProcess& app = trace.process({.pid = 1, .host = text, .name = text}, device);
  const format::LaunchShape shape = app.shape(text);
  const format::StringId id = app.text(text);
  app.marker(format::MarkerKind::kPush, 1, text, {.domain = id});
  app.launch(shape, 30, 900'000, {.correlation = app.call(text, 10, 20)});
  app.marker(format::MarkerKind::kPop, 950'000, "", {.domain = id});
  Code code;
  code.line(1).load(32, 4);
  app.measure(shape, code);
  app.write(format::SourceFile{app.text("/src/app.cu"), text, text});
  code.records.front().measurement = 99;
  code.records.front().function = code.records.front().file = id;
  app.write(code.records);
  app.write(format::SourceMeasurement{key_of(shape), 0, text, 99, 1});
  app.record(format::StallRecord{98, id, 0, id, 1, id, 5000});
  app.write(format::StallMeasurement{key_of(shape), 0, 98, 1});
  app.write(format::Disassembly{0, text, {0}, {text}});
  app.write(format::CounterMeasurement{key_of(shape), 0, text, {{text, 1}}, {{text, 1}}});
  app.write(format::Skip{{}, format::kWhatMetrics, text, text});
  app.write(format::ThreadName{kMainThread, text});
  app.write(format::Notice{text, text});
  app.write(format::Loss{1, text});
  const format::LaunchShape replayed = app.shape(text, {.code = 1, .arguments = 1});
  app.launch(replayed, 910'000, 920'000);
  app.replay(replayed, code, {text, 10'000, 10'000}, 0, 1);
  app.write_afterwards(format::TracingCost{key_of(replayed), 1000});
  trace.from_launcher = {format::ReplayTime{1}, format::Skip{{}, format::kWhatSource, text, text}};
  return trace.finish();
}

TEST(Hostile, NoTextOfATraceControlsTheTerminal) {
  GeneratedTrace trace;
  const std::string path = trace_full_of(kControls, trace);
  EXPECT_NO_THROW(write_every_output(path));
  GeneratedTrace other;
  const std::string plain = trace_full_of("plain", other);
  const std::vector<std::vector<std::string>> commands = {
      {kAnalyzeCommand, "diff", plain, path},
      {kAnalyzeCommand, "diff", path, plain, "--markdown"},
      {kAnalyzeCommand, "diff", path, path, "--json"},
      {kAnalyzeCommand, "check", path, path},
      {kAnalyzeCommand, "export", path, "--format", "csv", "--table", "kernels"},
      {kAnalyzeCommand, "export", path, "--format", "csv", "--table", "findings"}};
  for (const std::vector<std::string>& command : commands) {
    const ProgramResult result = run_program(command);
    const std::string shown = result.out + result.err;
    EXPECT_THAT(shown, HasSubstr("title")) << command[1];
    EXPECT_EQ(shown.find_first_of("\033\a\b\177\x9b"), std::string::npos) << shown;
  }
}

TEST(Hostile, NoTextOfAFaultControlsTheTerminal) {
  GeneratedTrace trace;
  GeneratedProcess& app = trace.process();
  const format::LaunchShape shape = app.shape(kControls);
  app.record(format::KernelRecord{.correlation = 1, .shape = shape.id});
  app.write(format::KernelFault{kControls, shape.context, 0, 1, shape.name});
  const std::string path = trace.finish();
  EXPECT_NO_THROW(write_every_output(path));
  EXPECT_THAT(run_analyzer({"check", path, path}).err,
              ::testing::AllOf(HasSubstr("faulted with a\\x1b"), Not(HasSubstr("\033"))));
}

TEST(Hostile, ReplaysOfEndlessTimesAndOfNoProcess) {
  GeneratedTrace trace;
  GeneratedProcess& app = trace.process();
  const format::LaunchShape shape = app.shape("k", {.code = 1, .arguments = 1});
  app.launch(shape, 1, 9999);
  app.replay(shape, Code().load(32, 4), {"part", UINT64_MAX, 9998}, 0, UINT64_MAX);
  app.write_afterwards(format::TracingCost{key_of(shape), INT64_MAX});
  app.write_afterwards(format::KernelFault{"e", UINT32_MAX, UINT32_MAX, 0, UINT32_MAX});
  app.write_afterwards(format::ReplayInfo{12345});
  app.replay(shape, Code().load(32, 4), {"before", 0, 0});
  trace.from_launcher.assign(2, format::ReplayTime{UINT64_MAX});
  const std::string path = trace.finish();
  EXPECT_NO_THROW(write_every_output(path));
  const analyzer::Trace loaded = analyzer::load_whole_job(path).trace;
  EXPECT_EQ(loaded.replay_time, INT64_MAX);
  EXPECT_EQ(loaded.source_samples.size(), 1);
  EXPECT_EQ(analyzer::analyze(loaded).kernels.at(0).main_shape().untraced_median, std::nullopt);
}

TEST(Hostile, ThousandsOfFaultsMakeAFewNotices) {
  GeneratedTrace trace;
  GeneratedProcess& app = trace.process();
  for (std::uint32_t context = 0; context < 2000; ++context) {
    app.write(format::KernelFault{std::to_string(context), context});
  }
  EXPECT_EQ(trace.load().analysis.notices.size(), 16);
}

TEST(Hostile, NoTextOfAnOldLogControlsTheTerminal) {
  const ScratchFolder folder;
  const std::string text = kControls;
  write_file(folder / "log", "# CUDA_DEVICE 0 " + text + "\nNV_Warning: " + text +
                                 "\nmethod,gputime,a\033c\nk,1,2\n");
  EXPECT_NO_THROW(write_every_output(folder / "log"));
  write_file(folder / "log", "method,gputime\nk," + text + "\n");
  EXPECT_THAT(run_program({kAnalyzeCommand, "report", folder / "log"}).err,
              ::testing::AllOf(HasSubstr("\\x1b[2J"), Not(HasSubstr("\033"))));
}

TEST(Hostile, AFileThatATraceNamesIsNeitherOpenedNorRun) {
  const ScratchFolder bait;
  write_file(bait / "program", "#!/bin/sh\n");
  fs::permissions(bait / "program", fs::perms::owner_all);
  GeneratedTrace trace;
  const std::string path = trace_full_of(bait / "program", trace);
  const int watch = ::inotify_init1(IN_NONBLOCK);
  ASSERT_GE(::inotify_add_watch(watch, bait.path().c_str(), IN_ALL_EVENTS), 0);
  std::array<char, 4096> events{};
  write_every_output(path);
  EXPECT_EQ(::read(watch, events.data(), events.size()), -1);
  read_file(bait / "program");
  EXPECT_GT(::read(watch, events.data(), events.size()), 0) << "the watch is blind";
  ::close(watch);
}

TEST(Hostile, ASuggestedCommandKeepsATracesWordsAsWords) {
  for (const std::string word : {"$(echo x)", "`echo x`", "a; echo x", "'; echo x; '", "*", ""}) {
    const std::string command = "printf '[%s]' " + analyzer::as_shell_word(word);
    EXPECT_EQ(run_program({"/bin/sh", "-c", command}).out, "[" + word + "]");
  }
}

TEST(Hostile, AHostsNameCannotLeadAnExportElsewhere) {
  const std::vector<std::pair<std::string, std::string>> names = {{"..", "_."},
                                                                  {"../up", "_._up"},
                                                                  {".profile", "_profile"},
                                                                  {"", "unknown"},
                                                                  {"n-1.a", "n-1.a"}};
  for (const auto& [host, name] : names) {
    GeneratedTrace trace;
    GeneratedProcess& app = trace.process({.pid = 1, .host = host});
    app.launch(app.shape("k"), 1, 2);
    const Loaded run = trace.load();
    std::ostringstream unused;
    export_trace(run.trace, run.analysis, analyzer::export_format("nvprof-trace"),
                 {.path = trace.folder / "%h"}, unused);
    EXPECT_TRUE(fs::is_regular_file(trace.folder / name)) << host;
  }
}

TEST(Hostile, ASmallFileThatExpandsToGigabytesIsRefusedInLittleMemory) {
  const ScratchFolder folder;
  format::Chunk chunk =
      format::compress(1, 0, format::encode_payload(std::vector<format::ApiRecord>(1 << 15)));
  std::string bytes = format::encode_header({.run = 1});
  for (; chunk.sequence < 20'000; ++chunk.sequence) bytes += format::chunk_bytes(chunk);
  write_file(folder / "generated.gprof", bytes);
  // ASan reserves terabytes of addresses, so it needs a cap of its own.
  const std::string cap = ::dlsym(RTLD_DEFAULT, "__asan_init") != nullptr
                              ? "export ASAN_OPTIONS=hard_rss_limit_mb=1000"
                              : "ulimit -v 1000000";
  const ProgramResult result = run_program({"/bin/sh", "-c", cap + R"(; exec "$0" report "$1")",
                                            kAnalyzeCommand, folder / "generated.gprof"});
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.err, HasSubstr("the limit for a trace"));
}

TEST(Hostile, ANameThatDoublesWithEveryFewBytesStaysMangled) {
  std::string name = "_Z1f1A1BIS_S_E";
  for (const char last : std::string_view("123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
    name += std::string("S0_IS") + last + "_S" + last + "_E";
    if (last == '1') {
      EXPECT_EQ(analyzer::demangle(name), "f(A, B<A, A>, B<B<A, A>, B<A, A> >)");
    }
  }
  EXPECT_EQ(analyzer::demangle(name), name);
}

TEST(Hostile, LongNamesOfHostsAndGpusAreNotCopiedWhole) {
  GeneratedTrace trace;
  const analyzer::Trace loaded =
      analyzer::load_whole_job(trace_full_of(std::string(5000, 'a'), trace)).trace;
  EXPECT_EQ(loaded.gpus.at(0).host.size(), 4096);
  EXPECT_EQ(loaded.gpus.at(0).info.name.size(), 4096);
  EXPECT_EQ(loaded.sources.back().path.size(), 4096);
}

TEST(Hostile, AGraphsCountsAreCopiedOnlySoOften) {
  constexpr std::uint32_t kNodes = 3000;
  GeneratedTrace trace;
  GeneratedProcess& app = trace.process();
  format::LaunchShape shape;
  for (std::uint32_t node = 1; node <= kNodes; ++node) {
    shape = app.shape("k", {.grid = {node, 1, 1}});
    app.launch(shape, node, node + 1, {.correlation = 1});
  }
  app.measure_graph(shape, Code().plain(1000), 1, kNodes);
  const std::size_t copies = (256 << 20) / (1000 * sizeof(format::InstructionRecord));
  // Each copy has a little more than its instructions.
  EXPECT_NEAR(analyzer::load_whole_job(trace.finish()).trace.source_samples.size(), copies,
              0.01 * copies);
}

TEST(Hostile, ABlockOfMoreThreadsThanAnIntegerHolds) {
  GeneratedTrace trace;
  GeneratedProcess& app = trace.process();
  app.launch(app.shape("k", {.grid = {1, 1, 1}, .block = {1U << 30, 1U << 30, 1U << 30}}), 1, 9999);
  EXPECT_NO_THROW(write_every_output(trace.finish()));
}

TEST(Hostile, CopiesInARunThatTookNoTimes) {
  GeneratedTrace trace;
  trace.run.mode = format::kMethodAddresses;
  trace.process({.pid = 1, .untimed = true}).copy(1, 2, {.bytes = 8});
  EXPECT_NO_THROW(write_every_output(trace.finish()));
}

TEST(Hostile, TimesTooLateToAddADurationToAreInvalid) {
  constexpr std::uint64_t kLate = 3ULL << 61;
  GeneratedTrace trace;
  GeneratedProcess& app = trace.process();
  app.write(format::ProcessInfo{.pid = 1});  // with no start, nothing else bounds its times
  app.record(format::KernelRecord{.start = kLate, .end = kLate + 1, .shape = app.shape("k").id});
  EXPECT_EQ(analyzer::load_whole_job(trace.finish()).trace.invalid_times, 1);
}

TEST(Hostile, StallsWithNoLinesHaveAJsonReport) {
  GeneratedTrace trace;
  GeneratedProcess& app = trace.process();
  const format::LaunchShape shape = app.shape("k");
  app.launch(shape, 1, 100'000);
  app.record(format::StallRecord{1, shape.name, 16, 0, 0, app.text("long_scoreboard"), 5000});
  app.write(format::StallMeasurement{key_of(shape), 0, 1, 1});
  EXPECT_THAT(run_program({kAnalyzeCommand, "report", "--json", trace.finish()}).out,
              HasSubstr("build with -lineinfo"));
}

TEST(Hostile, MillionsOfByteOrderMarksTakeOnePass) {
  const ScratchFolder folder;
  std::string text = "\xEF\xBB\xBF";
  while (text.size() < 6 << 20) text += text;
  write_file(folder / "log", text + "\nmethod,gputime\nk,1\n");
  EXPECT_EQ(analyzer::load_whole_job(folder / "log").trace.ops.size(), 1);
}

}  // namespace
}  // namespace gprof::testing
