#include "collector/inject/capture/snapshot.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "collector/cuda/arrays.h"
#include "collector/inject/capture/texture_book.h"

namespace gprof::inject {
namespace {

using cuda::api;
using store::kPieceBytes;

constexpr std::size_t kMostRegions = 4096;
constexpr std::size_t kMostPointersFound = 1 << 14;  // by one thread, in one round
constexpr std::uint64_t kSmallestSample = 128 << 10;

}  // namespace

Snapshot::Snapshot(Draft draft, PieceKeeper& keeper, ManagedMemory& managed,
                   const AddressZones& zones)
    : capture_(std::move(draft.capture)), keeper_(keeper), managed_(managed), zones_(zones) {
  for (const store::Region& region : capture_.regions) {
    reach_.exclude(region.address, region.contents.bytes);
  }
  for (const store::Step& step : capture_.steps) add_step(step);
  for (const LaunchClass* launch_class : draft.classes) add_variables(*launch_class->kernel);
  for (const store::Texture& texture : capture_.textures) add_texture(texture);
  add_new_allocations();
}

void Snapshot::add_step(const store::Step& step) {
  reach_.add_arguments(step.launch.arguments);
  if (!step.memset.empty()) reach_.add(store::value_of<CUDA_MEMSET_NODE_PARAMS>(step.memset).dst);
  if (step.copy.empty()) return;
  const auto copy = store::value_of<CUDA_MEMCPY3D>(step.copy);
  reach_.add(copy.srcDevice);
  reach_.add(copy.dstDevice);
}

void Snapshot::add_variables(const KernelEntry& kernel) {
  if (!modules_.insert(kernel.module->fingerprint).second) return;
  for (const std::string& name : kernel.module->variables) {
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    if (api().cuModuleGetGlobal(&address, &bytes, kernel.module_handle, name.c_str()) !=
        CUDA_SUCCESS) {
      continue;  // then the program can't have set it either, but a kernel can
    }
    variables_.push_back({kernel.module->fingerprint, name, {.bytes = bytes}});
    variable_places_.push_back({address, bytes, false, allocation_at(address).managed, {0}});
    targets_.push_back({&variables_.back().contents, &variable_places_.back()});
  }
}

void Snapshot::add_texture(const store::Texture& texture) {
  const auto resource = store::value_of<CUDA_RESOURCE_DESC>(texture.resource);
  const std::uint64_t handle = cuda::array_behind(resource);
  if (handle == 0) {
    reach_.add(resource.res.linear.devPtr);  // pitched memory has it in the same place
  } else if (std::ranges::count(arrays_, handle, &store::Array::handle) == 0) {
    store::Array& array = arrays_.emplace_back(describe_array(resource));
    for (std::size_t level = 0; level < array.levels.size(); ++level) {
      targets_.push_back({&array.levels[level].contents, nullptr, &array, level});
    }
  }
}

void Snapshot::add_new_allocations() {
  for (const Allocation* found : reach_.take_new()) {
    if (regions_.size() == kMostRegions) {
      capture_.incomplete = true;
      return;
    }
    regions_.push_back({found->address, found->on_host, found->managed, {.bytes = found->bytes}});
    targets_.push_back({&regions_.back().contents, found});
  }
}

std::uint64_t Snapshot::bytes() const {
  std::uint64_t sum = bytes_read_;
  for (const Target& target : targets_) sum += target.contents->bytes;
  return sum;
}

store::Capture Snapshot::take(const SnapshotLimits& limits, PieceKeeper::Fingerprints& held) {
  while (limits.reader != nullptr && !targets_.empty() && !limits.must_stop()) {
    std::ranges::stable_sort(targets_, {}, [](const Target& each) { return each.contents->bytes; });
    read(targets_, limits, held);
    targets_.clear();
    add_new_allocations();
  }
  std::ranges::move(regions_, std::back_inserter(capture_.regions));
  std::ranges::move(variables_, std::back_inserter(capture_.variables));
  std::ranges::move(arrays_, std::back_inserter(capture_.arrays));
  return std::move(capture_);
}

Snapshot::Jobs Snapshot::jobs_of(const Target& target, bool whole, std::uint64_t sample_bytes) {
  if (target.array != nullptr) return whole ? jobs_for(*target.array, target.level) : Jobs();
  const Allocation& allocation = *target.allocation;
  Jobs jobs;
  std::uint64_t end = 0;
  const auto add_piece = [&](std::uint64_t at) {
    end = std::min(allocation.bytes, at + (whole ? kPieceBytes : sample_bytes));
    const auto copy = [this, from = allocation.address + at, managed = allocation.managed](
                          std::span<std::byte> to, CUstream stream) {
      if (managed) return managed_.read(from, to, stream);
      api().cuMemcpyAsync.checked(reinterpret_cast<CUdeviceptr>(to.data()), from, to.size(),
                                  stream);
    };
    jobs.emplace_back(at, ReadJob{end - at, copy});
  };
  while (whole && end < allocation.bytes) add_piece(end);
  for (const std::uint64_t offset : allocation.pointed_to) {
    // A pointer near the end of a sample gets the next piece too.
    if (end < allocation.bytes && offset + sample_bytes / 2 > end) {
      add_piece(std::max(end, offset / 8 * 8));
    }
  }
  return jobs;
}

void Snapshot::read(const std::vector<Target>& targets, const SnapshotLimits& limits,
                    PieceKeeper::Fingerprints& held) {
  // If not all fits, the replay must be verified anyway, and more memory is of little use.
  const std::uint64_t room =
      bytes() <= limits.whole_bytes ? limits.whole_bytes : limits.whole_bytes / 32;
  const std::uint64_t sample_bytes =
      std::clamp(std::bit_floor(limits.whole_bytes / 256), kSmallestSample, kPieceBytes);
  std::vector<ReadJob> jobs;
  std::vector<std::pair<store::Contents*, store::Piece>> pieces;
  for (const Target& target : targets) {
    const std::uint64_t bytes = target.contents->bytes;
    const bool whole = bytes <= 2 * sample_bytes || bytes_read_ + bytes <= room;
    for (auto& [at, job] : jobs_of(target, whole, sample_bytes)) {
      bytes_read_ += job.bytes;
      jobs.push_back(std::move(job));
      pieces.emplace_back(target.contents, store::Piece{at});
    }
  }

  // Each allocation gets its first piece before any gets a second, in case the time runs out.
  std::vector<std::size_t> order(jobs.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_partition(order.begin(), order.end(), [&](std::size_t job) {
    return job == 0 || pieces[job].first != pieces[job - 1].first;
  });
  std::vector<ReadJob> ordered;
  ordered.reserve(jobs.size());
  for (const std::size_t job : order) ordered.push_back(std::move(jobs[job]));

  store::OpenStore open(keeper_.address());
  std::array<std::vector<std::uint64_t>, store::kShards> pointers;
  limits.reader->read(
      ordered, [&](std::size_t job, std::span<const std::byte> bytes, std::uint32_t lane) {
        const auto blob = keeper_.keep(open, lane, bytes, limits.part_of_store, held);
        if (!blob) return false;
        pieces[order[job]].second.blob = *blob;
        if (blob->shard != store::Blob::kZeros) find_pointers(bytes, pointers[lane]);
        return !limits.must_stop();
      });

  for (const auto& [contents, piece] : pieces) {
    if (piece.blob.bytes != 0) contents->pieces.push_back(piece);
  }
  for (const Target& target : targets) {
    std::uint64_t taken = 0;
    for (const store::Piece& piece : target.contents->pieces) taken += piece.blob.bytes;
    target.contents->whole = taken == target.contents->bytes && taken > 0;
  }
  for (const std::vector<std::uint64_t>& found : pointers) {
    capture_.incomplete |= found.size() >= kMostPointersFound;
    for (const std::uint64_t word : found) reach_.add(word);
  }
}

void Snapshot::find_pointers(std::span<const std::byte> piece,
                             std::vector<std::uint64_t>& found) const {
  const std::span words(reinterpret_cast<const std::uint64_t*>(piece.data()), piece.size() / 8);
  for (const std::uint64_t word : words) {
    if (!zones_.may_hold(word) || reach_.holds(word)) continue;
    // Neighbours in a list of pointers mostly lead into the same allocation.
    if (!found.empty() && word - found.back() < 256) continue;
    if (found.size() == kMostPointersFound) return;
    found.push_back(word);
  }
}

}  // namespace gprof::inject
