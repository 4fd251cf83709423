#include "collector/inject/early_exit.h"

#include "collector/inject/session.h"

namespace gprof::inject {
namespace {

void announce_exit() {
  if (Session* session = Session::if_started()) session->recorder().prepare_for_exit();
}

}  // namespace

void watch_exit_of_this_thread() {
  struct Watch {
    ~Watch() { announce_exit(); }
  };
  if (thread_id() != static_cast<std::uint32_t>(::getpid())) return;
  thread_local const Watch watch;
}

void watch_exit_from_now() {
  constexpr int kEnoughForEachInstrument = 32;
  static std::atomic<int> registered = 0;
  if (registered++ < kEnoughForEachInstrument) std::atexit(announce_exit);
}

}  // namespace gprof::inject
