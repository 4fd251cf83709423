#include "collector/inject/trace/cupti_records.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace gprof::inject {
namespace {

// In a record's kind. It is not documented, so nothing but the rescue of a record relies on it.
constexpr std::uint32_t kUnfinished = 1U << 31;

// For a field that CUPTI may be writing.
template <class Field>
Field load(const void* record, std::size_t offset) {
  return __atomic_load_n(reinterpret_cast<const Field*>(static_cast<const char*>(record) + offset),
                         __ATOMIC_ACQUIRE);
}

struct Times {
  std::size_t start = 0;  // offsets in the record
  std::size_t end = 0;
};

template <class Record>
constexpr Times kTimesOf{offsetof(Record, start), offsetof(Record, end)};

// Zeros for a kind that no call of the program's makes.
Times times_of(std::uint32_t kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_KIND_KERNEL:
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return kTimesOf<CuptiKernel>;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return kTimesOf<CuptiCopy>;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return kTimesOf<CUpti_ActivityMemcpyPtoP4>;
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return kTimesOf<CUpti_ActivityMemset4>;
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
      return kTimesOf<CUpti_ActivityOverhead3>;
    case CUPTI_ACTIVITY_KIND_MEMORY2:
      return {offsetof(CUpti_ActivityMemory4, timestamp),
              offsetof(CUpti_ActivityMemory4, timestamp)};
    default:
      return {};
  }
}

// Sizes differ between releases, and only the iterator knows them: it is the length of its step.
std::size_t bytes_of(const CUpti_Activity& record) {
  alignas(8) std::array<std::uint32_t, 1024> twins{};
  twins.fill(record.kind);
  auto* const bytes = reinterpret_cast<std::uint8_t*>(twins.data());
  auto* next = reinterpret_cast<CUpti_Activity*>(bytes);
  cuda::api().cuptiActivityGetNextRecord(bytes, sizeof twins, &next);
  return reinterpret_cast<std::uint8_t*>(next) - bytes;
}

}  // namespace

bool has_its_times(const CUpti_Activity& record) {
  const auto kind = load<std::uint32_t>(&record, 0);
  const std::size_t end = times_of(kind).end;
  return (kind & kUnfinished) == 0 && (end == 0 || load<std::uint64_t>(&record, end) != 0) &&
         load<std::uint32_t>(&record, 0) == kind;
}

void give_up_times_of_next(std::span<std::uint8_t> buffer, const CUpti_Activity* previous) {
  const std::size_t offset = previous == nullptr ? 0
                                                 : reinterpret_cast<const std::uint8_t*>(previous) -
                                                       buffer.data() + bytes_of(*previous);
  if (offset + sizeof(std::uint32_t) > buffer.size()) return;
  const std::span<std::uint8_t> record = buffer.subspan(offset);
  const auto marked = load<std::uint32_t>(record.data(), 0);
  const std::uint32_t kind = marked & ~kUnfinished;
  const Times times = times_of(kind);
  if (kind == marked || times.end == 0 || times.end + sizeof(std::uint64_t) > record.size()) return;
  std::memcpy(record.data(), &kind, sizeof kind);
  std::fill_n(&record[times.start], sizeof(std::uint64_t), 0);
  std::fill_n(&record[times.end], sizeof(std::uint64_t), 0);
}

}  // namespace gprof::inject
