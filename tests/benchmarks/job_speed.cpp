// Times `gprof-analyze report` on generated jobs of more and more ranks, against one rank alone.
// docs/overhead.md has the method. Exits 1 if a target is missed.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <random>
#include <thread>

#include "tests/analyzer/generated_job.h"
#include "tests/benchmarks/child_usage.h"

namespace gprof::testing {
namespace {

constexpr double kMostJobBytes = 2e9;
constexpr double kMostTimeOverOneRank = 1.25;  // for each launch
constexpr double kLeastShareOfCores = 0.8;
constexpr std::uint32_t kLaunchesInStep = 50;  // the last is an AllReduce

// A straggler, noise in every time, and hosts whose clocks differ.
JobPlan plan_for(std::uint32_t ranks, std::uint32_t launches) {
  return {.ranks = ranks,
          .steps = launches / kLaunchesInStep,
          .launches = kLaunchesInStep - 1,
          .preparing = [](std::uint32_t rank,
                          std::uint32_t /*step*/) { return rank == 5 ? 400'000 : 20'000; },
          .computing =
              [](std::uint32_t rank, std::uint32_t step) {
                std::minstd_rand random(rank << 20 | step);
                random.discard(2);
                return 2'000'000 + random() % 100'000;
              },
          .transfer = 150'000,
          .bytes = 4 << 20,
          .has_jitter = true,
          .clock_lead = [](std::uint32_t rank) { return rank / 8 % 7 * 3'000'000; }};
}

Usage measure_job(std::uint32_t ranks, std::uint32_t launches, const std::string& keep) {
  const ScratchFolder folder;
  const std::string path = keep.empty() ? (folder / "job.gprof").string() : keep;
  in_child([&] {
    // A generated job holds a file open for each rank.
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    GeneratedTrace trace;
    std::filesystem::copy_file(write_job(trace, plan_for(ranks, launches)), path,
                               std::filesystem::copy_options::overwrite_existing);
    return 0;
  });
  Usage best = time_report(path);
  for (double spent = best.wall_seconds; spent < 5;) {
    const Usage again = time_report(path);
    spent += again.wall_seconds;
    if (again.seconds < best.seconds) best = again;
  }
  return best;
}

int time_jobs(const std::vector<std::uint32_t>& sizes, std::uint32_t launches,
              const std::string& keep) {
  const double cores = std::thread::hardware_concurrency();
  const double alone = measure_job(1, launches, "").seconds;
  fmt::print("Generated jobs, {} launches a rank, on {} cores. One rank takes {:.3f} s.\n",
             launches, cores, alone);
  fmt::print("{:>6} {:>9} {:>9} {:>14} {:>11} {:>9}\n", "ranks", "CPU s", "wall s", "over one rank",
             "cores used", "peak MB");
  bool met = true;
  for (const std::uint32_t ranks : sizes) {
    const Usage usage = measure_job(ranks, launches, keep);
    const double ratio = usage.seconds / ranks / alone;
    const double used = usage.seconds / usage.wall_seconds;
    fmt::print("{:>6} {:>9.1f} {:>9.1f} {:>14.2f} {:>11.2f} {:>9.0f}\n", ranks, usage.seconds,
               usage.wall_seconds, ratio, used, usage.peak_bytes / 1e6);
    met = met && usage.peak_bytes <= kMostJobBytes && ratio <= kMostTimeOverOneRank &&
          used >= kLeastShareOfCores * std::min<double>(cores, ranks);
  }
  fmt::print("Targets (2 GB, linear, all cores): {}\n", met ? "met" : "MISSED");
  return met ? 0 : 1;
}

}  // namespace
}  // namespace gprof::testing

int main(int argc, char** argv) {
  std::vector<std::uint32_t> sizes = {16, 128, 1024};
  std::uint32_t launches = 1'000'000;
  std::string keep;
  CLI::App app("Times the report on generated jobs.");
  app.add_option("ranks", sizes, "How many each job has")->check(CLI::Range(1, 2048));
  app.add_option("--launches", launches, "For each rank")->check(CLI::Range(100, 50'000'000));
  app.add_option("--keep", keep, "Where to leave the last trace");
  CLI11_PARSE(app, argc, argv);
  try {
    return gprof::testing::time_jobs(sizes, launches, keep);
  } catch (const std::exception& error) {
    fmt::print(stderr, "job_speed: {}\n", error.what());
    return 2;
  }
}
