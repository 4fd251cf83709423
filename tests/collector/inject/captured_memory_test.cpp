// Which memory a capture takes, and how it is kept.
#include <gmock/gmock.h>

#include "collector/cuda/api.h"
#include "collector/inject/capture/piece_keeper.h"
#include "collector/inject/capture/reach.h"

namespace gprof::inject {
namespace {

constexpr std::uint64_t kReserved = 0x7e00'0000'0000;
constexpr std::uint64_t kMapping = 2 << 20;

// The driver's answers for one reserved range of five mappings, of which the fourth is a hole.
CUresult describe_pointer(unsigned count, CUpointer_attribute* names, void** places,
                          CUdeviceptr address) {
  const std::uint64_t nth = (address - kReserved) / kMapping;
  if (nth >= 5 || nth == 3) return CUDA_SUCCESS;
  const std::map<CUpointer_attribute, std::uint64_t> answers = {
      {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, kReserved},
      {CU_POINTER_ATTRIBUTE_RANGE_SIZE, 5 * kMapping},
      {CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, kReserved + nth * kMapping},
      {CU_POINTER_ATTRIBUTE_MAPPING_SIZE, kMapping}};
  for (unsigned i = 0; i < count; ++i) {
    if (answers.contains(names[i])) *static_cast<std::uint64_t*>(places[i]) = answers.at(names[i]);
    if (names[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) {
      *static_cast<unsigned*>(places[i]) = CU_MEMORYTYPE_DEVICE;
    }
  }
  return CUDA_SUCCESS;
}

class Reaching : public ::testing::Test {
 protected:
  Reaching() { driver.cuPointerGetAttributes.address = describe_pointer; }
  ~Reaching() override { driver.cuPointerGetAttributes.address = nullptr; }

  cuda::Api& driver = const_cast<cuda::Api&>(cuda::api());
  Reach reach;
};

TEST_F(Reaching, AnAllocationIsTheStretchAroundThePointerThatHasNoHole) {
  const Allocation found = allocation_at(kReserved + kMapping + 5);
  EXPECT_EQ(found.address, kReserved);
  EXPECT_EQ(found.bytes, 3 * kMapping);
  EXPECT_EQ(allocation_at(kReserved + 3 * kMapping).bytes, 0);
  EXPECT_EQ(allocation_at(kReserved + 5 * kMapping - 1).bytes, kMapping);
}

TEST_F(Reaching, PointersAreFoundInAPackedStructureAndEachAllocationOnce) {
  struct [[gnu::packed]] Packed {
    std::uint32_t count = 1 << 30;
    std::uint64_t first = kReserved + 16;
    std::uint64_t second = kReserved + 2 * kMapping;
    double scale = 0.5;
  };
  reach.add_arguments(store::bytes_of(Packed{}));
  const std::vector<const Allocation*> found = reach.take_new();
  ASSERT_EQ(found.size(), 1);
  EXPECT_THAT(found[0]->pointed_to, ::testing::ElementsAre(16, 2 * kMapping));
  EXPECT_TRUE(reach.holds(kReserved + 3 * kMapping - 1));
  EXPECT_FALSE(reach.holds(kReserved + 3 * kMapping));
  reach.exclude(kReserved + 4 * kMapping, kMapping);
  EXPECT_TRUE(reach.add(kReserved + 4 * kMapping));
  EXPECT_TRUE(reach.take_new().empty());
}

class Keeping : public ::testing::Test {
 protected:
  static constexpr std::size_t kBytes = 1 << 16;  // whole pages

  std::optional<store::Blob> keep(int filling, PieceKeeper::Fingerprints& held, double part = 1) {
    return keeper.keep(open, 0, store::Bytes(kBytes, static_cast<std::byte>(filling)), part, held);
  }
  [[nodiscard]] std::uint64_t stored() const { return keeper.ledger().stored_bytes; }

  store::StoreOwner owner;
  Settings settings{.store = owner.address()};
  PieceKeeper keeper{settings};
  store::OpenStore open{settings.store};
};

TEST_F(Keeping, EqualPiecesAreStoredOnceAndZerosNotAtAll) {
  PieceKeeper::Fingerprints one;
  PieceKeeper::Fingerprints other;
  EXPECT_EQ(keep(0, one).value().shard, store::Blob::kZeros);
  const store::Blob blob = keep('a', one).value();
  EXPECT_EQ(keep('a', other).value().offset, blob.offset);
  EXPECT_FALSE(keep('b', other, 0)) << "it may fill no part of the limit";
  EXPECT_EQ(stored(), kBytes);
  keeper.release(open, one);
  EXPECT_EQ(open.read(blob), std::string(kBytes, 'a'));
  keeper.release(open, other);
  EXPECT_EQ(stored(), 0);
}

TEST_F(Keeping, RoomIsMadeOfTheLeastImportantCapturesAndNeverOfABetterOne) {
  for (const std::uint32_t importance : {20, 10, 30}) {
    PieceKeeper::Fingerprints held;
    open.append(store::encode_entry(
        store::Capture{.id = importance,
                       .regions = {{.contents = {kBytes, {{0, *keep(importance, held)}}, true}}}}));
    keeper.adopt({0, importance}, held, [importance] { return importance; });
  }
  const auto whole = [&] {
    std::vector<std::uint32_t> ids;
    for (const store::Capture& capture : open.read_log().captures) {
      if (is_whole(capture)) ids.push_back(capture.id);
    }
    return ids;
  };
  keeper.make_room(keeper.limit() - 2 * kBytes, 100);
  EXPECT_THAT(whole(), ::testing::ElementsAre(20, 30));
  keeper.make_room(keeper.limit(), 25);
  EXPECT_THAT(whole(), ::testing::ElementsAre(30));
  EXPECT_EQ(stored(), kBytes);
}

}  // namespace
}  // namespace gprof::inject
