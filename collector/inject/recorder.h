// Gathers records from any thread, and writes them on a thread of its own every 200 ms.
//
// Lock order: strings_mutex_ and records_mutex_ are leaves, and are never held together.
#pragma once

#include <semaphore.h>

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "collector/format/gpu_lock.h"
#include "collector/format/part_writer.h"
#include "collector/inject/host.h"

namespace gprof::inject {

class Recorder {
 public:
  // Whoever holds records back. These run on the recorder's thread.
  class Source {
   public:
    virtual void poll() = 0;
    // When poll() is needed, if that is sooner than usual.
    virtual std::uint64_t next_poll() { return UINT64_MAX; }
    virtual void flush_for_exit() = 0;
    virtual void account_for_losses() = 0;

   protected:
    ~Source() = default;
  };

  // Beyond this many waiting records, more are dropped and counted.
  static constexpr std::size_t kMaxWaitingRecords = 1 << 19;

  // Never destroyed: other threads may record until the process is gone.
  Recorder(std::filesystem::path trace, std::uint64_t run, std::string rank_folder, Source& source);

  format::StringId intern(std::string_view text);
  // For the program's own texts, which may hold secrets.
  format::StringId intern_label(std::string_view text);
  // Likewise, for those that may never repeat. One text can get several ids over time, and under
  // --mode watch it lasts only as long as its window.
  format::StringId intern_passing(std::string_view text);

  // False if they are dropped, which is all or none.
  template <class Record>
  bool add(std::span<const Record> records) {
    const std::lock_guard lock(records_mutex_);
    if (!admit(records.size())) return false;
    auto& batch = std::get<std::vector<Record>>(batches_);
    batch.insert(batch.end(), records.begin(), records.end());
    return true;
  }

  template <class Record>
  bool add(const Record& record) {
    return add(std::span<const Record>(&record, 1));
  }

  // A call and its stack count as one record. `frame` may be 0.
  void add_call(const format::ApiRecord& call, std::uint32_t frame);

  // It is never dropped, so the caller must bound how many there are.
  template <class Record>
  void keep(const Record& record) {
    const std::lock_guard lock(records_mutex_);
    if (!failed_) std::get<std::vector<Record>>(batches_).push_back(record);
  }

  // From `start` until now, on this thread.
  void add_overhead(format::OverheadKind kind, std::uint64_t start, std::uint32_t correlation = 0) {
    add(format::OverheadRecord{start, now(), correlation, kind, thread_id()});
  }

  // For what is rare and must not be dropped. Written in order, before the waiting records.
  void store(format::Payload payload);

  // Likewise, unless the category has that name already.
  void store_category(const format::MarkerRecord& name);

  // From a stored WindowInfo on, events go to the part of that window, or to none after this.
  // Only for the recorder's thread.
  void finish_window() { window_is_over_ = true; }

  // For ProcessEnd. Every launch passes here, and a store would make threads share a cache line.
  void set_polled(bool polled) {
    if (polled_.load(std::memory_order_relaxed) != polled) polled_ = polled;
  }

  [[nodiscard]] format::PartId part() const { return part_; }

  // True once the trace can't be written.
  [[nodiscard]] bool failed() const { return failed_; }

  // These take no lock and wait for a bounded time, so exit() may be called from anywhere.
  void flush_for_exit();
  void finish();

 private:
  static constexpr std::size_t kRecordsWorthWaking = kMaxWaitingRecords / 16;

  enum class Request { kNone, kFlushForExit, kFinish };

  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  using StringIds = std::unordered_map<std::string, format::StringId, TextHash, std::equal_to<>>;
  using Batches =
      std::tuple<std::vector<format::FrameRecord>, std::vector<format::StackRecord>,
                 std::vector<format::NodeStackRecord>, std::vector<format::OriginRecord>,
                 std::vector<format::PoolRecord>, std::vector<format::ApiRecord>,
                 std::vector<format::KernelRecord>, std::vector<format::CopyRecord>,
                 std::vector<format::MemsetRecord>, std::vector<format::SyncRecord>,
                 std::vector<format::AllocationRecord>, std::vector<format::UnifiedMemoryRecord>,
                 std::vector<format::OverheadRecord>, std::vector<format::MarkerRecord>,
                 std::vector<format::CollectiveRecord>>;

  bool admit(std::size_t records);  // needs records_mutex_
  format::StringId intern_in(StringIds& ids, std::string_view text, bool may_hold_secret);
  void open_window(const format::WindowInfo& window);
  void close_window();
  template <class Record>
  void write_batch(std::vector<Record>& records);
  void ask(Request request);
  void run();
  void serve(Request request);
  void write_waiting();
  void tell_job_of(const format::DeviceInfo& gpu);
  void write_strings(format::Strings strings, const std::vector<bool>& are_passing);

  const std::filesystem::path trace_;
  const std::uint64_t run_;
  const std::string rank_folder_;
  const format::PartId part_ = format::random_id();
  Source& source_;

  std::mutex strings_mutex_;
  StringIds lasting_ids_;
  StringIds passing_ids_;
  format::Strings new_strings_{.first_id = 1};
  std::vector<bool> are_passing_;  // for each of those
  std::size_t new_string_bytes_ = 0;
  std::uint64_t dropped_strings_ = 0;

  std::mutex records_mutex_;
  Batches batches_;
  std::vector<format::Payload> stored_;
  std::map<std::pair<format::StringId, std::uint32_t>, format::StringId> category_names_;
  std::size_t waiting_ = 0;
  std::uint64_t dropped_ = 0;

  sem_t wake_{};
  sem_t served_{};
  std::atomic<Request> request_ = Request::kNone;
  std::atomic<bool> gave_up_waiting_ = false;
  std::atomic<bool> failed_ = false;
  std::atomic<bool> polled_ = false;

  // The thread's own.
  std::optional<format::PartWriter> writer_;
  std::optional<format::PartWriter> window_;
  bool has_windows_ = false;
  bool window_is_over_ = false;
  std::map<std::string, format::GpuLock> used_gpus_;  // by UUID
  Batches spare_batches_;  // swapped in, so that the program's threads seldom allocate
};

}  // namespace gprof::inject
