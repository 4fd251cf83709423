#include "collector/inject/trace/cupti_records.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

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

struct Fields {
  std::size_t start = 0;  // offsets in the record
  std::size_t end = 0;
  std::size_t correlation = 0;
};

template <class Record>
constexpr Fields kFieldsOf{offsetof(Record, start), offsetof(Record, end),
                           offsetof(Record, correlationId)};

// Zeros for a kind that no call of the program's makes.
Fields fields_of(std::uint32_t kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_KIND_KERNEL:
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return kFieldsOf<CuptiKernel>;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return kFieldsOf<CuptiCopy>;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return kFieldsOf<CUpti_ActivityMemcpyPtoP4>;
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return kFieldsOf<CUpti_ActivityMemset4>;
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE:
      return kFieldsOf<CUpti_ActivityGraphTrace2>;
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
      return kFieldsOf<CUpti_ActivityOverhead3>;
    case CUPTI_ACTIVITY_KIND_MEMORY2:
      return {offsetof(CUpti_ActivityMemory4, timestamp),
              offsetof(CUpti_ActivityMemory4, timestamp),
              offsetof(CUpti_ActivityMemory4, correlationId)};
    default:
      return {};
  }
}

// Sizes differ between releases, and only the iterator knows them: it is the length of its step.
std::size_t bytes_of(std::uint32_t kind) {
  alignas(8) std::array<std::uint32_t, 1024> twins{};
  twins.fill(kind);
  auto* const bytes = reinterpret_cast<std::uint8_t*>(twins.data());
  auto* next = reinterpret_cast<CUpti_Activity*>(bytes);
  cuda::api().cuptiActivityGetNextRecord(bytes, sizeof twins, &next);
  return reinterpret_cast<std::uint8_t*>(next) - bytes;
}

template <class Record>
HeldRecord held_record(const std::uint8_t* record, bool is_kernel = false) {
  return {reinterpret_cast<const CUpti_Activity*>(record),
          load<std::uint32_t>(record, offsetof(Record, correlationId)),
          {load<std::uint32_t>(record, offsetof(Record, contextId)),
           load<std::uint32_t>(record, offsetof(Record, streamId))},
          is_kernel};
}

}  // namespace

CUpti_ActivityKind kind_of(const CUpti_Activity& record) {
  return static_cast<CUpti_ActivityKind>(load<std::uint32_t>(&record, 0) & ~kUnfinished);
}

std::uint32_t correlation_of(const CUpti_Activity& record) {
  const std::size_t offset = fields_of(kind_of(record)).correlation;
  return offset != 0 ? load<std::uint32_t>(&record, offset) : 0;
}

bool has_its_times(const CUpti_Activity& record) {
  const auto kind = load<std::uint32_t>(&record, 0);
  const std::size_t end = fields_of(kind).end;
  return (kind & kUnfinished) == 0 && (end == 0 || load<std::uint64_t>(&record, end) != 0) &&
         load<std::uint32_t>(&record, 0) == kind;
}

void give_up_times_of_next(std::span<std::uint8_t> buffer, const CUpti_Activity* previous) {
  const std::size_t offset = previous == nullptr ? 0
                                                 : reinterpret_cast<const std::uint8_t*>(previous) -
                                                       buffer.data() + bytes_of(previous->kind);
  if (offset + sizeof(std::uint32_t) > buffer.size()) return;
  const std::span<std::uint8_t> record = buffer.subspan(offset);
  const auto marked = load<std::uint32_t>(record.data(), 0);
  const std::uint32_t kind = marked & ~kUnfinished;
  const Fields fields = fields_of(kind);
  if (kind == marked || fields.end == 0 || fields.end + sizeof(std::uint64_t) > record.size())
    return;
  std::memcpy(record.data(), &kind, sizeof kind);
  std::fill_n(&record[fields.start], sizeof(std::uint64_t), 0);
  std::fill_n(&record[fields.end], sizeof(std::uint64_t), 0);
}

void list_held(std::span<const std::uint8_t> buffer, const CUpti_Activity* previous,
               std::vector<HeldRecord>& held) {
  std::map<std::uint32_t, std::size_t> sizes;
  const std::uint8_t* record =
      previous == nullptr
          ? buffer.data()
          : reinterpret_cast<const std::uint8_t*>(previous) + bytes_of(previous->kind);
  for (const std::uint8_t* end = buffer.data() + buffer.size();
       record + sizeof(std::uint32_t) <= end;) {
    const std::uint32_t kind = kind_of(*reinterpret_cast<const CUpti_Activity*>(record));
    if (kind == CUPTI_ACTIVITY_KIND_INVALID) return;
    std::size_t& size = sizes[kind];
    if (size == 0) size = bytes_of(kind);
    if (size == 0 || size > static_cast<std::size_t>(end - record)) return;
    if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      held.push_back(held_record<CuptiKernel>(record, true));
    } else if (kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
      held.push_back(held_record<CuptiCopy>(record));
    } else if (kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
      held.push_back(held_record<CUpti_ActivityMemcpyPtoP4>(record));
    } else if (kind == CUPTI_ACTIVITY_KIND_MEMSET) {
      held.push_back(held_record<CUpti_ActivityMemset4>(record));
    } else if (kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE) {
      held.push_back(held_record<CUpti_ActivityGraphTrace2>(record));
    }
    record += size;
  }
}

// CUPTI writes a record without barriers. x86 keeps stores in order; elsewhere Linux can make every
// thread of the process pass a barrier.
void await_other_threads_stores() {
#ifndef __x86_64__
  static const long registered =
      ::syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0);
  ::syscall(SYS_membarrier,
            registered == 0 ? MEMBARRIER_CMD_PRIVATE_EXPEDITED : MEMBARRIER_CMD_GLOBAL, 0);
#endif
}

}  // namespace gprof::inject
