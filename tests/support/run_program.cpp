#include "tests/support/run_program.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "tests/support/scratch_folder.h"

namespace gprof::testing {
namespace {

void redirect(int stream, const std::filesystem::path& path, int flags) {
  const int descriptor = ::open(path.c_str(), flags, 0600);
  ::dup2(descriptor, stream);
  ::close(descriptor);
}

}  // namespace

ProgramResult run_program(const std::vector<std::string>& command, const RunOptions& options) {
  const ScratchFolder streams;
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  const pid_t child = ::fork();
  if (child == 0) {
    redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
    redirect(STDOUT_FILENO, streams / "out", O_WRONLY | O_CREAT | O_APPEND);
    redirect(STDERR_FILENO, streams / "err", O_WRONLY | O_CREAT | O_APPEND);
    for (const std::string& setting : options.environment) {
      ::putenv(const_cast<char*>(setting.c_str()));
    }
    if (options.folder.empty() || ::chdir(options.folder.c_str()) == 0) {
      ::execvp(arguments[0], arguments.data());
    }
    ::_exit(127);
  }

  int status = 0;
  ::waitpid(child, &status, 0);
  return {.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
          .out = read_file(streams / "out"),
          .err = read_file(streams / "err")};
}

}  // namespace gprof::testing
