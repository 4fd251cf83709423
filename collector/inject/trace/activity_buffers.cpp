#include "collector/inject/trace/activity_buffers.h"

#include <algorithm>
#include <cstring>

namespace gprof::inject {
namespace {

constexpr Nanoseconds kTimeToMakeARecord = std::chrono::milliseconds(100);

}  // namespace

std::uint8_t* ActivityBuffers::lend() {
  const std::lock_guard lock(pool_mutex_);
  const auto buffer = std::ranges::find(buffers_, 0U, &Buffer::lent_at);
  if (buffer == buffers_.end()) return nullptr;
  if (!buffer->bytes) buffer->bytes.reset(static_cast<std::uint8_t*>(std::calloc(kBufferBytes, 1)));
  if (buffer->bytes) buffer->lent_at = now();
  return buffer->bytes.get();
}

void ActivityBuffers::take_back(std::uint8_t* bytes, std::size_t valid_bytes) {
  const std::lock_guard reading(reading_mutex_);
  std::unique_lock pool(pool_mutex_);
  const auto buffer =
      std::ranges::find(buffers_, bytes, [](const Buffer& entry) { return entry.bytes.get(); });
  if (bytes == nullptr || buffer == buffers_.end()) return;
  pool.unlock();

  buffer->returned_at = now();
  buffer->valid_bytes = std::min(valid_bytes, kBufferBytes);
  if (read_timed(*buffer)) recycle(*buffer);
}

void ActivityBuffers::read_ahead(Nanoseconds age) {
  const std::lock_guard reading(reading_mutex_);
  for (Buffer* buffer : lent_since(age)) {
    if (buffer->returned_at == 0) {
      read_timed(*buffer);
    } else if (Nanoseconds(now() - buffer->returned_at) > kTimeToMakeARecord) {
      finish(*buffer);
    }
  }
  translator_.commit();  // a record that it held may be ready
}

void ActivityBuffers::finish_returned() {
  const std::lock_guard reading(reading_mutex_);
  for (Buffer* buffer : lent_since(Nanoseconds(0))) {
    if (buffer->returned_at != 0) finish(*buffer);
  }
}

std::vector<HeldRecord> ActivityBuffers::held_records() {
  const std::lock_guard reading(reading_mutex_);
  return list_all_held();
}

void ActivityBuffers::save_provisionally(
    const std::unordered_set<std::uint32_t>& calls,
    const std::set<std::pair<std::uint32_t, std::uint32_t>>& streams) {
  const std::lock_guard reading(reading_mutex_);
  for (const HeldRecord& record : list_all_held()) {
    if (calls.contains(record.correlation) && streams.contains(record.stream)) {
      translator_.translate_provisionally(*record.activity);
    }
  }
  translator_.commit();
}

void ActivityBuffers::add_whole_launches() {
  const std::lock_guard reading(reading_mutex_);
  translator_.add_whole_launches();
}

ActivityTranslator::Ending ActivityBuffers::latest_ending() {
  const std::lock_guard reading(reading_mutex_);
  return translator_.latest_ending();
}

std::vector<HeldRecord> ActivityBuffers::list_all_held() {
  std::vector<HeldRecord> held;
  for (const Buffer* buffer : lent_since(Nanoseconds(0))) {
    if (buffer->returned_at == 0)
      list_held({buffer->bytes.get(), kBufferBytes}, buffer->last_read, held);
  }
  return held;
}

std::vector<ActivityBuffers::Buffer*> ActivityBuffers::lent_since(Nanoseconds age) {
  const std::lock_guard pool(pool_mutex_);
  const std::uint64_t lent_before = now() - age.count();
  std::vector<Buffer*> held;
  for (Buffer& buffer : buffers_) {
    if (buffer.lent_at != 0 && buffer.lent_at <= lent_before) held.push_back(&buffer);
  }
  std::ranges::sort(held, {}, &Buffer::lent_at);
  return held;
}

// CUPTI's iterator stops at an unfinished record, and at the zeros after the last one.
bool ActivityBuffers::read_timed(Buffer& buffer) {
  CUpti_Activity* record = buffer.last_read;
  const auto next = [&] {
    return cuda::api().cuptiActivityGetNextRecord(buffer.bytes.get(), buffer.valid_bytes, &record);
  };
  std::vector<CUpti_Activity*> timed;
  CUptiResult result = next();
  for (; result == CUPTI_SUCCESS && has_its_times(*record); result = next())
    timed.push_back(record);
  if (!timed.empty()) buffer.last_read = timed.back();
  if (!timed.empty() && buffer.returned_at == 0) await_other_threads_stores();
  for (const CUpti_Activity* each : timed) translator_.translate(*each);
  translator_.commit();
  return result == CUPTI_ERROR_MAX_LIMIT_REACHED;
}

void ActivityBuffers::finish(Buffer& buffer) {
  const std::span bytes(buffer.bytes.get(), buffer.valid_bytes);
  const auto advance = [&] {
    CUpti_Activity* record = buffer.last_read;
    if (cuda::api().cuptiActivityGetNextRecord(bytes.data(), bytes.size(), &record) !=
        CUPTI_SUCCESS) {
      return false;
    }
    buffer.last_read = record;
    return true;
  };
  while (true) {
    if (!advance()) {
      give_up_times_of_next(bytes, buffer.last_read);
      if (!advance()) break;
    }
    translator_.translate(*buffer.last_read);
  }
  translator_.commit();
  recycle(buffer);
}

void ActivityBuffers::recycle(Buffer& buffer) {
  std::memset(buffer.bytes.get(), 0, buffer.valid_bytes);
  const std::lock_guard pool(pool_mutex_);
  buffer = {.bytes = std::move(buffer.bytes)};
}

}  // namespace gprof::inject
