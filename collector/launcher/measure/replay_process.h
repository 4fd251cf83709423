// One replay process: started when it is needed, and again after it has crashed or been killed.
#pragma once

#include <sys/types.h>

#include <optional>

#include "collector/launcher/measure/deadline.h"
#include "collector/replay/protocol.h"

namespace gprof::launcher {

inline constexpr const char* kReplayHung = "replay-hung";

// The functions throw Stopped.
class ReplayProcess {
 public:
  ReplayProcess(replay::Setup setup, store::Process program, const Deadline& deadline)
      : setup_(std::move(setup)), program_(std::move(program)), deadline_(deadline) {}
  ReplayProcess(const ReplayProcess&) = delete;
  ReplayProcess& operator=(const ReplayProcess&) = delete;
  ~ReplayProcess() { stop(); }

  // Does not wait.
  void start();
  // Starts it if need be. Its problem is lasting if it can't be started.
  replay::Reply await_start();
  replay::Reply ask(const replay::Request& request);

  [[nodiscard]] bool is_running() const { return process_ > 0; }
  // Killing takes some 100 ms, so two that are to end should both be killed first.
  void kill() const;
  // Returns its status, as from waitpid.
  int stop();

 private:
  replay::Reply receive(inject::Nanoseconds patience);

  const replay::Setup setup_;
  const store::Process program_;
  const Deadline& deadline_;
  pid_t process_ = 0;
  int socket_ = -1;
  bool is_ready_ = false;
  bool owes_reply_ = false;
};

}  // namespace gprof::launcher
