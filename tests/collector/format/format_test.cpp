// The trace format, on generated payloads.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <random>

#include "collector/format/chunk.h"
#include "collector/format/pack.h"
#include "collector/format/part_writer.h"
#include "collector/format/trace_index.h"
#include "tests/support/scratch_folder.h"

namespace gprof::format {
namespace {

namespace fs = std::filesystem;
using testing::read_file;
using testing::write_file;
using Texts = std::vector<std::string>;

constexpr std::uint64_t kRun = 5;

struct Contents {
  std::vector<Payload> payloads;
  Texts notices;  // their codes
  Texts damage;
};

Chunk notice_chunk(std::uint32_t sequence, const std::string& code) {
  return compress(1, sequence, encode_payload(Notice{code, "generated"}));
}

class Format : public ::testing::Test {
 protected:
  Format() { create_trace(trace, {.run = kRun, .job = 9}); }

  [[nodiscard]] Contents read() const {
    Contents contents;
    const auto keep = [&](PartId, Payload&& payload) {
      if (const auto* notice = std::get_if<Notice>(&payload)) {
        contents.notices.push_back(notice->code);
      }
      contents.payloads.push_back(std::move(payload));
    };
    contents.damage = read_trace(trace, keep).damage.in_words();
    return contents;
  }

  [[nodiscard]] std::string refusal() const {
    try {
      return "read " + std::to_string(read().payloads.size());
    } catch (const TraceError& error) {
      return error.what();
    }
  }

  void write_part(const Texts& codes, std::uint64_t run = kRun) const {
    PartWriter writer(trace, run);
    for (const std::string& code : codes) writer.write(Notice{code, "generated"});
    writer.finish();
  }

  // Returns the offset at which each chunk but the index ends.
  std::vector<std::size_t> write_packed(const std::vector<Chunk>& chunks) {
    std::string bytes = encode_header({.run = kRun, .packed = true});
    std::vector<std::size_t> ends;
    ends.reserve(chunks.size());
    for (const Chunk& chunk : chunks) ends.push_back((bytes += chunk_bytes(chunk)).size());
    write_file(trace, bytes + chunk_bytes(compress(0, 0, encode_payload(PackIndex{ends.size()}))));
    return ends;
  }

  std::vector<std::size_t> write_abc() {
    return write_packed({notice_chunk(0, "a"), notice_chunk(1, "b"), notice_chunk(2, "c")});
  }

  testing::ScratchFolder folder;
  fs::path trace = folder / "generated.gprof";
};

TEST_F(Format, AFileCutAtAnyByteKeepsEveryWholeChunk) {
  const std::vector<std::size_t> ends = write_abc();
  const std::string whole = read_file(trace);
  EXPECT_EQ(read().damage, Texts{});
  for (std::size_t size = 0; size < whole.size(); ++size) {
    write_file(trace, whole.substr(0, size));
    if (size < kTraceHeaderBytes) {
      ASSERT_NE(refusal().find(size == 0 ? "is empty" : "inside its header"), std::string::npos);
      continue;
    }
    Texts expected = {"a", "b", "c"};
    expected.resize(std::ranges::upper_bound(ends, size) - ends.begin());
    const Contents contents = read();
    ASSERT_EQ(contents.notices, expected) << size;
    ASSERT_EQ(contents.damage, Texts{"the file is cut short"}) << size;
  }
}

TEST_F(Format, AnyDamagedByteCostsOnlyItsChunk) {
  const std::vector<std::size_t> ends = write_abc();
  const std::string whole = read_file(trace);
  for (std::size_t position = kTraceHeaderBytes; position < ends.back(); ++position) {
    std::string bytes = whole;
    bytes[position] ^= 0x10;
    write_file(trace, bytes);
    const std::size_t hit = std::ranges::upper_bound(ends, position) - ends.begin();
    const std::size_t length = ends[hit] - (hit == 0 ? kTraceHeaderBytes : ends[hit - 1]);
    Texts expected = {"a", "b", "c"};
    expected.erase(expected.begin() + hit);
    const Contents contents = read();
    ASSERT_EQ(contents.notices, expected) << position;
    ASSERT_EQ(contents.damage, (Texts{"skipped " + std::to_string(length) + " damaged bytes",
                                      "lost 1 chunk of records"}));
  }
}

TEST_F(Format, AChunkWrittenInPartDoesNotSwallowTheNext) {
  std::mt19937 random(1);
  std::string noise(3000, '\0');
  for (char& letter : noise) letter = static_cast<char>('a' + random() % 26);
  const auto ends =
      write_packed({notice_chunk(0, "a"), notice_chunk(1, noise), notice_chunk(2, "c")});
  const std::string whole = read_file(trace);
  for (const std::size_t missing : {1, 1000}) {
    write_file(trace, std::string(whole).erase(ends[1] - missing, missing));
    EXPECT_EQ(read().notices, (Texts{"a", "c"}));
    EXPECT_EQ(read().damage.back(), "lost 1 chunk of records");
  }
}

TEST_F(Format, FindsTheNextChunkAfterALongStretchOfDamage) {
  const std::vector<std::size_t> ends = write_abc();
  const std::string whole = read_file(trace);
  for (std::size_t length = 65'530; length < 65'542; ++length) {  // around the search window's end
    write_file(trace, std::string(whole).insert(ends[0], length, 'G'));
    ASSERT_EQ(read().notices, (Texts{"a", "b", "c"})) << length;
  }
}

TEST_F(Format, RefusesANewerVersionAndWhatIsNoTrace) {
  std::string header = read_file(trace);
  header[8] = static_cast<char>(kFormatVersion + 1);
  write_file(trace, header);
  EXPECT_NE(refusal().find("open it with a newer gprof-cuda"), std::string::npos);
  header = encode_header({.run = kRun});
  header[16] ^= 1;
  write_file(trace, header);
  EXPECT_EQ(refusal(), trace.string() + " has a damaged header");
  write_file(trace, "method,gputime\n");
  EXPECT_EQ(refusal(), trace.string() + " is not a gprof-cuda trace");
  fs::remove(trace);
  EXPECT_EQ(refusal(), "cannot open " + trace.string() + ": No such file or directory");
}

TEST_F(Format, ReadsWhatALaterOrEarlierReleaseWrote) {
  // Bytes are grouped by their position in the record, so later fields come last.
  EncodedPayload longer = encode_payload(std::vector<KernelRecord>{{10, 20, 1}, {30, 45, 2, 3, 7}});
  EncodedPayload shorter = longer;
  longer.record_bytes += 8;
  longer.bytes.append(2 * 8, '\x55');
  shorter.record_bytes = offsetof(KernelRecord, stream);
  shorter.bytes.resize(2 * shorter.record_bytes);
  const auto kind = encode_payload(SourceMeasurement{}).kind;
  write_packed({compress(1, 0, {999, 0, "a kind from the future"}), compress(1, 1, longer),
                compress(1, 2, shorter), compress(1, 3, {kind, 0, R"({"id":4,"new":[{}]})"})});

  const Contents contents = read();
  EXPECT_EQ(contents.damage, Texts{});
  ASSERT_EQ(contents.payloads.size(), 3);
  const KernelRecord from_longer = std::get<std::vector<KernelRecord>>(contents.payloads[0]).at(1);
  const KernelRecord from_shorter = std::get<std::vector<KernelRecord>>(contents.payloads[1]).at(1);
  EXPECT_EQ(from_longer.end, 45);
  EXPECT_EQ(from_longer.stream, 7);
  EXPECT_EQ(from_shorter.shape, 3);
  EXPECT_EQ(from_shorter.stream, 0);
  EXPECT_EQ(std::get<SourceMeasurement>(contents.payloads[2]).id, 4);
  EXPECT_EQ(std::get<SourceMeasurement>(contents.payloads[2]).launches, 1);
}

TEST_F(Format, MalformedChunksWithGoodChecksumsAreCountedAsLost) {
  const auto notice = encode_payload(Notice{}).kind;
  const auto kernels = encode_payload(std::vector<KernelRecord>{}).kind;
  Chunk not_zstd = notice_chunk(5, "x");
  not_zstd.compressed = "plain";
  write_packed({compress(1, 0, {notice, 0, "{"}), compress(1, 1, {notice, 0, R"({"code":1})"}),
                compress(1, 2, {notice, 0, std::string(100'000, '[')}),
                compress(1, 3, {kernels, 40, "short"}),
                compress(1, 4, {0, 0, "1234\xff\xff\xff\xff"}), not_zstd, notice_chunk(6, "good")});
  EXPECT_EQ(read().notices, Texts{"good"});
  EXPECT_EQ(read().damage, Texts{"lost 6 chunks of records (malformed metadata: it is not JSON)"});
}

TEST_F(Format, PartsAreReadWhileOpenAndThoseOfAnotherRunAreNot) {
  EXPECT_NE(read().damage.at(0).find("generated.gprof.parts"), std::string::npos);
  write_part({"stale"}, kRun + 1);
  PartWriter writer(trace, kRun, PartRole::kLauncher);
  writer.write(Notice{"a"});
  writer.write(Notice{"b"});
  EXPECT_EQ(read().notices, (Texts{"a", "b"}));
  EXPECT_EQ(read().damage, Texts{});
}

TEST_F(Format, APartsNameTellsItsRoleAndItsLockThatItsWriterLives) {
  for (const PartRole role : {PartRole::kLauncher, PartRole::kReplay}) {
    fs::path path;
    {
      const PartWriter writer(trace, kRun, role);
      path = writer.open_path();
      EXPECT_EQ(role_of(path), role);
      EXPECT_TRUE(has_live_writer_here(path));
      EXPECT_FALSE(is_abandoned(path));
    }
    EXPECT_TRUE(is_abandoned(path));
  }
}

TEST_F(Format, PackingLeavesOneFileOnceEveryPartIsDone) {
  write_part({"a", "b"});
  write_part({"stale"}, kRun + 1);
  PartWriter late(trace, kRun);
  late.write(Notice{"c"});
  pack_trace(trace);
  EXPECT_EQ(list_parts(trace).size(), 1);
  EXPECT_EQ(read().notices, (Texts{"a", "b", "c"}));

  late.finish();
  pack_trace(trace);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
  EXPECT_EQ(read().notices, (Texts{"a", "b", "c"}));
  EXPECT_EQ(read().damage, Texts{});
  EXPECT_EQ(read_header(File(trace, O_RDONLY)).job, 9);
}

TEST_F(Format, PartsThatArePackedDuringAReadingAreStillRead) {
  for (const char* code : {"a", "b", "c"}) write_part({code});
  Texts codes;
  const auto keep = [&](PartId, Payload&& payload) {
    codes.push_back(std::get<Notice>(payload).code);
  };
  const TraceIndex index(trace, {}, {.wants_kind = [](std::size_t /*kind*/) { return false; }});

  const auto pack_after_one = [&](double /*share*/) {
    if (codes.size() == 1) pack_trace(trace);
  };
  EXPECT_EQ(read_trace(trace, keep, {.progress = pack_after_one}).damage.in_words(), Texts{});
  EXPECT_THAT(codes, ::testing::UnorderedElementsAre("a", "b", "c"));

  codes.clear();
  for (const auto& [id, part] : index.parts()) {
    EXPECT_EQ(index.read({id}, keep, [](double /*share*/) {}).in_words(), Texts{});
  }
  EXPECT_THAT(codes, ::testing::UnorderedElementsAre("a", "b", "c"));
}

TEST_F(Format, APartThatIsAlsoPackedCountsOnce) {
  write_part({"a", "b"});
  const fs::path part = list_parts(trace).at(0);
  const std::string bytes = read_file(part);
  pack_trace(trace);
  fs::create_directory(parts_folder(trace));
  write_file(part, bytes);
  EXPECT_EQ(read().notices, (Texts{"a", "b"}));
  pack_trace(trace);
  EXPECT_EQ(read().notices, (Texts{"a", "b"}));
  EXPECT_EQ(read().damage, Texts{});
}

TEST_F(Format, PackingNeverHidesALoss) {
  write_part({"a", "b"});
  const fs::path part = list_parts(trace).at(0);
  fs::resize_file(part, fs::file_size(part) - 1);
  for (int packing = 0; packing < 2; ++packing) {
    pack_trace(trace);
    EXPECT_EQ(read().notices, Texts{"a"});
    EXPECT_EQ(read().damage, Texts{"lost 1 chunk of records"});
  }
}

TEST_F(Format, AFailedPackingChangesNothing) {
  write_part({"a"});
  write_file(parts_folder(trace) / "broken.done", "no header");
  const std::string before = read_file(trace);
  EXPECT_THROW(pack_trace(trace), TraceError);
  EXPECT_EQ(read_file(trace), before);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 2);
  EXPECT_EQ(read().notices, Texts{"a"});
  EXPECT_EQ(read().damage.size(), 1);
}

TEST_F(Format, OnlyThePartOfAWriterKnownToBeDeadIsSealed) {
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    PartWriter writer(trace, kRun);
    writer.write(Notice{"last words"});
    raise(SIGSTOP);
    _exit(0);
  }
  waitpid(child, nullptr, WUNTRACED);
  seal_abandoned_parts(trace);
  const std::vector<fs::path> while_alive = list_parts(trace);
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
  EXPECT_EQ(while_alive.at(0).extension(), kOpenSuffix);

  const fs::path elsewhere = parts_folder(trace) / "another_host.1.process.open";
  write_file(elsewhere, encode_header({.run = kRun}));
  seal_abandoned_parts(trace);
  pack_trace(trace);
  EXPECT_EQ(list_parts(trace), std::vector{elsewhere});
  EXPECT_EQ(read().notices, Texts{"last words"});
}

TEST_F(Format, ALauncherThatReadsItsOwnPartIsNotTakenForDead) {
  PartWriter launcher(trace, kRun, PartRole::kLauncher);
  EXPECT_EQ(read().notices, Texts{});
  const pid_t other_rank = fork();
  if (other_rank == 0) {
    seal_abandoned_parts(trace);
    _exit(0);
  }
  waitpid(other_rank, nullptr, 0);
  EXPECT_NO_THROW(launcher.finish());
}

TEST_F(Format, NeverWritesToADescriptorThatTheProgramReused) {
  File ours(folder / "ours", O_WRONLY | O_CREAT);
  const File theirs(folder / "theirs", O_WRONLY | O_CREAT);
  dup2(theirs.descriptor(), ours.descriptor());
  EXPECT_THROW(ours.write("records"), TraceError);
  EXPECT_EQ(theirs.size(), 0);
  close(ours.descriptor());
}

}  // namespace
}  // namespace gprof::format
