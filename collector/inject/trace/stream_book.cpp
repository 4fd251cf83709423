#include "collector/inject/trace/stream_book.h"

#include <algorithm>
#include <optional>

#include "collector/cuda/device.h"
#include "collector/inject/kernel_launch.h"

namespace gprof::inject {
namespace {

using cuda::api;

std::optional<StreamBook::Id> id_of_stream(const CUpti_CallbackData& data, CUstream stream) {
  std::uint32_t id = 0;
  if (api().cuptiGetStreamIdEx(data.context, stream, 0, &id) != CUPTI_SUCCESS) return std::nullopt;
  return StreamBook::Id(data.contextUid, id);
}

}  // namespace

void StreamBook::context_created(CUcontext context, Id default_stream) {
  const std::lock_guard lock(mutex_);
  streams_[default_stream] = {context};
}

void StreamBook::context_ending(CUcontext context) {
  const std::lock_guard lock(mutex_);
  std::erase_if(streams_, [&](const auto& entry) { return entry.second.context == context; });
}

void StreamBook::call_begins(const DriverCall& call, const CUpti_CallbackData& data) {
  if (call.kind == CallKind::kDestroyStream) return stream_ending(data);
  if (call.kind != CallKind::kBeginCapture && call.kind != CallKind::kEndContext) return;
  const std::lock_guard wait_for_queries(mutex_);
  if (call.kind == CallKind::kEndContext) ++ending_contexts_;
}

void StreamBook::call_ended(const DriverCall& call, const CUpti_CallbackData& data,
                            CUresult result) {
  if (call.kind == CallKind::kEndContext) {
    const std::lock_guard lock(mutex_);
    --ending_contexts_;
  } else if (call.kind == CallKind::kCreateStream && result == CUDA_SUCCESS) {
    CUstream stream = *parameters_of<CUstream*>(data);
    const std::optional<Id> id = id_of_stream(data, stream);
    const std::lock_guard lock(mutex_);
    if (id) streams_[*id] = {data.context, stream};
  }
}

// By its handle, since another context may be current.
void StreamBook::stream_ending(const CUpti_CallbackData& data) {
  CUstream handle = parameters_of<CUstream>(data);
  const std::lock_guard lock(mutex_);
  const auto known = std::ranges::find_if(streams_, [&](const auto& entry) {
    return entry.second.handle == handle && entry.second.destroyed == 0;
  });
  if (handle == nullptr || known == streams_.end()) return;
  if (!program_.capturing() && ending_contexts_ == 0 &&
      api().cuStreamQuery(handle) == CUDA_SUCCESS) {
    known->second.destroyed = now();
  } else {
    streams_.erase(known);
  }
}

std::set<StreamBook::Id> StreamBook::idle_among(const std::set<Id>& streams) {
  std::set<Id> idle;
  const auto permit = permit_queries();
  if (!permit) return idle;
  for (const Id& id : streams) {
    const auto known = streams_.find(id);
    if (known == streams_.end()) continue;
    const cuda::ContextScope scope(known->second.context);
    if (known->second.destroyed != 0 || api().cuStreamQuery(known->second.handle) == CUDA_SUCCESS) {
      idle.insert(id);
    }
  }
  return idle;
}

bool StreamBook::are_all_idle() {
  std::set<Id> all;
  std::unique_lock lock(mutex_);
  for (const auto& [id, stream] : streams_) all.insert(id);
  lock.unlock();
  return idle_among(all) == all;
}

void StreamBook::forget_destroyed_before(std::uint64_t time) {
  const std::lock_guard lock(mutex_);
  std::erase_if(streams_, [&](const auto& entry) {
    return entry.second.destroyed != 0 && entry.second.destroyed < time;
  });
}

std::unique_lock<std::mutex> StreamBook::permit_queries() {
  std::unique_lock lock(mutex_);
  if (program_.capturing() || ending_contexts_ > 0) lock.unlock();
  return lock;
}

}  // namespace gprof::inject
