#include "collector/inject/trace/activity_buffers.h"

#include <algorithm>
#include <cstring>

namespace gprof::inject {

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

  read(*buffer, valid_bytes);
  std::memset(bytes, 0, std::min(valid_bytes, kBufferBytes));
  buffer->last_read = nullptr;
  pool.lock();
  buffer->lent_at = 0;
}

void ActivityBuffers::read_ahead(Nanoseconds age) {
  const std::lock_guard reading(reading_mutex_);
  for (Buffer* buffer : lent_since(age)) read(*buffer, kBufferBytes);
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
void ActivityBuffers::read(Buffer& buffer, std::size_t valid_bytes) {
  CUpti_Activity* record = buffer.last_read;
  while (cuda::api().cuptiActivityGetNextRecord(buffer.bytes.get(), valid_bytes, &record) ==
         CUPTI_SUCCESS) {
    buffer.last_read = record;
    translator_.translate(*record);
  }
  translator_.commit();
}

}  // namespace gprof::inject
