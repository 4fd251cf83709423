#include "analyzer/rules/rank_difference.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analyzer/model/nccl_kernels.h"
#include "analyzer/stats/host/idle_wording.h"
#include "analyzer/stats/host/line_costs.h"
#include "analyzer/stats/host/place_wording.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr Time kLeastPartOfDelay = 4;  // a quarter
constexpr const char* kLateHostAdvice =
    "Its host is what is late. Look at what only this rank does, such as logging or saving, at its "
    "input, and at whether it shares its cores.";

// One kernel on the late rank and on its peer.
struct KernelOnBoth {
  std::array<Time, 2> time{};
  std::array<std::uint64_t, 2> launches{};
  std::map<Index, std::int64_t> surplus;  // of launches on the late rank, by shape

  [[nodiscard]] Time extra() const { return time[0] - time[1]; }
  // A window may cut off a few.
  [[nodiscard]] bool is_launched_alike() const {
    std::uint64_t unlike = 0;
    for (const auto& [shape, count] : surplus) unlike += std::abs(count);
    return unlike <= launches[0] / 10;
  }
};

using KernelsOnBoth = std::map<Index, KernelOnBoth>;

KernelsOnBoth computing_kernels(const JobFacts& job, const Lateness& late, const Lateness& peer) {
  const Trace& trace = job.trace;
  KernelsOnBoth kernels;
  for (Index position = 0; position < trace.configs.size(); ++position) {
    const LaunchConfig& config = trace.configs[position];
    const auto is_of = [&](const Lateness& rank) {
      return config.process == rank.process && config.gpu == rank.gpu;
    };
    const Index kernel = trace.shapes[config.shape].kernel;
    if (!(is_of(late) || is_of(peer)) || collective_in(trace.kernels[kernel].name)) continue;
    const Tally& launched = job.configs[position];
    KernelOnBoth& both = kernels[kernel];
    add_capped(both.time[is_of(peer)], launched.total.value_or(0));
    both.launches[is_of(peer)] += launched.count;
    both.surplus[config.shape] +=
        static_cast<std::int64_t>(launched.count) * (is_of(late) ? 1 : -1);
  }
  return kernels;
}

RankDifference in_kernels(const JobFacts& job, const KernelsOnBoth& kernels,
                          const KernelOnBoth& all, const std::string& peer, bool sends) {
  const Trace& trace = job.trace;
  const auto& [kernel, most] = *std::ranges::max_element(
      kernels, {}, [](const auto& entry) { return entry.second.extra(); });
  const ShapeLine* line = main_line(
      job.host, [&, wanted = kernel](Index shape) { return trace.shapes[shape].kernel == wanted; });
  std::optional<HostPlace> host;
  if (line != nullptr) host = job.host.lines[line->line].place;
  const auto describe = [](const KernelOnBoth& both, std::size_t rank) {
    return both.launches[rank] == 0
               ? "none"
               : fmt::format("{} in {}", format_duration(both.time[rank]),
                             counted(both.launches[rank], "launch", "launches"));
  };
  std::string evidence =
      fmt::format("Its kernels take {}, against {} on {}. Most of all {}: {}, against {}.",
                  format_duration(all.time[0]), format_duration(all.time[1]), peer,
                  trace.kernels[kernel].label, describe(most, 0), describe(most, 1));
  if (!most.is_launched_alike() && sends) {
    return {std::move(evidence),
            "It has more work than the others. Share the work out evenly: in a pipeline, move "
            "layers from this stage to the others.",
            host};
  }
  if (!most.is_launched_alike()) {
    return {std::move(evidence),
            "It has more work than the others. Share the work out evenly, as by putting samples of "
            "like length in one step, or move what only this rank does out of the step.",
            host};
  }
  return {evidence + " Its launches are the same.",
          "Run the rank on another GPU. If the delay stays with the GPU, look at its clocks, "
          "temperature and other users, with nvidia-smi -q -d PERFORMANCE,PIDS. If it follows the "
          "rank, its data takes more work.",
          host};
}

RankDifference in_idle_time(const JobFacts& job, const Lateness& late, const Lateness& peer,
                            const std::string& peer_name) {
  std::string evidence =
      fmt::format("Its GPU is idle for {}, against {} on {}",
                  format_duration(job.times.gpus[late.gpu].between_work),
                  format_duration(job.times.gpus[peer.gpu].between_work), peer_name);
  const std::vector<IdleTotal>& causes = job.idle.by_gpu[late.gpu];
  const auto most = std::ranges::max_element(causes, {}, [&](const IdleTotal& own) {
    const std::vector<IdleTotal>& theirs = job.idle.by_gpu[peer.gpu];
    const auto same = std::ranges::find(theirs, own.cause, &IdleTotal::cause);
    return own.idle - (same != theirs.end() ? same->idle : 0);
  });
  std::optional<HostPlace> host;
  if (most != causes.end() && most->cause < IdleCause::kUnexplained) {
    evidence += ", mostly by " + cause_in_words(job.trace, most->cause, most->range);
    host = most->host;
    if (host) evidence += (most->is_before_host ? " up to " : " at ") + place_in_words(*host);
  }
  return {evidence + ".", kLateHostAdvice, host};
}

}  // namespace

std::string rank_name(const Trace& trace, const Lateness& rank) {
  const Process& process = trace.processes[rank.process];
  const bool has_other_gpus = std::ranges::any_of(trace.contexts, [&](const Context& context) {
    return context.process == rank.process && context.gpu != rank.gpu;
  });
  // One launcher's rank may have several processes, as when Slurm starts torchrun.
  const bool shares_its_rank = std::ranges::any_of(trace.contexts, [&](const Context& context) {
    return context.process != rank.process &&
           trace.processes[context.process].info.rank == process.info.rank;
  });
  if (process.info.rank >= 0 && !shares_its_rank) return fmt::format("rank {}", process.info.rank);
  return has_other_gpus && trace.processes.size() == 1 ? trace.gpus[rank.gpu].label : process.label;
}

bool shares_its_gpu(const Trace& trace, const Lateness& rank) {
  return std::ranges::any_of(trace.contexts, [&](const Context& context) {
    return context.gpu == rank.gpu && context.process != rank.process;
  });
}

std::string over_all_ranks(std::size_t ranks) {
  return ranks > 1 ? fmt::format(" What is at stake is a sum over {} ranks.", format_count(ranks))
                   : "";
}

RankDifference rank_difference(const JobFacts& job, const Lateness& late, const Lateness& peer,
                               Time delay) {
  const std::string peer_name = rank_name(job.trace, peer);
  const KernelsOnBoth kernels = computing_kernels(job, late, peer);
  KernelOnBoth all;
  for (const auto& [kernel, both] : kernels) {
    add_capped(all.time[0], both.time[0]);
    add_capped(all.time[1], both.time[1]);
  }
  const GpuUse& own = job.times.gpus[late.gpu];
  const GpuUse& theirs = job.times.gpus[peer.gpu];
  const Time copying = own.in_copies - theirs.in_copies;
  // The idle time of a GPU that they share is that of both together.
  const Time idle = late.gpu == peer.gpu ? peer.exposed - late.exposed - all.extra()
                                         : own.between_work - theirs.between_work;
  const Time most = std::max({all.extra(), copying, idle});
  if (most < delay / kLeastPartOfDelay) {
    return {fmt::format("Its kernels, copies and idle time are like those of {}.", peer_name),
            "It may itself wait, for a rank that is not in this trace or for a send. Compare its "
            "timeline with another rank's."};
  }
  if (most == all.extra()) return in_kernels(job, kernels, all, peer_name, late.pace.sends > 0);
  if (most == idle && late.gpu == peer.gpu) {
    return {fmt::format("It gives their GPU no work for {} longer than {}.", format_duration(idle),
                        peer_name),
            kLateHostAdvice};
  }
  if (most == idle) return in_idle_time(job, late, peer, peer_name);
  return {fmt::format("Its copies take {} while no kernel runs, against {} on {}.",
                      format_duration(own.in_copies), format_duration(theirs.in_copies), peer_name),
          "If it copies no more bytes than the others, check its PCIe link, and that it runs on "
          "the NUMA node of its GPU: nvidia-smi topo -m."};
}

}  // namespace gprof::analyzer
