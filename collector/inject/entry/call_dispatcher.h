// Receives the driver calls that we listen to: records each, and tells whoever must know.
#pragma once

#include <vector>

#include "collector/inject/capture/capturer.h"
#include "collector/inject/entry/graph_nodes.h"
#include "collector/inject/stacks/host_stacks.h"
#include "collector/inject/trace/tracer.h"

namespace gprof::inject {

class CallDispatcher {
 public:
  // `capturer` and `stacks` may be null.
  CallDispatcher(Session& session, Tracer& tracer, ProgramState& program, GraphNodes& nodes,
                 Capturer* capturer, HostStacks* stacks);

  // Throws cuda::Error. It listens for good, also between windows: if a callback is switched during
  // its call, CUPTI gives all of that thread's later calls and work one correlation id.
  void listen(CUpti_SubscriberHandle subscriber);

  void dispatch(CUpti_CallbackId id, const CUpti_CallbackData& data) noexcept;

  // From now on, this thread's work is flushed as it is submitted: nothing else will do it.
  static void this_thread_is_exiting();

 private:
  struct KnownCall {
    DriverCall call;
    format::StringId name = 0;
  };

  void begin(const DriverCall& call, const CUpti_CallbackData& data) noexcept;
  void end(const KnownCall& known, const CUpti_CallbackData& data) noexcept;
  [[nodiscard]] bool is_captured(const DriverCall& call, const CUpti_CallbackData& data) const;
  void note_cache_request(const DriverCall& call, const CUpti_CallbackData& data);
  void follow_graph(const DriverCall& call, const CUpti_CallbackData& data, CUresult result);
  void record(const KnownCall& known, const CUpti_CallbackData& data, CUresult result);

  Session& session_;
  Tracer& tracer_;
  ProgramState& program_;
  GraphNodes& nodes_;
  Capturer* capturer_;
  HostStacks* stacks_;
  std::vector<KnownCall> calls_;  // by callback id
};

}  // namespace gprof::inject
