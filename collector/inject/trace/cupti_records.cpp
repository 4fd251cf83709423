#include "collector/inject/trace/cupti_records.h"

namespace gprof::inject {
namespace {

// For a field that CUPTI may be writing. Records lie at multiples of eight.
template <class Field>
Field load(const void* record, std::size_t offset) {
  return __atomic_load_n(reinterpret_cast<const Field*>(static_cast<const char*>(record) + offset),
                         __ATOMIC_ACQUIRE);
}

// Of its last time; 0 for a kind that no call of the program's makes.
std::size_t offset_of_end(std::uint32_t kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_KIND_KERNEL:
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return offsetof(CuptiKernel, end);
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return offsetof(CuptiCopy, end);
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return offsetof(CUpti_ActivityMemcpyPtoP4, end);
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return offsetof(CUpti_ActivityMemset4, end);
    case CUPTI_ACTIVITY_KIND_MEMORY2:
      return offsetof(CUpti_ActivityMemory4, timestamp);
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
      return offsetof(CUpti_ActivityOverhead3, end);
    default:
      return 0;
  }
}

}  // namespace

RecordState state_of(const CUpti_Activity& activity) {
  const auto kind = load<std::uint32_t>(&activity, 0);
  const std::size_t end = offset_of_end(kind);
  const bool has_times = end == 0 || load<std::uint64_t>(&activity, end) != 0;
  const bool is_kernel =
      kind == CUPTI_ACTIVITY_KIND_KERNEL || kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  const bool lacks_name =
      is_kernel && load<const char*>(&activity, offsetof(CuptiKernel, name)) == nullptr;

  if (kind == CUPTI_ACTIVITY_KIND_INVALID || load<std::uint32_t>(&activity, 0) != kind) {
    return RecordState::kBeingWritten;
  }
  if (has_times) return RecordState::kFinished;
  return lacks_name ? RecordState::kBeingWritten : RecordState::kUntimed;
}

}  // namespace gprof::inject
