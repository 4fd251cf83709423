// gprof-replay. Whatever needs the GPU runs in this very process, where a debugger or Nsight
// Compute expects it, or in a child that is this program again.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "collector/inject/host.h"
#include "collector/launcher/system/installation.h"
#include "collector/trial/side_by_side.h"

namespace gprof::trial {
namespace {

void tell(const std::string& message) {
  inject::write_to_stderr("gprof-replay: " + message + '\n');
}

// Only a new start moves a process's heap and mappings, each time to a random place.
void move_away_from(const store::Landmarks& program, char** argv) {
  constexpr const char* kStartsVariable = "GPROF_CUDA_REPLAY_STARTS";
  constexpr std::size_t kMostStarts = 5;
  const char* earlier = std::getenv(kStartsVariable);
  const std::string starts = std::string(earlier != nullptr ? earlier : "") + 'x';
  if (store::is_far_from(program) || starts.size() == kMostStarts) return;
  ::setenv(kStartsVariable, starts.c_str(), /*replace=*/1);
  store::keep_away_from(program);
  ::execv(launcher::own_program().c_str(), argv);
}

// Its times would be the tool's, and our own kernels would be in the tool's report.
bool is_under_a_tool() {
  return std::getenv("CUDA_INJECTION64_PATH") != nullptr ||
         std::getenv("NV_COMPUTE_PROFILER_PERFWORKS_DIR") != nullptr;
}

std::string microseconds(std::uint64_t nanoseconds) {
  return fmt::format("{:.1f} us", static_cast<double>(nanoseconds) / 1e3);
}

void show_time(Bench& bench, const store::KeptLaunch& kept) {
  const replay::Reply times = bench.time();
  const std::string shortest = microseconds(times.shortest_ns);
  const std::string longest = microseconds(times.longest_ns);
  fmt::print("{}\nAlone on this {}: {}\n", describe(kept.launch()), bench.gpu(),
             shortest == longest ? shortest : shortest + " to " + longest + ", by the caches");
  if (kept.traced_ns == 0) return;
  fmt::print("In the program{}: {}\n", kept.gpu == bench.gpu() ? "" : ", on " + kept.gpu,
             microseconds(kept.traced_ns));
}

void use_gpu(const Options& options, const store::LaunchFile& file) {
  const store::KeptLaunch& kept = file.described();
  store::set_program_landmarks(kept.landmarks);
  const rlimit no_core{};  // it would hold the program's data
  ::setrlimit(RLIMIT_CORE, &no_core);
  std::signal(SIGALRM, SIG_DFL);
  if (options.is_silent) ::dup2(::open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);

  std::optional<Edit> edit;
  if (options.edits()) edit = describe_edit(options, kept.capture, file.cubin());
  const Version version = edit ? Version::kEdited : Version::kKept;
  Bench bench(file, std::move(edit), static_cast<std::uint64_t>(options.limit_seconds * 1e9));
  if (!options.verdict_file.empty()) {
    try {
      compare_outputs(bench, options, options.limit_seconds,
                      [&](const Verdict& verdict) { save_verdict(options.verdict_file, verdict); });
    } catch (const std::runtime_error&) {
      if (!std::filesystem::exists(options.verdict_file)) throw;  // or else that says it
    }
  } else if (options.repeat == 0 && !is_under_a_tool()) {
    show_time(bench, kept);
  } else {
    for (unsigned i = 0; i < std::max(options.repeat, 1U); ++i) {
      bench.prepare(version);
      bench.run(version);
    }
  }
}

int replay_file(const Options& options, char** argv) {
  const store::LaunchFile file(options.file);
  const bool is_built = options.with.empty() || options.with.ends_with(".cubin");
  const bool leads =
      options.edits() && options.verdict_file.empty() && (options.repeat == 0 || !is_built);
  if (!leads) move_away_from(file.described().landmarks, argv);
  if (file.described().capture.inexact && !options.is_silent && (is_built || options.repeat == 0)) {
    tell("its memory was not taken just before the launch, so its inputs may not be the program's");
  }
  if (leads) return launcher::end_like(try_edit(options, file));
  use_gpu(options, file);
  return 0;
}

}  // namespace
}  // namespace gprof::trial

int main(int argc, char** argv) {
  namespace trial = gprof::trial;
  try {
    const std::optional<trial::Options> options = trial::parse_options(argc, argv);
    return options ? trial::replay_file(*options, argv) : 0;
  } catch (const gprof::cuda::Error& error) {
    const bool faulted = gprof::cuda::is_kernel_fault(error.driver_result());
    trial::tell(faulted ? "the kernel faulted with " + gprof::cuda::name_of(error.driver_result())
                        : error.what());
    return faulted ? trial::kDiffers : trial::kCannotRun;
  } catch (const std::exception& error) {
    trial::tell(error.what());
    return trial::kCannotRun;
  }
}
