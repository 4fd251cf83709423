// Joins the Sanitizer API to the sampler. This is where the driver enters the library.
#include <array>

#include "collector/addresses/sampler.h"
#include "collector/cuda/device.h"
#include "collector/inject/early_exit.h"

namespace gprof::addresses {
namespace {

using inject::CallDispatcher;
using inject::Session;

// Never destroyed: the driver calls it until the process is gone.
class AddressCollector final : DriverListener, inject::Recorder::Source {
 public:
  explicit AddressCollector(Session& session)
      : session_(session),
        sampler_(session, program_),
        dispatcher_(session, nullptr, program_, &sampler_) {}

  void connect() {
    listen_to_driver(*this);
    session_.attach(*this);
    std::atexit([] {
      if (Session* session = Session::if_started()) session->recorder().flush_for_exit();
    });
    inject::watch_exit_of_this_thread();
  }

 private:
  static constexpr std::size_t kMaxFunctions = 4096;

  void driver_called(const DriverCallSite& site) noexcept override {
    if (is_forked() || site.id >= calls_.size()) return;
    KnownCall& known = calls_[site.id];
    std::call_once(known.classified, [&] { known.call = inject::classify_call(site.function); });
    if (known.call.kind == inject::CallKind::kIgnored) return;
    dispatcher_.dispatch({known.call},
                         {.callbackSite = site.is_entry ? CUPTI_API_ENTER : CUPTI_API_EXIT,
                          .functionParams = site.parameters,
                          .functionReturnValue = const_cast<void*>(site.result),
                          .context = site.context,
                          .correlationId = site.is_entry ? ++calls_made_ : 0});
  }

  void context_created(CUcontext context) noexcept override {
    as_own_work([&] { sampler_.context_created(context); });
  }

  void context_ending(CUcontext context) noexcept override {
    as_own_work([&] {
      sampler_.context_ending(context);
      program_.context_ending(context);
    });
  }

  void module_loaded(CUmodule module, std::string_view cubin) noexcept override {
    as_own_work([&] { sampler_.modules().module_loaded(module, cubin); });
  }

  void module_unloading(CUmodule module) noexcept override {
    as_own_work([&] { sampler_.modules().module_unloading(module); });
  }

  void poll() override { sampler_.poll(); }
  void prepare_for_exit() override { sampler_.stop(); }
  void flush_for_exit() override { sampler_.poll(); }
  void account_for_losses() override {}

  [[nodiscard]] bool is_forked() const { return Session::if_started() != &session_; }

  template <class Work>
  void as_own_work(const Work& work) {
    if (is_forked()) return;
    const CallDispatcher::OwnCalls own_calls;
    inject::guarded(work);
  }

  struct KnownCall {
    std::once_flag classified;
    inject::DriverCall call;
  };

  Session& session_;
  inject::ProgramState program_;
  Sampler sampler_;
  CallDispatcher dispatcher_;
  std::array<KnownCall, kMaxFunctions> calls_;
  std::atomic<std::uint32_t> calls_made_ = 0;
};

void start_collector(Session& session) {
  static std::atomic<const Session*> started_for = nullptr;
  if (started_for.exchange(&session) == &session) return;
  format::Notice problem{"driver-unusable"};
  try {
    cuda::load_driver();
    cuda::require_recent_driver();
    problem = {"sanitizer-unusable",
               "The Sanitizer library could not be started, so no addresses were seen. It can't "
               "share a process with another profiler. The cause: "};
    load_sanitizer(session.settings().sanitizer);
    (new AddressCollector(session))->connect();
  } catch (const std::runtime_error& error) {
    problem.message += error.what();
    session.recorder().store(problem);
    session.recorder().store(format::Loss{0, "launches could not be watched"});
  }
}

}  // namespace
}  // namespace gprof::addresses

// The driver calls this inside cuInit, because CUDA_INJECTION64_PATH names the library.
extern "C" int InitializeInjection() {
  gprof::inject::guarded([] {
    if (auto* session = gprof::inject::Session::get()) gprof::addresses::start_collector(*session);
  });
  return 1;
}
