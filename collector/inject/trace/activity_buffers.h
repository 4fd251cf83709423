// The buffers that CUPTI fills with records: a bounded pool, and the reading of them.
//
// Lock order: reading_mutex_, then pool_mutex_. The program's threads take only the second.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <unordered_set>
#include <vector>

#include "collector/inject/trace/activity_translator.h"
#include "collector/inject/trace/cupti_records.h"

namespace gprof::inject {

class ActivityBuffers {
 public:
  static constexpr std::size_t kBufferBytes = 2 << 20;
  static constexpr std::size_t kMaxBuffers = 128;

  explicit ActivityBuffers(ActivityTranslator& translator) : translator_(translator) {}

  // Zeroed. Null when all are in use, and CUPTI then drops records and counts them.
  std::uint8_t* lend();
  // Newer releases of CUPTI can pass over a record that a call is still making, and then never
  // finish it. From such a record on, the buffer is left alone until that call must have ended.
  void take_back(std::uint8_t* bytes, std::size_t valid_bytes);

  // CUPTI keeps a whole buffer while one kernel in it runs. This reads the finished records at the
  // front of buffers lent at least `age` ago, so that a hung kernel does not take them with it.
  void read_ahead(Nanoseconds age);
  // Does not wait for that. For after a forced flush during which no other thread launched.
  void finish_returned();
  // The work in buffers that CUPTI still has, which has not been read; in launch order.
  std::vector<HeldRecord> held_records();
  // The kernels and whole graphs of those calls in those streams, without times.
  void save_provisionally(const std::unordered_set<std::uint32_t>& calls,
                          const std::set<std::pair<std::uint32_t, std::uint32_t>>& streams);
  // Apart from reading, which the program's threads may do too: this takes far longer.
  void add_whole_launches();
  ActivityTranslator::Ending latest_ending();
  [[nodiscard]] std::size_t held_for(Nanoseconds age) { return lent_since(age).size(); }

 private:
  struct Buffer {
    std::unique_ptr<std::uint8_t, decltype(&std::free)> bytes{nullptr, &std::free};
    CUpti_Activity* last_read = nullptr;
    std::uint64_t lent_at = 0;      // 0 while in the pool
    std::uint64_t returned_at = 0;  // 0 until CUPTI hands it over
    std::size_t valid_bytes = kBufferBytes;
  };

  std::vector<Buffer*> lent_since(Nanoseconds age);  // oldest first
  bool read_timed(Buffer& buffer);                   // true if it came to the end
  std::vector<HeldRecord> list_all_held();
  void finish(Buffer& buffer);
  void recycle(Buffer& buffer);

  ActivityTranslator& translator_;
  std::mutex reading_mutex_;
  std::mutex pool_mutex_;
  std::array<Buffer, kMaxBuffers> buffers_;
};

}  // namespace gprof::inject
