// Where the process leaves the library.
#include "collector/inject/session.h"

namespace {

// Runs after every exit handler and static destructor of the program, when CUDA may be gone.
__attribute__((destructor)) void finish_recording() {
  if (auto* session = gprof::inject::Session::if_started()) session->recorder().finish();
}

}  // namespace
