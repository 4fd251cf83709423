// Runs programs so that they get the signals, and give the status, that they would alone.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "collector/launcher/system/signal_witness.h"

namespace gprof::launcher {

struct Ending {
  int exit_code = 0;  // valid when signal is 0
  int signal = 0;
  std::uint64_t time = 0;
};

struct Command {
  std::vector<std::string> arguments;
  std::vector<std::pair<std::string, std::string>> environment;  // added to ours
  bool output_to_stderr = false;
  std::function<void(pid_t)> on_start;
};

// Those of an environment variable such as PATH.
std::vector<std::filesystem::path> folders_in(const char* variable,
                                              const char* by_default = nullptr);

// Throws Failure, with a shell's exit code, if the program plainly can't be run.
std::filesystem::path find_executable(const std::string& program);

// While one exists, signals that would end this process go to the running child instead.
class Supervisor {
 public:
  Supervisor();

  // Throws Failure if it could not be started.
  // Calls `meanwhile` from time to time, and more seldom as the run goes on.
  Ending run(
      const Command& command, const std::function<void()>& meanwhile = [] {});

  // For a `meanwhile` that takes long: passes signals on. False once the child has ended.
  bool attend() { return attend(std::chrono::nanoseconds(0)); }

  // How often Ctrl-C or the like has come, whatever the program made of it.
  [[nodiscard]] int stops() const { return stops_; }
  // For after a run. One such signal during the run was for the program, but not a quick second.
  bool was_asked_to_stop();

 private:
  pid_t start(const Command& command);
  bool attend(std::chrono::nanoseconds pause);
  void note(int signal);
  void take_pending();

  pid_t child_ = 0;
  std::optional<Ending> ending_;
  int stops_ = 0;
  int stops_of_program_ = 0;
  std::chrono::steady_clock::time_point latest_stop_;
  bool is_impatient_ = false;
  sigset_t original_mask_{};
  struct sigaction original_child_action_ {};
  std::optional<SignalWitness> witness_;
};

// Dies of the same signal, or returns the exit code.
int end_like(const Ending& ending);

}  // namespace gprof::launcher
