#include "collector/launcher/kept_launches.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "collector/format/error.h"
#include "collector/format/trace_header.h"
#include "collector/inject/host.h"
#include "collector/inject/kernel_filter.h"
#include "collector/launcher/measure/plan.h"
#include "collector/launcher/system/kernel_name.h"
#include "collector/store/launch_file.h"

namespace gprof::launcher {
namespace {

constexpr std::size_t kMostKeptOfAKernel = 4;
constexpr std::size_t kMostKept = 32;
constexpr std::size_t kLongestFileStem = 100;

// The best capture of one shape of a kernel.
struct KeptShape {
  const store::Capture* capture = nullptr;
  std::size_t step = 0;
  const Candidate* timed = nullptr;  // null for a launch that never ended

  [[nodiscard]] const store::Launch& launch() const { return capture->steps[step].launch; }
  [[nodiscard]] std::uint64_t weight() const { return timed ? timed->traced->weight_ns : 0; }
  [[nodiscard]] auto merit() const {
    return std::tuple(store::is_whole(*capture), !capture->inexact,
                      timed ? Plan::gain_of(*timed) : 0);
  }
};

// The costliest first.
std::vector<KeptShape> shapes_to_keep(const store::Log& log, const Plan& plan,
                                      const inject::KernelFilter& filter) {
  std::map<std::pair<const store::Capture*, std::size_t>, const Candidate*> timed;
  for (const Candidate& each : plan.candidates()) timed[{each.capture, each.step}] = &each;
  std::map<std::tuple<std::string, format::Dim3, format::Dim3>, KeptShape> best;
  for (const store::Capture& capture : log.captures) {
    for (std::size_t step = 0; step < capture.steps.size(); ++step) {
      const store::Launch& launch = capture.steps[step].launch;
      if (launch.kernel.empty() || filter.excludes(launch.kernel.c_str())) continue;
      const KeptShape offered{&capture, step, timed[{&capture, step}]};
      KeptShape& known = best[{launch.kernel, launch.key.grid, launch.key.block}];
      if (known.capture == nullptr || offered.merit() > known.merit()) known = offered;
    }
  }
  std::vector<KeptShape> shapes;
  shapes.reserve(best.size());
  for (const auto& [key, shape] : best) shapes.push_back(shape);
  std::ranges::stable_sort(shapes, std::greater(), &KeptShape::weight);
  return shapes;
}

store::KeptLaunch describe_kept(const KeptShape& shape, const store::Log& log) {
  store::KeptLaunch kept{.capture = *shape.capture};
  kept.capture.steps.resize(shape.step + 1);
  std::erase_if(kept.capture.variables, [&](const store::Variable& variable) {
    return std::ranges::none_of(kept.capture.steps, [&](const store::Step& step) {
      return step.launch.module == variable.module;
    });
  });
  kept.landmarks =
      std::ranges::find(log.processes, kept.capture.process, &store::Process::part)->landmarks;
  if (shape.timed == nullptr) return kept;
  kept.gpu = shape.timed->traced->gpu.name;
  kept.carveout_percent = shape.timed->traced->carveout_percent;
  kept.traced_ns = shape.timed->replay.traced_ns;
  return kept;
}

// `number` is the last that this stem was given.
std::filesystem::path next_launch_path(const Keeping& keeping, const std::string& stem,
                                       int& number) {
  const std::string rank = keeping.rank ? fmt::format(".rank{}", *keeping.rank) : "";
  for (std::error_code absent;;) {
    const std::string numbered = ++number > 1 ? fmt::format(".{}", number) : "";
    std::filesystem::path path =
        keeping.folder / fmt::format("{}{}{}.launch", stem, rank, numbered);
    if (keeping.replaces || !exists(std::filesystem::symlink_status(path, absent))) return path;
  }
}

// A file that it replaces stays until the new one is whole.
void save_launch(const std::filesystem::path& path, const store::KeptLaunch& kept,
                 store::OpenStore& store) {
  const std::filesystem::path unfinished = fmt::format("{}.{}", path.string(), format::random_id());
  try {
    store::write_launch_file(unfinished, kept, store);
    std::filesystem::rename(unfinished, path);
  } catch (const std::runtime_error&) {
    ::unlink(unfinished.c_str());
    throw;
  }
}

std::string why_not_kept(const store::Capture& capture) {
  std::uint64_t bytes = 0;
  for_each_contents(capture, [&](const store::Contents& each) { bytes += each.bytes; });
  return fmt::format(
      "its {:.1f} MiB of memory could not all be taken. That needs four times as much free on the "
      "host, and earlier work on its stream that ends within 2 s",
      static_cast<double>(bytes) / (1 << 20));
}

void keep_shapes(const Keeping& keeping, const std::vector<KeptShape>& shapes,
                 const store::Log& log, store::OpenStore& store) {
  std::map<std::string, std::size_t> counts;  // by kernel
  std::map<std::string, int> numbers;         // by stem
  std::size_t told = 0;
  bool has_kept = false;
  for (const KeptShape& shape : shapes) {
    const store::Launch& launch = shape.launch();
    if (told == kMostKept || ++counts[launch.kernel] > kMostKeptOfAKernel) continue;
    ++told;
    const std::string stem = KernelName(launch.kernel).bare.substr(0, kLongestFileStem);
    const std::string what =
        fmt::format("{}, grid {}, block {}", stem, fmt::join(launch.key.grid, "x"),
                    fmt::join(launch.key.block, "x"));
    if (!store::is_whole(*shape.capture)) {
      inject::tell_user(fmt::format("did not keep {}: {}", what, why_not_kept(*shape.capture)));
      continue;
    }
    const std::filesystem::path path = next_launch_path(keeping, stem, numbers[stem]);
    save_launch(path, describe_kept(shape, log), store);
    inject::tell_user(fmt::format("kept {} as {}", what, path.string()));
    has_kept = true;
  }
  if (told < shapes.size()) {
    inject::tell_user(
        fmt::format("{} more were left out: at most {} shapes of a kernel are kept, and {} in all",
                    shapes.size() - told, kMostKeptOfAKernel, kMostKept));
  }
  if (has_kept) {
    inject::tell_user(
        "a launch file holds your program's data and GPU code, so only you may read it. Run it "
        "with gprof-replay");
  }
}

}  // namespace

bool keep_launches(const Keeping& keeping, const store::Address& store, const ReadProcesses& read) {
  try {
    store::OpenStore open(store);
    const store::Log log = open.read_log();
    TracedRun run = read_traced_run(read, log, [] {});
    const Plan plan(run.classes, log, /*graphs_first=*/false);
    const auto filter = inject::KernelFilter::only(keeping.pattern);
    const std::vector<KeptShape> shapes = shapes_to_keep(log, plan, filter);
    keep_shapes(keeping, shapes, log, open);
    if (!shapes.empty()) return true;
    const bool ran = std::ranges::any_of(run.classes, [&](const TracedClass& each) {
      return !filter.excludes(each.kernel.c_str());
    });
    inject::tell_user(
        ran ? "no launch was kept: those that match are collectives, or their code or "
              "memory could not be taken"
            : "no launch was kept: no recorded kernel matches --keep-launch");
    return true;
  } catch (const std::runtime_error& error) {
    inject::tell_user(std::string("a launch could not be kept: ") + error.what());
    return false;
  }
}

}  // namespace gprof::launcher
