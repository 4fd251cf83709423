#include "collector/inject/session.h"

#include <pthread.h>

#include <cerrno>
#include <thread>

#include "collector/inject/launchers.h"

namespace gprof::inject {
namespace {

std::atomic<Session*> the_session = nullptr;
std::atomic<bool> starting = false;
std::atomic<bool> reported_internal_error = false;

// Only the forking thread lives on in the child, so the parent's locks are left untouched.
void forget_parent() {
  the_session = nullptr;
  starting = false;
  cached_thread_id = 0;
}

}  // namespace

Session* Session::if_started() {
  return the_session.load(std::memory_order_acquire);
}

Session* Session::get() {
  if (Session* session = if_started()) return session;
  // Read once: the program may clear its environment before it forks.
  static const std::optional<Settings>* const settings = [] {
    ::pthread_atfork(nullptr, nullptr, forget_parent);
    const char* text = std::getenv(kSettingsVariable);
    const auto* decoded = new std::optional(decode_settings(text != nullptr ? text : ""));
    if (*decoded) raw_clock_origin = (*decoded)->raw_clock_origin;
    return decoded;
  }();
  if (!*settings) return nullptr;
  set_alarm_address((*settings)->alarm);

  while (starting.exchange(true)) std::this_thread::yield();
  try {
    if (the_session == nullptr) the_session = new Session(**settings);
  } catch (const std::exception& error) {
    tell_user(std::string("recording could not start: ") + error.what());
    raise_alarm(error.what());
  }
  starting = false;
  return the_session;
}

Session::Session(Settings settings)
    : settings_(std::move(settings)),
      recorder_(settings_.trace, settings_.run, settings_.rank_folder, *this),
      capture_(settings_, recorder_) {
  recorder_.store(format::ProcessInfo{.pid = static_cast<std::uint32_t>(::getpid()),
                                      .parent_pid = static_cast<std::uint32_t>(::getppid()),
                                      .host = format::host_name(),
                                      .name = program_invocation_short_name,
                                      .rank = job_rank(),
                                      .start = now(),
                                      .watched = settings_.watches()});
  constructed_ = true;
}

void Session::poll() {
  if (!constructed_) return;
  if (recorder_.failed()) capture_.stop_for_good();
  capture_.check_clock();
  Recorder::Source* cuda_side = cuda_side_;
  cuda_side != nullptr ? cuda_side->poll() : capture_.all_is_collected();
}

std::uint64_t Session::next_poll() {
  return constructed_ ? capture_.next_check() : UINT64_MAX;
}

void Session::flush_for_exit() {
  if (Recorder::Source* cuda_side = cuda_side_) cuda_side->flush_for_exit();
}

void Session::account_for_losses() {
  if (Recorder::Source* cuda_side = cuda_side_) cuda_side->account_for_losses();
}

void report_internal_error(const char* what) noexcept {
  Session* session = Session::if_started();
  if (session == nullptr || reported_internal_error.exchange(true)) return;
  try {
    session->recorder().store(format::Loss{0, std::string("the collector failed: ") + what});
  } catch (const std::exception&) {
    write_to_stderr("gprof-collect: the collector ran out of memory\n");
  }
}

}  // namespace gprof::inject
