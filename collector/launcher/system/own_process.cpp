#include "collector/launcher/system/own_process.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace gprof::launcher {
namespace {

// `work` gets the descriptor to answer on, and returns the exit code.
std::string answer_of_child(const std::function<int(int)>& work) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return "";
  const pid_t child = ::fork();
  if (child == 0) {
    constexpr unsigned kSecondsUntilStuck = 60;
    sigset_t none;
    ::sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    ::alarm(kSecondsUntilStuck);
    try {
      ::_exit(work(ends[1]));
    } catch (const std::exception&) {
      ::_exit(1);
    }
  }
  ::close(ends[1]);
  std::string answer;
  std::array<char, 4096> buffer{};
  for (ssize_t size = 0; (size = ::read(ends[0], buffer.data(), buffer.size())) > 0;) {
    answer.append(buffer.data(), size);
  }
  ::close(ends[0]);
  if (child > 0) ::waitpid(child, nullptr, 0);
  return answer;
}

}  // namespace

std::string in_own_process(const std::function<std::string()>& work) {
  return answer_of_child([&](int pipe) {
    const std::string answer = work();
    return ::write(pipe, answer.data(), answer.size()) < 0 ? 1 : 0;
  });
}

std::string output_of_own_program(const std::vector<std::string>& words, void (*prepare)()) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (const std::string& word : words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  return answer_of_child([&](int pipe) {
    prepare();
    // The terminal is the profiled program's.
    ::dup2(::open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    ::dup2(pipe, STDOUT_FILENO);
    return ::execv(arguments[0], arguments.data());
  });
}

}  // namespace gprof::launcher
