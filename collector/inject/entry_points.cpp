// Where the driver enters the library, and where the process leaves it.
#include "collector/inject/collector.h"
#include "collector/inject/session.h"

namespace {

// Runs after every exit handler and static destructor of the program, when CUDA may be gone.
__attribute__((destructor)) void finish_recording() {
  if (auto* session = gprof::inject::Session::if_started()) session->recorder().finish();
}

}  // namespace

// The driver calls this inside cuInit, because CUDA_INJECTION64_PATH names the library.
extern "C" int InitializeInjection() {
  gprof::inject::guarded([] {
    if (auto* session = gprof::inject::Session::get()) gprof::inject::Collector::start(*session);
  });
  return 1;
}
