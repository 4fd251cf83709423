// The CUDA side of a session: joins CUPTI to the tracer and the capturer.
#pragma once

#include <memory>

#include "collector/inject/entry/call_dispatcher.h"

namespace gprof::inject {

// Never destroyed: CUPTI calls it until the process is gone.
class Collector final : Recorder::Source {
 public:
  // If CUDA can't be traced, the trace says why, and the program runs on.
  static void start(Session& session);

 private:
  Collector(Session& session, const std::string& cupti);

  void connect();
  static void receive(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                      const void* data);
  void resource_changed(CUpti_CallbackId id, const CUpti_ResourceData& data);

  void poll() override;
  void flush_for_exit() override;
  void account_for_losses() override;

  Session& session_;
  ProgramState program_;
  Tracer tracer_;
  GraphNodes nodes_;
  const std::unique_ptr<Capturer> capturer_;
  HostStacks* const stacks_;  // or null
  CallDispatcher dispatcher_;
};

}  // namespace gprof::inject
