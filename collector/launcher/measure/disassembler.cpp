#include "collector/launcher/measure/disassembler.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <thread>
#include <utility>

namespace gprof::launcher {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostAtOnce = 4;
constexpr int kLowestPriority = 19;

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

Disassembler::~Disassembler() {
  for (const auto& [module, job] : jobs_) {
    if (job.listing >= 0) ::close(job.listing);
    if (job.process == 0) continue;
    ::kill(job.process, SIGKILL);
    ::waitpid(job.process, nullptr, 0);
  }
}

void Disassembler::add_module(std::uint64_t module, std::string cubin) {
  if (!nvdisasm_.empty()) jobs_.try_emplace(module, Job{std::move(cubin)});
}

void Disassembler::add_function(std::uint64_t module, const std::string& name) {
  if (const auto job = jobs_.find(module); job != jobs_.end()) job->second.functions.insert(name);
}

bool Disassembler::advance() {
  std::size_t running = 0;
  for (auto& [module, job] : jobs_) {
    int status = 0;
    if (job.process != 0 && ::waitpid(job.process, &status, WNOHANG) != 0) {
      job.process = 0;
      job.is_done = status == 0;
    }
    running += job.process != 0 ? 1 : 0;
  }
  for (auto& [module, job] : jobs_) {
    if (job.cubin.empty() || running >= kMostAtOnce) continue;
    start(job);
    ++running;
  }
  return running > 0;
}

// Through files in memory, so that a killed run leaves none of the program's code behind.
void Disassembler::start(Job& job) const {
  const std::string cubin = std::exchange(job.cubin, {});
  const int input = ::memfd_create("gprof-cubin", MFD_CLOEXEC);
  job.listing = ::memfd_create("gprof-listing", MFD_CLOEXEC);
  const pid_t parent = ::getpid();
  const bool is_written = ::write(input, cubin.data(), cubin.size()) == std::ssize(cubin);
  const pid_t process = is_written ? ::fork() : -1;
  if (process == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::setpriority(PRIO_PROCESS, 0, kLowestPriority);
    ::dup2(input, STDIN_FILENO);
    ::dup2(job.listing, STDOUT_FILENO);
    ::dup2(::open("/dev/null", O_WRONLY), STDERR_FILENO);
    if (::getppid() == parent) {
      ::execl(nvdisasm_.c_str(), nvdisasm_.c_str(), "--print-code", "--no-dataflow",
              "/proc/self/fd/0", nullptr);
    }
    ::_exit(1);
  }
  job.process = std::max(process, 0);
  ::close(input);
}

std::vector<format::Disassembly> Disassembler::finish(std::chrono::nanoseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (advance() && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(5ms);
  std::vector<format::Disassembly> measured;
  for (auto& [module, job] : jobs_) {
    if (!job.is_done || job.functions.empty()) continue;
    std::ifstream listing(fmt::format("/proc/self/fd/{}", job.listing));
    for (format::Disassembly& function : parse_disassembly(listing)) {
      function.module = module;
      if (job.functions.erase(function.function) > 0) measured.push_back(std::move(function));
    }
  }
  return measured;
}

}  // namespace gprof::launcher
