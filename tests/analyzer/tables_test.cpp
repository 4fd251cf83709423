// The typed tables, and what every output that reads them can rely on.
#include "analyzer/present/tables/tables.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>

#include "analyzer/job/job.h"
#include "analyzer/present/details/run_details.h"
#include "analyzer/report/layout.h"
#include "analyzer/report/report.h"
#include "tests/analyzer/generated_trace.h"
#include "tests/support/analyzer_command.h"

namespace gprof::analyzer::tables_test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

testing::Loaded recording(const std::string& name) {
  Job job = load_whole_job(testing::recording_path(name));
  return {std::move(job.trace), std::move(job.analysis)};
}

std::string text_of(const testing::Loaded& loaded, decltype(&write_summary) write) {
  std::ostringstream out;
  write(loaded.trace, loaded.analysis, "app.gprof", out);
  return out.str();
}

std::vector<std::string_view> keys_of(const Table& table) {
  std::vector<std::string_view> keys;
  for (const Column* column : table.columns()) keys.push_back(column->key);
  return keys;
}

bool suits(Value::Kind kind, Unit unit) {
  if (kind == Value::Kind::kSigned || kind == Value::Kind::kUnsigned) {
    return unit >= Unit::kInteger && unit <= Unit::kMoment;
  }
  if (kind == Value::Kind::kReal) return unit >= Unit::kShare && unit <= Unit::kReal;
  if (kind == Value::Kind::kText) return unit == Unit::kText || unit == Unit::kWord;
  if (kind == Value::Kind::kList) return unit == Unit::kTexts || unit == Unit::kIntegers;
  if (kind == Value::Kind::kTable) return unit >= Unit::kTable;
  return unit == (kind == Value::Kind::kFlag ? Unit::kFlag : Unit::kDims);
}

void expect_cells_as_declared(const Table& table) {
  std::set<std::string_view> keys;
  for (const Column* column : table.columns()) {
    EXPECT_TRUE(keys.insert(column->key).second) << column->key;
    EXPECT_FALSE(column->meaning.empty()) << column->key;
    for (std::size_t row = 0; row < table.size(); ++row) {
      const Value value = table.cell(row, *column);
      if (!value.is_known()) continue;
      ASSERT_TRUE(suits(value.kind(), column->unit)) << column->key;
      if (value.kind() != Value::Kind::kTable) continue;
      ASSERT_EQ(value.table().columns(), column->parts) << column->key;
      expect_cells_as_declared(value.table());
    }
  }
}

TEST(TypedTables, WordAValueByItsUnit) {
  EXPECT_EQ(to_words(4096, Unit::kInteger), "4096");
  EXPECT_EQ(to_words(4096, Unit::kCount), "4,096");
  EXPECT_EQ(to_words(4096, Unit::kBytes), "4.00 KiB");
  EXPECT_EQ(to_words(Value(4096).estimated(true), Unit::kDuration), "~4.10 us");
  EXPECT_EQ(to_words(2.5e10, Unit::kBytesPerSecond), "25.0 GB/s");
  EXPECT_EQ(to_words("a\x1b", Unit::kText), "a\\x1b");
  EXPECT_EQ(Value("a\xff").utf8(), "a\ufffd");
  EXPECT_EQ(to_words(Value::nothing(), Unit::kShare), "none");
  EXPECT_EQ(to_words(Value::absent(), Unit::kShare), "");
  EXPECT_EQ(to_words(std::nan(""), Unit::kShare), "not measured");
}

TEST(TypedTables, OneEntryPutsAColumnWhereItReaches) {
  const Columns<int> columns = {
      {"side", Unit::kCount, "side", "Of a square.", GPROF_CELL(row)},
      {"area", Unit::kBytes, "area", "Of it.", GPROF_CELL(row * row), Reach::kEverywhere},
      {"odd", Unit::kCount, "odd", "If so.", GPROF_CELL_IF(row % 2, row), Reach::kOnRequest},
  };
  const Table table = record_of(columns, 64);
  EXPECT_THAT(keys_of(table.reaching(Reach::kEverywhere, {"odd"})), ElementsAre("odd", "area"));
  EXPECT_THROW(std::ignore = table.only({"volume"}), std::logic_error);

  Document document;
  document.table(grid_of(table));
  std::ostringstream text;
  std::ostringstream markdown;
  std::ostringstream json;
  write_text(document, text);
  write_markdown(document, markdown);
  write_json(table, json);
  EXPECT_EQ(text.str(), "Side      Area           Odd\n64    4.00 KiB  not measured\n");
  EXPECT_THAT(markdown.str(), HasSubstr("| `64` | 4.00 KiB | not measured |\n"));
  EXPECT_EQ(json.str(), "{\n  \"side\": 64,\n  \"area\": 4096\n}\n");
}

TEST(TypedTables, EveryCellHasTheTypeThatItsColumnDeclares) {
  for (const char* name : {"tour", "stalls", "ranks"}) {
    const auto [trace, analysis] = recording(name);
    expect_cells_as_declared(report_record(trace, analysis));
    expect_cells_as_declared(launch_table(trace, analysis));
  }
}

TEST(TypedTables, NoReportReadsTheEvents) {
  const auto reports = [](const testing::Loaded& loaded) {
    std::ostringstream json;
    write_json_report(loaded.trace, loaded.analysis, json);
    return json.str() + text_of(loaded, write_summary) + text_of(loaded, write_text_report);
  };
  testing::Loaded loaded = recording("tour");
  const std::string with_events = reports(loaded);
  Trace& trace = loaded.trace;
  [](auto&... events) { (events.clear(), ...); }(trace.ops, trace.calls, trace.ranges, trace.syncs,
                                                 trace.overheads, trace.transfers,
                                                 trace.unified_memory, trace.waits);
  EXPECT_TRUE(reports(loaded) == with_events);
}

// The figures of a recording, with made-up ranks and GPUs in place of its own.
class ThousandRanks : public ::testing::Test {
 protected:
  ThousandRanks() {
    job.trace.processes.resize(1024, job.trace.processes.front());
    job.trace.gpus.resize(1024, job.trace.gpus.front());
    job.analysis.processes.resize(1024);
    job.analysis.times.gpus.clear();
    for (int rank = 0; rank < 1024; ++rank) {
      const std::string number = std::to_string(rank);
      job.trace.processes[rank].label = "rank " + number;
      job.trace.processes[rank].info.rank = 2000 + rank;
      job.trace.processes[rank].finished = rank < 1000;
      job.trace.gpus[rank].label = "GPU " + number;
      job.trace.gpus[rank].info = testing::hopper();
      job.trace.gpus[rank].info.name = rank < 1000 ? "large" : "small";
      GpuUse& use = job.analysis.times.gpus.emplace_back();
      use.used = rank != 5;
      use.busy_share = rank == 7 ? 0.1 : 0.9;
      use.peak_memory_bytes = 1 + rank;
      job.trace.losses.push_back("rank " + number + " lost records");
      job.analysis.notices.push_back({"failed", "Rank " + number + " failed."});
    }
  }

  testing::Loaded job = recording("tour");
};

TEST_F(ThousandRanks, TheHeaderGroupsAndCounts) {
  std::vector<std::string> lines;
  for (const Detail& detail : run_details(job.trace, job.analysis)) lines.push_back(detail.value);
  ASSERT_EQ(lines.size(), 9);
  EXPECT_THAT(std::span(lines).subspan(2, 6),
              ElementsAre("rank 0", "rank 1", "rank 2", "and 1,021 more, 24 unfinished",
                          "1,000 GPUs (large), compute capability 9.0, 132 SMs; busy 10% to 90%, "
                          "but 1 had no work; at most 0.98 KiB allocated on one",
                          "24 GPUs (small), compute capability 9.0, 132 SMs; busy 90%; at most "
                          "1.00 KiB allocated on one"));
  const std::string text = text_of(job, write_text_report);
  EXPECT_THAT(text, HasSubstr("And 1,012 more of the kind failed"));
  EXPECT_THAT(text, Not(HasSubstr("ank 500")));
  EXPECT_LE(std::ranges::count(text_of(job, write_summary), '\n'), 40);
}

TEST_F(ThousandRanks, AGapNamesItsGpuAndAFindingItsRank) {
  job.analysis.idle.large = {
      {.span = {0, 10}, .idle = job.analysis.times.run, .gpu = 7, .next_kind = OpKind::kCopy}};
  job.analysis.findings.at(0).process = 9;
  EXPECT_EQ(idle_gap_table(job.trace, job.analysis).cell(0, "gpu").number(), 7);
  EXPECT_THAT(text_of(job, write_text_report), HasSubstr("GPU 7: unexplained"));
  EXPECT_THAT(text_of(job, write_summary), HasSubstr(" on GPU 7: unexplained"));
  const Table findings = finding_table(job.trace, job.analysis);
  EXPECT_EQ(findings.cell(0, "rank").number(), 2009);
  EXPECT_FALSE(findings.cell(1, "rank").is_known());
}

}  // namespace
}  // namespace gprof::analyzer::tables_test
