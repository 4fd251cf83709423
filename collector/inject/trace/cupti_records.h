// CUPTI's record types, and how far it has got with writing one.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "collector/cuda/api.h"

namespace gprof::inject {

// The fields that we read lie at the same offsets in every release since CUDA 12.6.
#if CUPTI_API_VERSION >= 130000
using CuptiKernel = CUpti_ActivityKernel10;
using CuptiCopy = CUpti_ActivityMemcpy6;
using CuptiUnifiedMemory = CUpti_ActivityUnifiedMemoryCounter3;
#else
using CuptiKernel = CUpti_ActivityKernel9;
using CuptiCopy = CUpti_ActivityMemcpy5;
using CuptiUnifiedMemory = CUpti_ActivityUnifiedMemoryCounter2;
#endif

template <class Record>
const Record& as(const CUpti_Activity& activity) {
  return reinterpret_cast<const Record&>(activity);
}

// Of any record, finished or not. The second is 0 for one that is no call's.
CUpti_ActivityKind kind_of(const CUpti_Activity& record);
std::uint32_t correlation_of(const CUpti_Activity& record);

// Of a record that CUPTI's iterator gave. That proves too little: newer releases mark a record as
// unfinished only towards the end of the call that makes it.
bool has_its_times(const CUpti_Activity& record);

// If the record after `previous`, or else the first, is marked as unfinished, makes it an ordinary
// one with no times. Only for a buffer that CUPTI has done with.
void give_up_times_of_next(std::span<std::uint8_t> buffer, const CUpti_Activity* previous);

// A kernel, copy, memset or whole graph that CUPTI has begun a record of. Until its call has ended,
// each id may still be 0, which is no call's and no stream's.
struct HeldRecord {
  const CUpti_Activity* activity = nullptr;  // valid while its buffer is
  std::uint32_t correlation = 0;
  std::pair<std::uint32_t, std::uint32_t> stream;  // after its context
  bool is_kernel = false;
};

// Adds those after `previous`, or else all. CUPTI's own iterator stops at an unfinished one.
void list_held(std::span<const std::uint8_t> buffer, const CUpti_Activity* previous,
               std::vector<HeldRecord>& held);

// Makes what other threads have written so far visible to this one, in the order that they wrote
// it.
void await_other_threads_stores();

}  // namespace gprof::inject
