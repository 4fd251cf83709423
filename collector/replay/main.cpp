// The replay process. gprof-collect starts it with a socket as its standard input, and may kill it
// at any time.
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <future>

#include "collector/cuda/counter_claim.h"
#include "collector/cuda/device.h"
#include "collector/replay/cupti_instruments.h"
#include "collector/replay/patcher.h"
#include "collector/replay/sanitizer.h"
#include "collector/replay/stopwatch.h"

namespace gprof::replay {
namespace {

using cuda::api;

struct UnusableSanitizer : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::uint32_t find_gpu(const std::string& uuid) {
  int count = 0;
  api().cuDeviceGetCount.checked(&count);
  for (int device = 0; device < count; ++device) {
    if (cuda::device_uuid(device) == uuid) return device;
  }
  throw cuda::Error("the replay process does not find the program's GPU");
}

class Server {
 public:
  explicit Server(const Setup& setup)
      : claim_(setup.gpu), store_(setup.store), log_(store_.read_log()) {
    if (setup.sanitizer.empty()) claim_.take_for_replays();
    cuda::load_driver();
#ifdef GPROF_HAVE_SANITIZER
    try {
      if (!setup.sanitizer.empty()) load_sanitizer(setup.sanitizer);
    } catch (const std::runtime_error& error) {
      throw UnusableSanitizer(error.what());
    }
#endif
    if (setup.sanitizer.empty()) CuptiInstruments::load(setup.cupti);
    // It takes about half as long as the driver's start.
    const auto loading = std::async(std::launch::async, [&] {
      if (setup.sanitizer.empty() && !cuda::counters_are_denied()) cuda::load_counter_library();
    });
    api().cuInit.checked(0);
    const std::uint32_t device = find_gpu(setup.gpu);
    for (const store::Process& process : log_.processes)
      require_distance(process.landmarks, device);
    CUcontext context = nullptr;
    api().cuDevicePrimaryCtxRetain.checked(&context, static_cast<CUdevice>(device));
    api().cuCtxPushCurrent.checked(context);
    stage_.emplace(device, store_, log_.captures);
    stopwatch_.emplace(*stage_);
    cupti_.emplace(*stage_, context, device, setup.metrics);
#ifdef GPROF_HAVE_SANITIZER
    if (!setup.sanitizer.empty()) patcher_.emplace(*stage_, context);
#endif
  }

  Reply serve(const Request& request) {
    Reply reply = carry_out(request);
    stage_->release_if_large();
    return reply;
  }

 private:
  Reply carry_out(const Request& request) {
    switch (request.task) {
      case Task::kTime:
        return stopwatch_->time(request);
      case Task::kTracingCost:
        return stopwatch_->tracing_cost(request);
      case Task::kBeginCounters:
      case Task::kCounters:
        return cupti_->counters(request);
      case Task::kFurtherCounters:
        return cupti_->further_counters(request);
      case Task::kSource:
        return cupti_->source(request);
#ifdef GPROF_HAVE_SANITIZER
      case Task::kPatchedSource:
      case Task::kAddresses:
        return patcher_.value().count(request);
#endif
      default:
        return cupti_->stalls(request);
    }
  }

  cuda::CounterClaim claim_;
  store::OpenStore store_;
  store::Log log_;
  std::optional<Stage> stage_;
  std::optional<Stopwatch> stopwatch_;
  std::optional<CuptiInstruments> cupti_;
  std::optional<Patcher> patcher_;
};

// After an error, an instrument may be left on or the context be broken. A new process is the one
// sure way back.
template <class Work>
Reply answer(const Work& work) {
  try {
    return work();
  } catch (const AddressTaken& error) {
    return {.problem = {kAddressTaken, error.what()}, .has_ended = true};
  } catch (const UnusableSanitizer& error) {
    return {.problem = {"sanitizer-unusable",
                        std::string("NVIDIA's Sanitizer library can't be used: ") + error.what(),
                        "Name the libsanitizer-public.so of a CUDA toolkit with --sanitizer."},
            .has_ended = true};
  } catch (const cuda::Error& error) {
    if (!cuda::is_kernel_fault(error.driver_result())) {
      return {.problem = cuda::explain_counter_error(error), .has_ended = true};
    }
    return {.problem = {kFaulted, cuda::name_of(error.driver_result())}, .has_ended = true};
  } catch (const std::exception& error) {
    return {.problem = {"failed", error.what()}, .has_ended = true};
  }
}

// It never returns, since taking CUPTI and the driver down in order is slow and can crash.
[[noreturn]] void run() {
  const std::optional<std::string> first = receive_message(STDIN_FILENO);
  if (!first) ::_exit(2);
  const auto setup = decode<Setup>(*first);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != setup.store.pid) ::_exit(2);
  const rlimit no_core{};  // it would hold the program's data
  ::setrlimit(RLIMIT_CORE, &no_core);

  std::optional<Server> server;
  Reply reply = answer([&] {
    server.emplace(setup);
    return Reply{};
  });
  while (send_message(STDIN_FILENO, encode(reply)) && !reply.has_ended) {
    const std::optional<std::string> request = receive_message(STDIN_FILENO);
    if (!request) break;
    reply = answer([&] { return server->serve(decode<Request>(*request)); });
  }
  ::_exit(0);
}

}  // namespace
}  // namespace gprof::replay

int main() {
  gprof::replay::run();
}
