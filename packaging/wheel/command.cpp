// What pip puts on PATH under each tool's name. It becomes that tool, which is in the package.
//
// A Python entry point would pass on to the profiled program what Python does as it starts: SIGPIPE
// and SIGXFSZ ignored, and LC_CTYPE set.
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <vector>

namespace {

namespace fs = std::filesystem;

constexpr int kOwnFailure = 125;  // as gprof-collect's

// Where pip puts packages when it puts commands in PREFIX/bin.
std::vector<fs::path> package_folders(const fs::path& prefix) {
  std::vector<fs::path> folders = {prefix, prefix / "lib/python"};  // --target and --home
  std::error_code absent;
  for (const char* libraries : {"lib", "lib64"}) {
    for (const fs::path& python : fs::directory_iterator(prefix / libraries, absent)) {
      if (!python.filename().string().starts_with("py")) continue;
      folders.insert(folders.end(), {python / "site-packages", python / "dist-packages"});
    }
  }
  return folders;
}

// Several Pythons share ~/.local/bin. As with any command of pip's, the last to install it has it.
fs::path find_tool(const fs::path& command) {
  fs::path found;
  auto latest = fs::file_time_type::min();
  for (const fs::path& packages : package_folders(command.parent_path().parent_path())) {
    const fs::path tools = packages / "gprof_cuda/bin";
    std::error_code absent;
    const auto installed = fs::last_write_time(tools, absent);
    if (installed <= latest) continue;
    latest = installed;
    found = tools / command.filename();
  }
  return found;
}

}  // namespace

int main(int /*count*/, char** arguments) try {
  const fs::path command = fs::read_symlink("/proc/self/exe");
  const fs::path tool = find_tool(command);
  if (tool.empty()) {
    std::fprintf(stderr,
                 "%s: the package gprof_cuda was not found. Link to this command instead of "
                 "copying it, or install gprof-cuda again.\n",
                 command.c_str());
    return kOwnFailure;
  }
  ::execv(tool.c_str(), arguments);
  std::perror(tool.c_str());
  return kOwnFailure;
} catch (const std::exception& error) {
  std::fprintf(stderr, "gprof-cuda: %s\n", error.what());
  return kOwnFailure;
}
