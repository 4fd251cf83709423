#include "collector/launcher/disassembler.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <thread>

#include "collector/cuda/find_cupti.h"
#include "collector/format/trace_header.h"
#include "collector/launcher/child_process.h"

namespace gprof::launcher {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::size_t kMostAtOnce = 4;
constexpr int kLowestPriority = 19;

fs::path with_extension(fs::path path, const char* extension) {
  return path.replace_extension(extension);
}

// A branch reads: BRA `(.L_x_12)
void resolve_labels(format::Disassembly& function,
                    const std::map<std::string, std::size_t>& labels) {
  for (std::string& text : function.instructions) {
    const std::size_t open = text.find("`(");
    const std::size_t close = text.find(')', open);
    if (close == std::string::npos) continue;
    const auto label = labels.find(text.substr(open + 2, close - open - 2));
    if (label == labels.end() || label->second >= function.offsets.size()) continue;
    text.replace(open, close - open + 1, fmt::format("{:#x}", function.offsets[label->second]));
  }
}

}  // namespace

std::vector<format::Disassembly> parse_disassembly(std::istream& listing) {
  constexpr std::string_view kSection = ".text.";
  std::vector<format::Disassembly> functions;
  std::vector<std::map<std::string, std::size_t>> labels;  // the instruction that follows each
  for (std::string line; std::getline(listing, line);) {
    const std::size_t first = line.find_first_not_of(" \t");
    if (first == 0 && line.ends_with(':')) {
      line.pop_back();
      if (line.starts_with(kSection)) {
        functions.push_back({.function = line.substr(kSection.size())});
        labels.emplace_back();
      } else if (line.starts_with(".L") && !functions.empty()) {
        labels.back()[line] = functions.back().offsets.size();
      }
    } else if (first != std::string::npos && line.compare(first, 2, "/*") == 0 &&
               !functions.empty()) {
      // /*04c0*/   @!P0 BRA `(.L_x_116) ;
      const std::size_t text = line.find_first_not_of("*/ ", line.find("*/"));
      if (text == std::string::npos) continue;
      functions.back().offsets.push_back(std::strtoul(&line[first + 2], nullptr, 16));
      functions.back().instructions.push_back(
          line.substr(text, line.find_last_not_of("; ") + 1 - text));
    }
  }
  for (std::size_t i = 0; i < functions.size(); ++i) resolve_labels(functions[i], labels[i]);
  return functions;
}

Disassembler::Disassembler(fs::path nvdisasm, const fs::path& parent)
    : nvdisasm_(std::move(nvdisasm)),
      folder_(parent / fmt::format("{:x}{}", format::random_id(), kFolderSuffix)) {
  std::error_code then_nothing_arrives;
  fs::create_directory(folder_, then_nothing_arrives);
}

Disassembler::~Disassembler() {
  for (const auto& [process, cubin] : running_) {
    ::kill(process, SIGKILL);
    ::waitpid(process, nullptr, 0);
  }
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

fs::path Disassembler::find_nvdisasm() {
  std::vector<fs::path> folders = folders_in("PATH");
  for (const fs::path& toolkit : cuda::toolkit_roots()) folders.push_back(toolkit / "bin");
  for (const fs::path& folder : folders) {
    fs::path program = folder / "nvdisasm";
    if (program.is_absolute() && ::access(program.c_str(), X_OK) == 0) return program;
  }
  return {};
}

void Disassembler::poll() {
  std::erase_if(running_, [&](const auto& job) {
    int status = 0;
    if (::waitpid(job.first, &status, WNOHANG) == 0) return false;
    if (status == 0) done_.push_back(job.second);
    return true;
  });
  std::error_code absent;
  for (fs::directory_iterator entry(folder_, absent), end;
       entry != end && running_.size() < kMostAtOnce; entry.increment(absent)) {
    if (entry->path().extension() == ".cubin" && started_.insert(*entry).second) start(*entry);
  }
}

void Disassembler::start(const fs::path& cubin) {
  posix_spawn_file_actions_t streams;
  ::posix_spawn_file_actions_init(&streams);
  ::posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, with_extension(cubin, "sass").c_str(),
                                     O_WRONLY | O_CREAT, 0600);
  ::posix_spawn_file_actions_addopen(&streams, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  const std::array<const char*, 5> arguments = {nvdisasm_.c_str(), "--print-code", "--no-dataflow",
                                                cubin.c_str()};
  pid_t process = 0;
  if (::posix_spawn(&process, arguments[0], &streams, nullptr,
                    const_cast<char* const*>(arguments.data()), environ) == 0) {
    ::setpriority(PRIO_PROCESS, process, kLowestPriority);
    running_[process] = cubin;
  }
  ::posix_spawn_file_actions_destroy(&streams);
}

std::vector<format::Disassembly> Disassembler::finish() {
  const auto deadline = std::chrono::steady_clock::now() + 3s;
  for (poll(); !running_.empty() && std::chrono::steady_clock::now() < deadline; poll()) {
    std::this_thread::sleep_for(5ms);
  }
  std::vector<format::Disassembly> measured;
  for (const fs::path& cubin : done_) {
    std::set<std::string> names;
    std::ifstream list(with_extension(cubin, "names"));
    for (std::string name; std::getline(list, name);) names.insert(name);
    std::ifstream listing(with_extension(cubin, "sass"));
    for (format::Disassembly& function : parse_disassembly(listing)) {
      function.module = std::strtoull(cubin.stem().c_str(), nullptr, 10);
      if (names.contains(function.function)) measured.push_back(std::move(function));
    }
  }
  return measured;
}

}  // namespace gprof::launcher
