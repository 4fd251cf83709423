// Properties of every export, on seeded random traces with hostile text in them.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <random>
#include <sstream>

#include "analyzer/export/export.h"
#include "analyzer/job/job.h"
#include "analyzer/load/tables/table_reader.h"
#include "tests/analyzer/generated_trace.h"

namespace gprof::testing {
namespace {

constexpr unsigned kRoundTripSeeds = 60;

// Writes one random run, and keeps its totals by plain addition.
class RandomRun {
 public:
  explicit RandomRun(unsigned seed) : random_(seed) {
    generated.run.command = {"app", text()};
    GeneratedProcess& app = generated.process();
    std::vector<format::LaunchShape> shapes;
    for (std::uint32_t kernel = below(5); kernel < 5; ++kernel) {
      shapes.push_back(app.shape(name(kernel), {.grid = {1 + below(9999), 1 + below(3), 1},
                                                .block = {1 + below(256), 1 + below(4), 1},
                                                .registers_per_thread = 8 + below(56),
                                                .static_shared_bytes = below(9000),
                                                .dynamic_shared_bytes = below(9000)}));
      if (below(3) == 0) continue;
      app.measure(
          shapes.back(),
          Code(1 + below(5000)).load(4 + below(29), 4).branch(below(2)).shared(1 + below(32), 1));
    }
    for (std::uint32_t left = below(40); left > 0; --left)
      add_work(app, shapes[below(shapes.size())]);
    loaded = generated.load(1'000'000'000'000);
  }

  GeneratedTrace generated;
  Loaded loaded;
  std::uint64_t count = 0;
  analyzer::Time time = 0;

 private:
  std::uint32_t below(std::uint64_t limit) { return random_() % limit; }

  std::string text() {
    constexpr std::array kPieces = {"=",   "+",  "-",    "@",      ",",   ";",   "\"", "\n",
                                    "\r",  "\t", " ",    "'",      "\\",  "%41", "[",  "]",
                                    "=[ ", "#",  "\xff", "\u00e4", "1.5", "sum"};
    std::string joined;
    for (std::uint32_t left = below(6); left > 0; --left) joined += kPieces[below(kPieces.size())];
    return joined;
  }

  // They differ by their number, or as whole words.
  std::string name(std::uint32_t kernel) {
    constexpr std::array kTraps = {"memset", "memcpyHtoD", "Total", "method",
                                   "_Z4blurIfLi3EEvPT_i"};
    return below(3) == 0 ? kTraps[kernel] : text() + "k" + std::to_string(kernel) + text();
  }

  void add_work(GeneratedProcess& app, const format::LaunchShape& shape) {
    // Times of every size, so that each unit is chosen; and work of several streams overlaps.
    const std::uint64_t start = 10'000 + (std::uint64_t{below(1'000'000)} << below(18));
    const std::uint64_t duration = std::uint64_t{below(1000)} << below(25);
    const std::uint32_t stream = kDefaultStream + below(3);
    app.marker(format::MarkerKind::kPush, start - 6000, text());
    const std::uint32_t call = app.call("cuLaunchKernel", start - 5000, start - below(5000));
    app.marker(format::MarkerKind::kPop, start + below(100'000));
    if (const std::uint32_t kind = below(5); kind == 0) {
      app.record(format::MemsetRecord{kEpoch + start, kEpoch + start + duration, call, stream,
                                      below(999), 0, 1});
    } else if (kind == 1) {
      app.copy(start, start + duration,
               {.correlation = call,
                .stream = stream,
                .bytes = std::uint64_t{below(1000)} << below(26),
                .kind = static_cast<format::CopyKind>(below(11)),
                .source = static_cast<format::MemoryKind>(below(8)),
                .flags = static_cast<std::uint8_t>(below(2))});
    } else {
      app.launch(shape, start, start + duration, {.correlation = call, .stream = stream});
    }
    ++count;
    time += static_cast<analyzer::Time>(duration);
  }

  std::mt19937 random_;
};

std::string exported(const Loaded& from, std::string_view name,
                     const analyzer::ExportOptions& options = {}) {
  std::ostringstream out;
  export_trace(from.trace, from.analysis, analyzer::export_format(name), options, out);
  return out.str();
}

std::pair<std::uint64_t, analyzer::Time> gpu_totals(const analyzer::Analysis& analysis) {
  std::pair totals(analysis.activity.memsets.count, analysis.activity.memsets.total.value_or(0));
  for (const auto& kernel : analysis.kernels) {
    totals = {totals.first + kernel.timing.launches, totals.second + *kernel.timing.total};
  }
  for (const auto& kind : analysis.activity.copies) {
    totals = {totals.first + kind.count, totals.second + *kind.total};
  }
  return totals;
}

analyzer::ExportOptions random_options(std::string_view name, std::mt19937& random) {
  if (name.starts_with("nvprof"))
    return {.time_unit = std::array{"", "ms", "us", "ns"}[random() % 4]};
  analyzer::ExportOptions options;
  for (const char* item :
       {"timestamp", "gpustarttimestamp", "gpuendtimestamp", "gridsize", "gridsize3d",
        "threadblocksize", "dynsmemperblock", "stasmemperblock", "regperthread", "streamid",
        "cacheconfigexecuted", "cacheconfigrequested", "warp_serialize", "gld_incoherent",
        "cta_launched", "memtransfersize", "memtransferdir", "memtransferhostmemtype"}) {
    if (random() % 2 == 0) options.columns.emplace_back(item);
  }
  return options;
}

TEST(RoundTrip, ExportImportAndExportAgainIsStableAndKeepsTheTotals) {
  for (unsigned seed = 0; seed < kRoundTripSeeds; ++seed) {
    const RandomRun run(seed);
    std::mt19937 random(seed);
    for (const std::string_view name : {"legacy-csv", "legacy-log", "nvprof-summary",
                                        "nvprof-trace", "nvprof-api", "nvprof-metrics"}) {
      const analyzer::ExportOptions options = random_options(name, random);
      const std::string first = exported(run.loaded, name, options);
      SCOPED_TRACE("seed " + std::to_string(seed) + ":\n" + first);
      write_file(run.generated.folder / "export", first);
      analyzer::Job job = analyzer::load_whole_job(run.generated.folder / "export");
      Loaded again{std::move(job.trace), std::move(job.analysis)};
      ASSERT_EQ(exported(again, name, options), first);
      if (name == "nvprof-api" || name == "nvprof-metrics") continue;
      ASSERT_EQ(gpu_totals(again.analysis), std::pair(run.count, run.time));
    }
  }
}

// Whichever of the two separators a spreadsheet splits at.
void expect_no_formula(const std::string& line) {
  for (const char delimiter : {',', ';'}) {
    analyzer::Cells cells;
    analyzer::split_cells(line, delimiter, cells);
    for (const std::string& cell : cells) {
      const bool is_nvprofs_own = &cell == cells.data() && cell.starts_with("==41== ");
      EXPECT_TRUE(is_nvprofs_own || cell.find_first_of("=+-@") != 0) << line;
    }
  }
}

TEST(RoundTrip, NoTextBreaksARowOrBecomesAFormula) {
  for (unsigned seed = 0; seed < kRoundTripSeeds; ++seed) {
    const RandomRun run(seed);
    for (const auto& [name, header_lines] :
         {std::pair("csv", 1), {"legacy-csv", 6}, {"legacy-log", 5}, {"nvprof-trace", 5}}) {
      std::istringstream text(exported(run.loaded, name));
      std::uint64_t lines = 0;
      for (std::string line; std::getline(text, line); ++lines) expect_no_formula(line);
      if (run.count > 0) {
        ASSERT_EQ(lines, header_lines + run.count) << text.str();
      }
    }
    const auto events = nlohmann::json::parse(exported(run.loaded, "perfetto")).at("traceEvents");
    const auto is_range = [](const auto& event) { return event.value("cat", "") == "nvtx"; };
    ASSERT_EQ(std::count_if(events.begin(), events.end(), is_range), run.count) << seed;
  }
}

}  // namespace
}  // namespace gprof::testing
