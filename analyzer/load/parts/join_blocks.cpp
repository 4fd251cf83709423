// Device memory by line, from a framework's pool and from the driver.
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "analyzer/load/parts/join_host.h"
#include "analyzer/model/large_tables.h"

namespace gprof::analyzer {
namespace {

constexpr std::uint32_t kOutOfMemory = 2;  // as a CUresult and as a cudaError_t

bool asks_for_device_memory(std::string_view call) {
  const auto has = [&](std::string_view word) { return call.find(word) != call.npos; };
  return (has("MemAlloc") || has("Malloc") || has("MemCreate")) && !has("Host");
}

// Pairs allocations with their releases. They come by time.
class BlockPairer {
 public:
  explicit BlockPairer(std::vector<HeldBlock>& blocks) : blocks_(blocks) {}

  // An address that is handed out again was released too, whether or not that was recorded.
  void release(std::uint64_t address, Time time) {
    if (const auto old = held_.extract(address)) {
      blocks_[old.mapped()].span.end = time;
      blocks_[old.mapped()].is_released = true;
    }
  }

  void hold(std::uint64_t address, const HeldBlock& block) {
    held_[address] = blocks_.size();
    blocks_.push_back(block);
  }

 private:
  std::vector<HeldBlock>& blocks_;
  std::map<std::uint64_t, std::size_t> held_;
};

}  // namespace

void HostJoiner::join_blocks(const std::function<Index(std::uint32_t)>& gpu) {
  const Index process = size_of(trace_.processes) - 1;
  const auto first_held = std::ssize(trace_.held_blocks);
  const auto first_refused = std::ssize(trace_.refused_blocks);
  const auto block_from = [&](const auto& record, std::uint32_t frame, bool is_pooled) {
    return HeldBlock{{static_cast<Time>(record.time), part_.life.end},
                     record.bytes,
                     process,
                     gpu(record.device),
                     tree_.frame(0, frame),
                     is_pooled,
                     /*is_released=*/false};
  };

  std::ranges::stable_sort(part_.pool_events, {}, &format::PoolRecord::time);
  std::set<std::uint64_t> pooled;  // addresses
  BlockPairer pool(trace_.held_blocks);
  for (const format::PoolRecord& record : part_.pool_events) {
    const auto time = static_cast<Time>(record.time);
    if (record.event == format::PoolEvent::kRefuse) {
      trace_.refused_blocks.push_back({time, record.bytes, process, gpu(record.device),
                                       tree_.frame(0, record.frame), /*is_pooled=*/true,
                                       /*reserved=*/record.address});
      continue;
    }
    if (record.event == format::PoolEvent::kLastLaunch) {
      trace_.processes.back().all_blocks_at = time;
      continue;
    }
    pool.release(record.address, time);
    if (record.event != format::PoolEvent::kAllocate || record.bytes > kLargestAllocation) continue;
    pool.hold(record.address, block_from(record, record.frame, /*is_pooled=*/true));
    pooled.insert(record.address);
  }

  const auto frame_of = [&](std::uint32_t correlation) {
    const auto stack =
        std::ranges::lower_bound(part_.stacks, correlation, {}, &format::StackRecord::correlation);
    return stack != part_.stacks.end() && stack->correlation == correlation ? stack->frame : 0;
  };
  // A pool keeps its segments for whoever asks next, and tries again when one is refused. So they
  // say nothing of the line that made it grow.
  const bool has_pool = !part_.pool_events.empty();
  const auto may_be_pools = [&](std::uint32_t frame) {
    const FrameTree::Caller caller = tree_.caller(frame);
    return has_pool ? caller != FrameTree::Caller::kOther : caller == FrameTree::Caller::kPool;
  };
  if (!part_.stacks.empty()) {
    std::ranges::stable_sort(part_.allocations, {}, &format::AllocationRecord::time);
    BlockPairer driver(trace_.held_blocks);
    for (const format::AllocationRecord& record : part_.allocations) {
      driver.release(record.address, static_cast<Time>(record.time));
      if (!is_device_allocation(record) || record.address == 0 || record.correlation == 0) continue;
      const auto inside = pooled.lower_bound(record.address);
      const std::uint32_t frame = frame_of(record.correlation);
      const bool holds_pooled = inside != pooled.end() && *inside - record.address < record.bytes;
      if (!holds_pooled && !may_be_pools(frame))
        driver.hold(record.address, block_from(record, frame, /*is_pooled=*/false));
    }
    for (const ApiCall& call : part_.calls) {
      if (call.result != kOutOfMemory || !call.span.valid() || part_.contexts.empty()) continue;
      const std::uint32_t frame = frame_of(call.correlation);
      const std::string_view name = trace_.texts[call.name];
      if (!asks_for_device_memory(name.substr(0, kLongestSystemName)) || may_be_pools(frame))
        continue;
      // The call names no GPU, so it is taken to be that of the allocation before it.
      const auto next =
          std::ranges::upper_bound(part_.allocations, static_cast<std::uint64_t>(call.span.start),
                                   {}, &format::AllocationRecord::time);
      const std::uint32_t ordinal = next != part_.allocations.begin()
                                        ? std::prev(next)->device
                                        : part_.contexts.begin()->second.device;
      trace_.refused_blocks.push_back(
          {call.span.start, 0, process, gpu(ordinal), tree_.frame(0, frame)});
    }
  }
  std::ranges::stable_sort(trace_.held_blocks.begin() + first_held, trace_.held_blocks.end(), {},
                           [](const HeldBlock& block) { return block.span.start; });
  std::ranges::stable_sort(trace_.refused_blocks.begin() + first_refused,
                           trace_.refused_blocks.end(), {}, &RefusedBlock::time);
}

}  // namespace gprof::analyzer
