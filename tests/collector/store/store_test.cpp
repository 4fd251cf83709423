// The store of captures, its log, and how much memory the host has for it.
#include "collector/store/store.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include "collector/format/error.h"
#include "collector/store/host_memory.h"
#include "tests/support/scratch_folder.h"

namespace gprof::store {
namespace {

Capture capture_of(format::PartId process, std::uint32_t id) {
  const Contents contents{.bytes = 64, .pieces = {{0, {4096, 64, 2}}}, .whole = true};
  return {.process = process,
          .id = id,
          .regions = {{.address = 1 << 30, .contents = contents}},
          .variables = {{7, "table", contents}},
          .arrays = {{.handle = 9, .levels = {{8, 8, contents}}}}};
}

TEST(CaptureLog, GivesBackWhatAReplayNeeds) {
  Capture written = capture_of(UINT64_MAX, 3);
  written.inexact = true;
  written.steps = {{.launch = {.kernel = "k",
                               .key = {0, 1, {2, 3, 4}, {5, 6, 7}, 8, 9, UINT64_MAX},
                               .cluster = {2, 1, 1},
                               .cooperative = true,
                               .arguments = bytes_of(0.5)}}};
  const Log log = decode_log(encode_entry(Process{4, "libcupti.so", {"A=1"}, {1, 2, 3}}) +
                             encode_entry(written));
  EXPECT_EQ(log.processes.at(0).gpu_variables.at(0), "A=1");
  EXPECT_EQ(log.processes.at(0).landmarks, (Landmarks{1, 2, 3}));
  const Capture& read = log.captures.at(0);
  EXPECT_EQ(read.process, UINT64_MAX);
  EXPECT_TRUE(read.inexact);
  const Launch& launch = read.steps.at(0).launch;
  EXPECT_EQ(launch.key, written.steps[0].launch.key);
  EXPECT_EQ(launch.cluster[0], 2);
  EXPECT_TRUE(launch.cooperative);
  EXPECT_EQ(value_of<double>(launch.arguments), 0.5);
  EXPECT_EQ(read.regions.at(0).contents.pieces.at(0).blob.offset, 4096);
  EXPECT_EQ(read.variables.at(0).name, "table");
  EXPECT_EQ(read.arrays.at(0).levels.at(0).contents.pieces.at(0).blob.shard, 2);
}

TEST(CaptureLog, CutAtAnyByteKeepsEveryWholeEntry) {
  const std::string first = encode_entry(capture_of(1, 1));
  const std::string both = first + encode_entry(capture_of(1, 2));
  for (std::size_t size = 0; size <= both.size(); ++size) {
    ASSERT_EQ(decode_log(both.substr(0, size)).captures.size(),
              (size >= first.size()) + (size == both.size()))
        << size;
  }
  EXPECT_EQ(decode_log(first + std::string(100, '\0')).captures.size(), 1);
}

TEST(CaptureLog, ADroppedCaptureKeepsItsPlaceAndItsSizesButNoMemory) {
  const Log log = decode_log(encode_entry(capture_of(1, 5)) + encode_entry(capture_of(2, 5)) +
                             encode_entry(capture_of(2, 6)) + encode_entry(Dropped{2, 5}));
  EXPECT_THAT(log.captures, ::testing::ElementsAre(::testing::ResultOf(is_whole, true),
                                                   ::testing::ResultOf(is_whole, false),
                                                   ::testing::ResultOf(is_whole, true)));
  std::vector<std::pair<std::uint64_t, std::size_t>> left;
  for_each_contents(log.captures[1],
                    [&](const Contents& one) { left.emplace_back(one.bytes, one.pieces.size()); });
  EXPECT_EQ(left, decltype(left)(3, {64, 0}));
}

TEST(Store, HoldsBlobsInWholePagesUntilTheyAreReleased) {
  const StoreOwner owner;
  Ledger& ledger = map_ledger(owner.address());
  OpenStore writer(owner.address());
  const std::string text(::getpagesize() + 1, 't');
  const Blob first = writer.write(ledger, 3, std::as_bytes(std::span(text)));
  const Blob second = writer.write(ledger, 3, bytes_of('x'));
  writer.append(encode_entry(capture_of(1, 1)));
  EXPECT_EQ(map_ledger(owner.address()).stored_bytes, 3 * ::getpagesize());

  OpenStore reader(owner.address());
  EXPECT_EQ(reader.read(first), text);
  EXPECT_EQ(reader.read_log().captures.size(), 1);
  writer.release(ledger, first);
  EXPECT_EQ(ledger.stored_bytes, ::getpagesize());
  EXPECT_EQ(reader.read(first), std::string(text.size(), '\0'));
  EXPECT_EQ(reader.read(second), "x");
}

TEST(Store, HasNoNameAndIsItsUsersAlone) {
  const StoreOwner owner;
  ASSERT_FALSE(owner.address().descriptors.empty());
  for (const int descriptor : owner.address().descriptors) {
    struct stat status {};
    ASSERT_EQ(::fstat(descriptor, &status), 0);
    EXPECT_EQ(status.st_nlink, 0);
    EXPECT_EQ(status.st_mode & 0777, 0600);
  }
}

TEST(Store, AnAddressThatOutlivesItsOwnerOpensNoOtherFile) {
  const Address stale = StoreOwner().address();
  EXPECT_THROW(OpenStore(stale).read_log(), format::TraceError);
  const StoreOwner successor;
  ASSERT_EQ(successor.address().descriptors, stale.descriptors);
  EXPECT_THROW(OpenStore(stale).append("entry"), format::TraceError);
  EXPECT_THROW(map_ledger(stale), format::TraceError);
}

class HostMemory : public ::testing::Test {
 protected:
  HostMemory() { put("proc/meminfo", "MemTotal: 900 kB\nMemFree: 5 kB\nMemAvailable: 100 kB\n"); }

  void put(const std::string& path, const std::string& text) const {
    std::filesystem::create_directories((root / path).parent_path());
    testing::write_file(root / path, text);
  }
  [[nodiscard]] std::uint64_t free_bytes() const { return free_host_bytes(root.path()); }

  testing::ScratchFolder root;
};

TEST_F(HostMemory, IsWhatTheMachineHasUnlessAGroupHasLess) {
  EXPECT_EQ(free_bytes(), 100 * 1024);
  put("proc/self/cgroup", "0::/job/step\n");
  put("sys/fs/cgroup/job/step/memory.max", "max\n");
  put("sys/fs/cgroup/memory.max", "900000\n");
  EXPECT_EQ(free_bytes(), 100 * 1024);
  put("sys/fs/cgroup/job/memory.max", "8000\n");
  put("sys/fs/cgroup/job/memory.current", "5000\n");
  put("sys/fs/cgroup/job/memory.stat", "anon 4000\nactive_file 300\ninactive_file 700\n");
  EXPECT_EQ(free_bytes(), 8000 - 5000 + 700);
  put("sys/fs/cgroup/job/memory.current", "9000\n");
  EXPECT_EQ(free_bytes(), 0);
}

TEST_F(HostMemory, AContainerOfVersion1SeesItsGroupAtTheTop) {
  put("proc/self/cgroup", "5:cpu,cpuacct:/docker/a\n4:memory:/docker/a\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "8000\n");
  put("sys/fs/cgroup/memory/memory.usage_in_bytes", "5000\n");
  put("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 200\n");
  EXPECT_EQ(free_bytes(), 8000 - 5000 + 200);
}

}  // namespace
}  // namespace gprof::store
