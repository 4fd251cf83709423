// What a reader refuses, on generated traces.
#include <gmock/gmock.h>

#include "collector/format/chunk.h"
#include "collector/format/trace_index.h"
#include "tests/support/scratch_folder.h"

namespace gprof::format {
namespace {

// It decompresses nothing.
TraceIndex index_of(const std::filesystem::path& trace) {
  return {trace, {}, {.wants_kind = [](std::size_t /*kind*/) { return false; }}};
}

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

const auto expands_too_far =
    ThrowsMessage<LimitError>(HasSubstr("128 MiB plus 256 times its size"));

class Limits : public ::testing::Test {
 protected:
  // Unpacked, with an empty part beside it, so that it needs no index to be whole.
  void write_copies(Chunk chunk, std::uint32_t copies, const std::string& before = "") {
    std::string bytes = encode_header({.run = 1}) + before;
    for (chunk.sequence = 0; chunk.sequence < copies; ++chunk.sequence) bytes += chunk_bytes(chunk);
    testing::write_file(trace, bytes);
    std::filesystem::create_directory(parts_folder(trace));
    testing::write_file(parts_folder(trace) / "generated.done", encode_header({.run = 1}));
  }

  std::vector<std::string> damage() {
    return read_trace(trace, [&](PartId, Payload&&) { ++payloads; }).damage.in_words();
  }

  template <class Content>
  static Chunk chunk_of(std::string bytes, std::uint16_t record_bytes = 0) {
    const auto kind = static_cast<std::uint16_t>(Payload(Content{}).index());
    return compress(1, 0, {kind, record_bytes, std::move(bytes)});
  }

  testing::ScratchFolder folder;
  std::filesystem::path trace = folder / "generated.gprof";
  std::size_t payloads = 0;
};

TEST_F(Limits, ManyCompressibleChunksAreRefusedByTheirHeadersEvenAfterDamage) {
  for (const char* before : {"", "damage"}) {
    write_copies(chunk_of<std::vector<ApiRecord>>(std::string(1 << 20, 0), 32), 1000, before);
    EXPECT_THAT([&] { index_of(trace); }, expands_too_far);
  }
}

TEST_F(Limits, HeadersThatLieAboutCountsAreRefused) {
  Chunk chunk = chunk_of<std::vector<ApiRecord>>("", 32);
  chunk.plain_bytes = kMaxChunkBytes;
  write_copies(chunk, 1000);
  EXPECT_THAT([&] { index_of(trace); }, expands_too_far);
  EXPECT_THAT([&] { damage(); }, expands_too_far);
}

TEST_F(Limits, NarrowRecordsCountAtTheirWidthInMemory) {
  write_copies(chunk_of<std::vector<WarpAccessRecord>>(std::string(16 << 20, 0), 16), 1);
  EXPECT_THAT([&] { damage(); }, expands_too_far);
  EXPECT_EQ(payloads, 0);
}

TEST_F(Limits, EmptyStringsAreNotFree) {
  write_copies(chunk_of<Strings>(std::string(4 << 20, 0)), 3);
  EXPECT_THAT([&] { damage(); }, expands_too_far);
}

TEST_F(Limits, RecordsOfAQuarterOfAByteEachAreWithinIt) {
  constexpr std::uint32_t kRecords = 1 << 16;
  Chunk chunk = chunk_of<std::vector<KernelRecord>>("", sizeof(KernelRecord));
  chunk.plain_bytes = kRecords * sizeof(KernelRecord);
  chunk.compressed.resize(kRecords / 4);
  write_copies(chunk, 1600);
  EXPECT_EQ(index_of(trace).parts().at(1).counts.at(chunk.kind), 1600 * kRecords);
}

TEST_F(Limits, AStringOrAListThatIsTooLongCostsItsChunkAndSaysWhy) {
  write_copies(compress(1, 0, encode_payload(Strings{1, {std::string((4 << 20) + 1, 'a')}})), 1);
  EXPECT_THAT(damage(), ElementsAre("lost 1 chunk of records (a string is over 4 MiB)"));
  write_copies(chunk_of<RunInfo>("[" + std::string(1 << 21, ',')), 1);
  EXPECT_THAT(damage(), ElementsAre(HasSubstr("over 2,097,152 values")));
}

TEST_F(Limits, ARealNumberIsNeverCastToAWholeOne) {
  write_copies(chunk_of<Skip>(R"({"key":{"grid":[1,1e308,1]}})"), 1);
  EXPECT_THAT(damage(), ElementsAre(HasSubstr("a value has the wrong type")));
  write_copies(chunk_of<Skip>(R"({"of_a_later_release":0.5})"), 1);
  EXPECT_THAT(damage(), ElementsAre());
}

TEST_F(Limits, BracketsInsideTextAreNotNesting) {
  write_copies(compress(1, 0, encode_payload(Notice{"\\", "\"" + std::string(99, '[')})), 1);
  EXPECT_THAT(damage(), ElementsAre());
  EXPECT_EQ(payloads, 1);
}

TEST_F(Limits, HeadersThatAllClaimTheSameBytesAreRefused) {
  const std::string header = chunk_bytes({.compressed = std::string(1 << 16, 'a')}).substr(0, 40);
  std::string headers;
  while (headers.size() < 1 << 17) headers += header;
  write_copies({}, 0, headers);
  EXPECT_THAT([&] { damage(); }, ThrowsMessage<LimitError>(HasSubstr("claim over 16 times")));
}

TEST_F(Limits, ALinkAmongThePartsIsNotFollowed) {
  write_copies({}, 0);
  testing::write_file(
      folder / "elsewhere",
      encode_header({.run = 1}) + chunk_bytes(compress(2, 0, encode_payload(Loss{}))));
  std::filesystem::create_symlink(folder / "elsewhere", parts_folder(trace) / "link.done");
  EXPECT_THAT(damage(), ElementsAre(HasSubstr("link.done is a link, and was not followed")));
  EXPECT_EQ(payloads, 0);
}

}  // namespace
}  // namespace gprof::format
