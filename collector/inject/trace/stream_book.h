// The program's streams by CUPTI's ids, so that a thread of ours can ask whether they are idle.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>

#include "collector/inject/program_state.h"

namespace gprof::inject {

// Any thread may call.
class StreamBook {
 public:
  using Id = std::pair<std::uint32_t, std::uint32_t>;  // of a context, and of its stream

  explicit StreamBook(const ProgramState& program) : program_(program) {}

  void context_created(CUcontext context, Id default_stream);
  void context_ending(CUcontext context);
  // After ProgramState has heard of the call.
  void call_begins(const DriverCall& call, const CUpti_CallbackData& data);
  void call_ended(const DriverCall& call, const CUpti_CallbackData& data, CUresult result);

  // Those that are known to have finished all that they had been given.
  std::set<Id> idle_among(const std::set<Id>& streams);
  [[nodiscard]] bool are_all_idle();
  void forget_destroyed_before(std::uint64_t time);

  // While this is held, no capture begins and no context ends. It is not held if one is under way:
  // a query would then break the capture, or meet a handle that is gone.
  std::unique_lock<std::mutex> permit_queries();

 private:
  struct Stream {
    CUcontext context = nullptr;
    CUstream handle = nullptr;
    std::uint64_t destroyed = 0;  // when; only those that were idle then are kept
  };

  void stream_ending(const CUpti_CallbackData& data);

  const ProgramState& program_;
  std::mutex mutex_;
  std::map<Id, Stream> streams_;
  int ending_contexts_ = 0;
};

}  // namespace gprof::inject
