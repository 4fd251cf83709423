// The device functions that the Sanitizer API calls before each patched instruction.
#include <sanitizer_patching.h>

#include "collector/replay/tally.h"
#include "collector/replay/warp_arithmetic.h"

namespace gprof::replay {
namespace {

constexpr std::uint32_t kMaxProbes = 64;
constexpr std::uint32_t kNothing = ~0U;

struct DeviceWarp {
  std::uint32_t running;
  std::uint32_t mask = running;  // those of them that give an address

  GPROF_LANE_CODE static std::uint32_t thread() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  }
  GPROF_LANE_CODE static std::uint32_t lane() { return thread() % 32; }
  GPROF_LANE_CODE std::uint32_t active() const { return mask; }
  GPROF_LANE_CODE std::uint32_t ballot(bool vote) const { return __ballot_sync(mask, vote); }
  template <class Key>
  GPROF_LANE_CODE std::uint32_t match(Key key) const {
    return __match_any_sync(mask, key);
  }
};

GPROF_LANE_CODE std::uint32_t find_site(Tally::Sums& sums, std::uint64_t pc, Hook hook) {
  const Tally::Count key = pc | static_cast<Tally::Count>(hook) << Tally::kHookShift;
#pragma unroll 1
  for (std::uint32_t probe = 0; probe < kMaxProbes; ++probe) {
    const std::uint32_t site = (pc / 16 + probe * probe) % Tally::kSites;
    Tally::Count found = sums.keys[site];
    if (found == 0) found = atomicCAS(&sums.keys[site], 0, key);
    if (found == 0 || found == key) return site;
  }
  sums.overflowed = 1;
  return kNothing;
}

// For one lane. Returns the site if this request should be kept as an example: each that is the
// worst so far, and ever fewer of the others.
GPROF_LANE_CODE std::uint32_t add_request(Tally::Sums& sums, DeviceWarp warp, std::uint64_t pc,
                                          Hook hook, Cost cost) {
  const std::uint32_t site = find_site(sums, pc, hook);
  if (site == kNothing) return kNothing;
  const std::uint32_t shard =
      (blockIdx.x + blockIdx.y + blockIdx.z + DeviceWarp::thread() / 32) % Tally::kShards;
  Tally::Counts& counts = sums.counts[site][shard];
  const Tally::Count earlier = atomicAdd(&counts.requests, 1);
  atomicAdd(&counts.lanes, count_of(warp.running));
  if (cost.actual == 0) return kNothing;
  atomicAdd(&counts.actual, cost.actual);
  atomicAdd(&counts.ideal, cost.ideal);

  const std::uint32_t mark = cost.actual - cost.ideal + 1;
  const bool is_worst = sums.worst[site] < mark && atomicMax(&sums.worst[site], mark) < mark;
  const bool is_power_of_four = __popcll(earlier) == 1 && (earlier & 0x5555555555555555) != 0;
  return is_worst || (shard == 0 && is_power_of_four) ? site : kNothing;
}

GPROF_LANE_CODE void count(Tally& tally, DeviceWarp warp, std::uint64_t pc, Hook hook, Cost cost,
                           std::uint64_t address, std::uint32_t bytes) {
  const int leader = __ffs(static_cast<int>(warp.active())) - 1;
  std::uint32_t place = kNothing;
  if (warp.lane() == leader) {
    const std::uint32_t site = add_request(tally.sums, warp, pc, hook, cost);
    if (site != kNothing) place = atomicAdd(&tally.sums.examples_taken, 1);
    if (place < Tally::kExamples) {
      Tally::Example& example = tally.examples[place];
      example.site = site;
      example.active = warp.active();
      example.bytes = bytes;
      example.actual = cost.actual;
      example.ideal = cost.ideal;
    }
  }
  place = __shfl_sync(warp.active(), place, leader);
  if (place < Tally::kExamples) tally.examples[place].addresses[warp.lane()] = address;
}

GPROF_LANE_CODE Action action_of(std::uint32_t flags) {
  if ((flags & SANITIZER_MEMORY_DEVICE_FLAG_WRITE) == 0) return Action::kLoad;
  return (flags & SANITIZER_MEMORY_DEVICE_FLAG_READ) == 0 ? Action::kStore : Action::kAtomic;
}

// A load of which the kernel uses only some bytes is reported as just those.
GPROF_LANE_CODE std::uint32_t whole_width(std::uint32_t bytes) {
  return bytes > 16 ? 32 : bytes > 8 ? 16 : bytes > 4 ? 8 : bytes > 2 ? 4 : bytes;
}

GPROF_LANE_CODE Hook hook_of(Hook load, Action action) {
  return static_cast<Hook>(static_cast<int>(load) + static_cast<int>(action));
}

GPROF_LANE_CODE SanitizerPatchResult count_lanes(void* tally, std::uint64_t pc, Hook hook) {
  count(*static_cast<Tally*>(tally), {__activemask()}, pc, hook, {}, 0, 0);
  return SANITIZER_PATCH_SUCCESS;
}

GPROF_LANE_CODE SanitizerPatchResult count_global(void* tally, std::uint64_t pc, void* pointer,
                                                  std::uint32_t bytes, Action action) {
  // A copy that only fills in zeros has no source.
  const std::uint32_t running = __activemask();
  DeviceWarp warp{running, __ballot_sync(running, pointer != nullptr)};
  if (pointer == nullptr) return SANITIZER_PATCH_SUCCESS;
  bytes = whole_width(bytes);
  const auto address = reinterpret_cast<std::uint64_t>(pointer) & -std::uint64_t{bytes};
  count(*static_cast<Tally*>(tally), warp, pc, hook_of(Hook::kGlobalLoad, action),
        global_cost(warp, address, bytes), address, bytes);
  return SANITIZER_PATCH_SUCCESS;
}

}  // namespace

#define GPROF_PATCH extern "C" __device__ __attribute__((noinline)) SanitizerPatchResult

// An error ends the warp, and nothing else.
GPROF_PATCH gprof_entry(void* tally, std::uint64_t pc) {
  const Tally::Choice& choice = static_cast<Tally*>(tally)->choice;
  const Tally::Count row =
      Tally::Count{blockIdx.z / choice.cluster[2]} * (gridDim.y / choice.cluster[1]) +
      blockIdx.y / choice.cluster[1];
  const Tally::Count cluster =
      row * (gridDim.x / choice.cluster[0]) + blockIdx.x / choice.cluster[0];
  if (cluster % choice.stride != choice.first) return SANITIZER_PATCH_ERROR;
  return count_lanes(tally, pc, Hook::kEntry);
}

GPROF_PATCH gprof_probe(void* tally, std::uint64_t pc) {
  return count_lanes(tally, pc, Hook::kProbe);
}

GPROF_PATCH gprof_local(void* tally, std::uint64_t pc, void* /*pointer*/, std::uint32_t /*bytes*/,
                        std::uint32_t /*flags*/, const void* /*value*/) {
  return count_lanes(tally, pc, Hook::kLocal);
}

GPROF_PATCH gprof_global(void* tally, std::uint64_t pc, void* pointer, std::uint32_t bytes,
                         std::uint32_t flags, const void* /*value*/) {
  if ((flags & SANITIZER_MEMORY_DEVICE_FLAG_PREFETCH) != 0) return SANITIZER_PATCH_SUCCESS;
  return count_global(tally, pc, pointer, bytes, action_of(flags));
}

GPROF_PATCH gprof_copy(void* tally, std::uint64_t pc, void* source, std::uint32_t /*destination*/,
                       std::uint32_t bytes) {
  return count_global(tally, pc, source, bytes, Action::kLoad);
}

GPROF_PATCH gprof_shared(void* tally, std::uint64_t pc, void* pointer, std::uint32_t bytes,
                         std::uint32_t flags, const void* /*value*/) {
  DeviceWarp warp{__activemask()};
  bytes = whole_width(bytes);
  const auto address =
      static_cast<std::uint32_t>(reinterpret_cast<std::uint64_t>(pointer)) & -bytes;
  const Action action = action_of(flags);
  const Tally::Merging& merging = static_cast<Tally*>(tally)->merging;
  const bool merges =
      action == Action::kAtomic && is_in_sorted(merging.places, merging.count, Tally::Count{pc});
  count(*static_cast<Tally*>(tally), warp, pc, hook_of(Hook::kSharedLoad, action),
        shared_cost(warp, address, bytes, merges ? Action::kStore : action), address, bytes);
  return SANITIZER_PATCH_SUCCESS;
}

// Eight lanes give the rows of each matrix, and each matrix is a phase of its own, as in a store.
GPROF_PATCH gprof_matrix(void* tally, std::uint64_t pc, std::uint32_t address, std::uint32_t bytes,
                         std::uint32_t flags, std::uint32_t matrices, const void* /*value*/) {
  const bool gives_row = DeviceWarp::lane() < 8 * matrices;
  const std::uint32_t running = __activemask();
  DeviceWarp warp{running, __ballot_sync(running, gives_row)};
  if (!gives_row) return SANITIZER_PATCH_SUCCESS;
  count(*static_cast<Tally*>(tally), warp, pc, hook_of(Hook::kSharedLoad, action_of(flags)),
        shared_cost(warp, address, bytes, Action::kStore), address, bytes);
  return SANITIZER_PATCH_SUCCESS;
}

}  // namespace gprof::replay
