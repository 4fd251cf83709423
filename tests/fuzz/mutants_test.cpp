// A short run of the fuzzers' mutations, with fixed seeds, on traces generated from recordings.
#include <gtest/gtest.h>

#include <filesystem>
#include <sstream>

#include "analyzer/export/export.h"
#include "analyzer/job/job.h"
#include "tests/fuzz/database_mutation.h"
#include "tests/fuzz/every_output.h"
#include "tests/fuzz/mutation.h"
#include "tests/support/scratch_folder.h"

// In place of libFuzzer's.
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* bytes, std::size_t size,
                                        std::size_t /*room*/) {
  bytes[size / 2] ^= 0x55;
  return size;
}

namespace gprof::testing {
namespace {

constexpr unsigned kMutants = 40;

TEST(Mutants, ATraceWithAGoodHeaderOpensWhateverItsChunksHold) {
  const ScratchFolder folder;
  for (const char* name : {"/gallery/reduction-divergent.gprof", "/addresses/himeno-right.gprof",
                           "/released/format-2.gprof"}) {
    const std::string recording = read_file(GPROF_RECORDINGS_DIR + std::string(name));
    for (unsigned seed = 0; seed < kMutants; ++seed) {
      std::string mutant = recording + recording;
      mutant.resize(LLVMFuzzerCustomMutator(reinterpret_cast<std::uint8_t*>(mutant.data()),
                                            recording.size(), mutant.size(), seed));
      write_file(folder / "generated", mutant);
      EXPECT_NO_THROW(write_every_output(folder / "generated")) << name << ", seed " << seed;
    }
  }
}

void expect_mutants_to_open_or_be_refused(const std::string& name, const std::string& content,
                                          unsigned mutants) {
  const ScratchFolder folder;
  unsigned opened = 0;
  for (unsigned seed = 0; seed < mutants; ++seed) {
    Random random(seed);
    std::string mutant = content;
    (content.starts_with("SQLite") ? mutate_database : mutate_number)(mutant, random);
    if (seed % 8 == 0) mutant.resize(1 + random() % mutant.size());
    write_file(folder / "generated", mutant);
    try {
      write_every_output(folder / "generated");
      ++opened;
    } catch (const format::TraceError& error) {
      EXPECT_TRUE(std::string_view(error.what()).starts_with((folder / "generated").string()));
    }
  }
  EXPECT_GT(opened, 0) << name;
}

TEST(Mutants, AnImportWithExtremeNumbersOpensOrIsRefusedByName) {
  const analyzer::Trace trace =
      analyzer::load_whole_job(GPROF_RECORDINGS_DIR "/gallery/transpose-naive.gprof").trace;
  const analyzer::Analysis analysis = analyzer::analyze(trace);
  for (const char* name : {"legacy-csv", "legacy-log", "nvprof-summary", "nvprof-trace"}) {
    std::ostringstream exported;
    export_trace(trace, analysis, analyzer::export_format(name), {}, exported);
    expect_mutants_to_open_or_be_refused(name, exported.str(), kMutants);
  }
}

TEST(Mutants, ASeedWithExtremeValuesOpensOrIsRefusedByName) {
  for (const auto& seed : std::filesystem::directory_iterator(GPROF_SEEDS_DIR)) {
    const std::string content = read_file(seed.path());
    expect_mutants_to_open_or_be_refused(
        seed.path().filename(),
        seed.path().extension() == ".sql" ? database_from(content) : content, kMutants / 2);
  }
}

}  // namespace
}  // namespace gprof::testing
