#include "collector/launcher/system/child_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <sstream>
#include <thread>

#include "collector/format/redaction.h"
#include "collector/inject/host.h"
#include "collector/launcher/system/failure.h"

namespace gprof::launcher {
namespace {

using namespace std::chrono_literals;

sigset_t awaited_signals() {
  sigset_t set;
  ::sigemptyset(&set);
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGUSR1, SIGUSR2, SIGALRM, SIGTERM,
                           SIGXCPU, SIGVTALRM, SIGPROF, SIGIO, SIGPWR, SIGCHLD}) {
    ::sigaddset(&set, signal);
  }
  for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal) ::sigaddset(&set, signal);
  return set;
}

// timeout and batch systems signal each process, or a process and then its group.
constexpr auto kTimeOfEchoes = 50ms;
constexpr auto kTimeOfImpatience = 3s;

bool is_stop(int signal) {
  struct sigaction action {};
  ::sigaction(signal, nullptr, &action);
  // A blocked signal arrives even where it is ignored, as SIGHUP is under nohup.
  return action.sa_handler != SIG_IGN &&
         (signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT);
}

Failure cannot_run(const std::string& given, int error) {
  // It may be TOKEN=..., which only a shell takes before a command, or a whole command in quotes.
  const std::string program = format::redact_text(given);
  if (error != ENOENT) return Failure(program + ": " + std::strerror(error), kCannotExecute);
  const bool is_name = program.find('/') == std::string::npos;
  std::error_code ignored;
  if (!std::filesystem::exists(given, ignored)) {
    return Failure(program + (is_name ? ": command not found" : ": no such file"), kNotFound);
  }
  return Failure(is_name ? program + ": command not found; did you mean ./" + program + "?"
                         : program + ": its interpreter was not found",
                 kNotFound);
}

int error_of_running(const std::filesystem::path& file) {
  std::error_code ignored;
  if (std::filesystem::is_directory(file, ignored)) return EISDIR;
  return ::access(file.c_str(), X_OK) == 0 ? 0 : errno;
}

}  // namespace

std::vector<std::filesystem::path> folders_in(const char* variable, const char* by_default) {
  const char* value = std::getenv(variable);
  if (value == nullptr) value = by_default;
  if (value == nullptr) return {};
  std::vector<std::filesystem::path> folders;
  std::istringstream list(std::string(value) + ":");
  for (std::string folder; std::getline(list, folder, ':');) folders.emplace_back(folder);
  return folders;
}

std::filesystem::path find_executable(const std::string& program) {
  int error = ENOENT;
  if (program.find('/') != std::string::npos) {
    error = error_of_running(program);
    if (error == 0) return program;
  } else if (!program.empty()) {
    for (const std::filesystem::path& folder : folders_in("PATH", "/bin:/usr/bin")) {
      std::error_code ignored;
      if (!std::filesystem::is_regular_file(folder / program, ignored)) continue;
      error = error_of_running(folder / program);
      if (error == 0) return folder / program;
    }
  }
  throw cannot_run(program, error);
}

Supervisor::Supervisor() {
  sigset_t blocked = awaited_signals();
  // For us these are failed writes.
  ::sigaddset(&blocked, SIGPIPE);
  ::sigaddset(&blocked, SIGXFSZ);
  ::sigprocmask(SIG_BLOCK, &blocked, &original_mask_);
  struct sigaction by_default {};
  ::sigaction(SIGCHLD, &by_default, &original_child_action_);
  witness_.emplace();
}

Ending Supervisor::run(const Command& command, const std::function<void()>& meanwhile) {
  child_ = start(command);
  ending_.reset();
  if (command.on_start) command.on_start(child_);
  for (std::chrono::nanoseconds pause = 50ms; attend(pause); meanwhile()) {
    if (pause < 500ms) pause += pause / 50;
  }
  return *ending_;
}

bool Supervisor::attend(std::chrono::nanoseconds pause) {
  if (ending_) return false;
  const sigset_t awaited = awaited_signals();
  const timespec limit{pause / 1s, (pause % 1s).count()};
  const int signal = ::sigtimedwait(&awaited, nullptr, &limit);
  if (signal > 0 && signal != SIGCHLD) {
    note(signal);
    if (!witness_->also_got(signal) || ::getpgid(child_) != ::getpgrp()) ::kill(child_, signal);
  }
  int status = 0;
  if (::waitpid(child_, &status, WNOHANG) == 0) return true;
  ending_ = WIFSIGNALED(status) ? Ending{.signal = WTERMSIG(status), .time = inject::now()}
                                : Ending{.exit_code = WEXITSTATUS(status), .time = inject::now()};
  if (ending_->signal != 0 || stops_ > 0) {
    std::this_thread::sleep_for(kTimeOfEchoes / 2);
    take_pending();
  }
  stops_of_program_ = stops_;
  // A program that ran on for long after them had a use of its own for the signals.
  is_impatient_ &= std::chrono::steady_clock::now() - latest_stop_ < kTimeOfImpatience;
  return false;
}

void Supervisor::note(int signal) {
  if (!is_stop(signal)) return;
  const auto time = std::chrono::steady_clock::now();
  const auto since_latest = time - std::exchange(latest_stop_, time);
  if (since_latest < kTimeOfEchoes) return;
  ++stops_;
  is_impatient_ = since_latest < kTimeOfImpatience;
}

void Supervisor::take_pending() {
  const sigset_t awaited = awaited_signals();
  const timespec at_once{};
  for (int signal = 0; (signal = ::sigtimedwait(&awaited, nullptr, &at_once)) > 0;) note(signal);
}

bool Supervisor::was_asked_to_stop() {
  take_pending();
  return is_impatient_ || stops_ > stops_of_program_;
}

pid_t Supervisor::start(const Command& command) {
  std::vector<char*> arguments;
  arguments.reserve(command.arguments.size() + 1);
  for (const std::string& text : command.arguments) {
    arguments.push_back(const_cast<char*>(text.c_str()));
  }
  arguments.push_back(nullptr);

  std::array<int, 2> errors{};
  const pid_t parent = ::getpid();
  const pid_t child = ::pipe2(errors.data(), O_CLOEXEC) == 0 ? ::fork() : -1;
  if (child < 0) throw Failure(std::string("cannot start a process: ") + std::strerror(errno));
  if (child == 0) {
    // Whoever kills us means to kill the program.
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != parent) ::_exit(kOwnFailure);
    for (const auto& [name, value] : command.environment) ::setenv(name.c_str(), value.c_str(), 1);
    if (command.output_to_stderr) ::dup2(STDERR_FILENO, STDOUT_FILENO);
    ::sigaction(SIGCHLD, &original_child_action_, nullptr);
    ::sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
    ::execvp(arguments[0], arguments.data());
    const int error = errno;
    ::_exit(::write(errors[1], &error, sizeof error) > 0 ? kNotFound : kOwnFailure);
  }

  ::close(errors[1]);
  int error = 0;
  const bool failed = ::read(errors[0], &error, sizeof error) == sizeof error;
  ::close(errors[0]);
  if (!failed) return child;
  ::waitpid(child, nullptr, 0);
  throw cannot_run(command.arguments.front(), error);
}

int end_like(const Ending& ending) {
  if (ending.signal == 0) return ending.exit_code;
  // The program has left its own core file, which ours must not replace.
  ::prctl(PR_SET_DUMPABLE, 0);
  std::signal(ending.signal, SIG_DFL);
  sigset_t set;
  ::sigemptyset(&set);
  ::sigaddset(&set, ending.signal);
  ::sigprocmask(SIG_UNBLOCK, &set, nullptr);
  std::raise(ending.signal);
  constexpr int kShellsBaseForSignals = 128;
  return kShellsBaseForSignals + ending.signal;
}

}  // namespace gprof::launcher
