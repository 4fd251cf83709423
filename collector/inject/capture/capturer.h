// Sorts each launch into its class, and has a few captured. Nothing is measured in the program.
#pragma once

#include <memory>

#include "collector/inject/capture/capture_taker.h"
#include "collector/inject/capture/graph_book.h"

namespace gprof::inject {

// Any thread may call. If the functions throw, only a capture is lost.
class Capturer {
 public:
  // Null if the run captures nothing, or the store can't be reached. `cupti` is the library's path.
  static std::unique_ptr<Capturer> if_wanted(Session& session, Tracer& tracer,
                                             ProgramState& program, const std::string& cupti);
  Capturer(Session& session, Tracer& tracer, ProgramState& program);

  // Not for work that goes into a graph instead of running.
  void call_begins(const DriverCall& call, const CUpti_CallbackData& data);
  void call_ended(const DriverCall& call, const CUpti_CallbackData& data, CUresult result);

  void module_loaded(CUcontext context, std::uint32_t id, std::string_view cubin);
  void module_unloading(std::uint32_t id) { modules_.module_unloading(id); }
  void context_ending(CUcontext context);

  // These are for the recorder's thread.
  void poll();
  void program_is_ending();

 private:
  // `has_run` if the call has returned.
  void consider(const DriverCall& call, const CUpti_CallbackData& data, bool has_run);
  void consider_kernel(const KernelLaunch& launch, bool has_run);
  void consider_graph(const DriverCall& call, const CUpti_CallbackData& data, bool has_run);
  Wish wish_for_any(const std::vector<LaunchClass*>& classes, std::uint64_t launch, bool has_run);
  void look_at(const std::vector<LaunchClass*>& classes, CUstream stream, std::uint64_t launch,
               bool has_run, const std::function<Draft()>& make_draft);
  [[nodiscard]] bool keeps_launches() const { return !session_.settings().kept_kernels.empty(); }
  [[nodiscard]] bool may_capture() const {
    return keeps_launches() || taker_.allowance().allows_any();
  }
  void note_work(CUcontext context, CUstream stream, bool may_wait, bool prints);
  void follow(const DriverCall& call, const CUpti_CallbackData& data);
  void follow_graph(const DriverCall& call, const CUpti_CallbackData& data);

  Session& session_;
  Tracer& tracer_;
  ProgramState& program_;
  Watched watched_;
  ModuleBook modules_;
  ClassBook classes_;
  GraphBook graphs_;
  CaptureTaker taker_;
};

}  // namespace gprof::inject
