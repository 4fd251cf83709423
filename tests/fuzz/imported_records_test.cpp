// The stacks and collectives that the importers find in the fuzzer's generated seeds.
#include <gtest/gtest.h>

#include <map>
#include <string>
#include <vector>

#include "analyzer/load/import.h"
#include "analyzer/load/torch/fields.h"
#include "tests/fuzz/database_mutation.h"
#include "tests/support/scratch_folder.h"

namespace gprof::testing {
namespace {

using format::CollectiveKind;
using format::CollectiveRecord;

// Of one part.
class ImportedPart {
 public:
  ImportedPart(const std::string& content, format::PartId part) {
    const ScratchFolder folder;
    write_file(folder / "generated", content);
    rank = analyzer::stated_rank(folder / "generated");
    analyzer::import_records(folder / "generated",
                             [&](format::PartId id, format::Payload&& payload) {
                               if (id == part) payloads_.push_back(std::move(payload));
                             },
                             {});
  }

  template <class Record>
  [[nodiscard]] std::vector<Record> all() const {
    std::vector<Record> records;
    for (const format::Payload& payload : payloads_) {
      if (const auto* batch = std::get_if<std::vector<Record>>(&payload))
        records.insert(records.end(), batch->begin(), batch->end());
    }
    return records;
  }

  // From the outermost function, by correlation id.
  [[nodiscard]] std::map<std::uint32_t, std::string> stacks() const {
    std::vector<std::string> texts = {""};
    for (const format::Payload& payload : payloads_) {
      if (const auto* strings = std::get_if<format::Strings>(&payload))
        texts.insert(texts.end(), strings->texts.begin(), strings->texts.end());
    }
    std::map<std::uint32_t, std::string> frames = {{0, ""}};
    for (const auto& frame : all<format::FrameRecord>()) {
      const std::string place = texts[frame.file] + ":" + std::to_string(frame.line) + " ";
      frames[frame.id] =
          frames.at(frame.caller) + (frame.file != 0 ? place : "") + texts[frame.function] + ";";
    }
    std::map<std::uint32_t, std::string> by_call;
    for (const auto& stack : all<format::StackRecord>())
      by_call[stack.correlation] = frames.at(stack.frame);
    return by_call;
  }

  std::optional<int> rank;

 private:
  std::vector<format::Payload> payloads_;
};

std::string torch_seed() {
  return read_file(GPROF_SEEDS_DIR "/generated-torch.json");
}

std::string nsys_seed(const std::string& more_sql = "") {
  return database_from(read_file(GPROF_SEEDS_DIR "/generated-nsys.sql") + more_sql);
}

std::string with_replaced(std::string text, std::string_view old, std::string_view replacement) {
  return text.replace(text.find(old), old.size(), replacement);
}

TEST(ImportedRecords, ADecimalKeepsEveryDigit) {
  using analyzer::torch::scaled_decimal;
  EXPECT_EQ(scaled_decimal("1712195495520871.123", 3), 1712195495520871123);
  EXPECT_EQ(scaled_decimal("1.5e-2", 3), 15);
  EXPECT_EQ(scaled_decimal("1.7E+15", 3), 1700000000000000000);
  EXPECT_EQ(scaled_decimal("-0.0015", 3), -2);
  for (const char* text : {"", "-", "1e", "0x10", "NaN", "1e17", "1e999", "12 "})
    EXPECT_EQ(scaled_decimal(text, 3), std::nullopt) << text;
}

TEST(ImportedRecords, ACallHasItsPythonStackAndABackwardOneThatOfItsForwardOperator) {
  const std::string forward = "train.py:30 step;aten::mm;";
  const std::map<std::uint32_t, std::string> expected = {
      {1, forward},
      {2, forward + "MmBackward0;"},
      {3, "data.py:9 run;data.py:5 load;aten::to;"},
      {4, "train.py:30 step;"},
      {5, "train.py:30 step;"}};
  EXPECT_EQ(ImportedPart(torch_seed(), 1).stacks(), expected);
}

TEST(ImportedRecords, ACollectiveComesFromItsKernelOrElseFromTheAnnotationAroundIt) {
  const ImportedPart part(torch_seed(), 1);
  EXPECT_EQ(part.rank, 1);
  const auto found = part.all<CollectiveRecord>();
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(found[0].kind, CollectiveKind::kReduceScatter);
  EXPECT_EQ(found[0].bytes, 4000 * 2);
  EXPECT_EQ(found[0].ranks, 4);
  EXPECT_EQ(found[0].sequence, 12);
  EXPECT_EQ(found[0].time, 1767189312000400000);
  EXPECT_EQ(found[1].kind, CollectiveKind::kAllGather);
  EXPECT_EQ(found[1].correlation, 5);
  EXPECT_EQ(found[1].bytes, 8 * 16 * 2);
  EXPECT_EQ(found[1].flags, CollectiveRecord::kBytesOfOneRank);
  EXPECT_EQ(found[1].ranks, 0);

  const auto communicator = [](std::string_view old, std::string_view replacement) {
    return ImportedPart(with_replaced(torch_seed(), old, replacement), 1)
        .all<CollectiveRecord>()[0]
        .communicator;
  };
  EXPECT_EQ(communicator(R"("rank": 1)", R"("rank": 2)"), found[0].communicator);
  EXPECT_NE(communicator(R"(Name":"0")", R"(Name":"1")"), found[0].communicator);
  EXPECT_NE(communicator("[0, 1, 2, 3]", "[4, 5, 6, 7]"), found[0].communicator);
}

TEST(ImportedRecords, AnExportHasNativeStacksAndTheCollectivesInNcclsPayloads) {
  const ImportedPart part(nsys_seed(), 1);
  const std::map<std::uint32_t, std::string> expected = {{3, "/opt/app:0 main;/opt/app:0 filter;"}};
  EXPECT_EQ(part.stacks(), expected);
  const auto found = part.all<CollectiveRecord>();
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].kind, CollectiveKind::kAllGather);
  EXPECT_EQ(found[0].communicator, 0x77);
  EXPECT_EQ(found[0].bytes, 0x1000);
  EXPECT_EQ(found[0].flags, CollectiveRecord::kBytesOfOneRank);
  EXPECT_EQ(found[0].ranks, 2);
  EXPECT_EQ(found[0].thread, 101);
}

TEST(ImportedRecords, AnExportStatesTheRankThatItsLauncherGaveIt) {
  EXPECT_EQ(ImportedPart(nsys_seed(), 1).rank, std::nullopt);
  const char* launched =
      "UPDATE TARGET_INFO_SYSTEM_ENV SET value = 'LOCAL_RANK=1;RANK=5;WORLD_SIZE=8' WHERE rowid = "
      "2";
  EXPECT_EQ(ImportedPart(nsys_seed(launched), 1).rank, 5);
}

}  // namespace
}  // namespace gprof::testing
