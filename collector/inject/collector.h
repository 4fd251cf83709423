// The CUDA side of a session: joins CUPTI to the tracer and the measurer.
#pragma once

#include <optional>

#include "collector/inject/call_dispatcher.h"
#include "collector/inject/measure/measurer.h"

namespace gprof::inject {

// Never destroyed: CUPTI calls it until the process is gone.
class Collector final : Recorder::Source {
 public:
  // If CUDA can't be traced, the trace says why, and the program runs on.
  static void start(Session& session);

 private:
  explicit Collector(Session& session);

  void connect();
  static void receive(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                      const void* data);
  void resource_changed(CUpti_CallbackId id, const CUpti_ResourceData& data);

  void poll() override;
  void prepare_for_exit() override;
  void flush_for_exit() override;
  void account_for_losses() override;

  Session& session_;
  Tracer tracer_;
  ProgramState program_;
  const std::unique_ptr<Measurer> measurer_;
  CallDispatcher dispatcher_;
};

}  // namespace gprof::inject
