// Turns drafts into captures: now, or at a later moment when the program can be paused.
#pragma once

#include <map>
#include <mutex>

#include "collector/inject/capture/backlog.h"
#include "collector/inject/capture/snapshot.h"
#include "collector/inject/capture/texture_book.h"
#include "collector/inject/capture/timing_events.h"
#include "collector/inject/trace/tracer.h"

namespace gprof::inject {

// What is followed of the program for the sake of captures. Any thread may use each part.
struct Watched {
  explicit Watched(const Settings& settings) : keeper(settings) {}

  PieceKeeper keeper;
  AddressZones zones;
  ManagedMemory managed;
  TextureBook textures;
  TimingEvents timings;
  std::atomic<bool> has_pending_output = false;  // a wait of ours would make it appear earlier
};

// Any thread may call. None waits for another, but in `exclude`.
class CaptureTaker {
 public:
  CaptureTaker(Session& session, Tracer& tracer, ProgramState& program, Watched& watched);

  Backlog& backlog_of(CUcontext context);
  void context_ending(CUcontext context);

  [[nodiscard]] CaptureAllowance allowance() const;
  // For other time that capturing has cost, from `start` until now.
  void charge(std::uint64_t start);
  // Whether the program would not see a short pause in its own timings.
  [[nodiscard]] bool may_pause() const;

  // Before the launch. False if the draft has to be put off.
  bool take_now(const Draft& draft, CUstream stream, bool repeats);
  // The same for a launch that is to be kept. It takes all its memory, whatever the budget and the
  // program's timings.
  bool keep_now(Draft draft, CUstream stream);
  void put_off(Draft draft);
  [[nodiscard]] bool has_put_off() const { return has_put_off_; }
  // After a wait. Or, if `last_chance`, before their memory goes: then all are taken somehow.
  void take_put_off(std::uint32_t correlation, bool last_chance);
  // The last chance for those whose arguments point into it.
  void take_put_off_within(const Allocation& freed, std::uint32_t correlation);
  // A signal may end the program with no last chance, so a thread of ours stores those that have
  // waited long, without their memory. They go on waiting for it, unless `for_good`.
  void store_overdue(bool for_good);

  // Between these two, no memory is copied. A copy that is under way stops at its next piece.
  void exclude();
  void readmit() { --exclusions_; }

 private:
  struct Context {
    Context(CUcontext context, ProgramState& program) : backlog(context, program) {}

    Backlog backlog;
    std::optional<MemoryReader> reader;
  };

  Context& state_of(CUcontext context);
  [[nodiscard]] bool can_copy() const;
  [[nodiscard]] bool may_copy() const { return can_copy() && may_pause(); }
  Snapshot begin_snapshot(Draft draft);
  void finish(Snapshot& snapshot, const Draft& draft, bool with_memory, bool is_late);
  Quality store_capture(Snapshot& snapshot, const Draft& draft, bool with_memory, bool is_late);
  void take_late(std::vector<Draft> drafts, std::uint32_t correlation, bool last_chance);
  [[nodiscard]] double share_of(const Draft& draft) const;
  [[nodiscard]] bool may_have_memory(const Draft& draft) const;
  SnapshotLimits limits_for(const Draft& draft, std::uint64_t bytes);
  std::function<bool()> stop_after(Nanoseconds time);
  // False if it has to wait for a quieter moment.
  bool take_late(const Draft& draft, std::uint32_t correlation, bool last_chance);

  Session& session_;
  Tracer& tracer_;
  ProgramState& program_;
  Watched& watched_;
  const std::uint64_t start_ = now();
  std::atomic<std::int64_t> spent_ns_ = 0;
  Nanoseconds left_for_keeping_ = std::chrono::minutes(1);  // under `copying_mutex_`
  std::atomic<std::uint32_t> captures_ = 0;
  std::atomic<int> vain_looks_ = 0;
  std::atomic<int> exclusions_ = 0;
  std::atomic<std::uint32_t> ended_contexts_ = 0;
  std::atomic<bool> has_put_off_ = false;

  std::mutex copying_mutex_;  // for the readers, and for waiting on backlogs
  std::mutex mutex_;          // for the next two, and never held over a driver call
  std::map<CUcontext, Context> contexts_;
  std::vector<Draft> put_off_;
};

}  // namespace gprof::inject
