// A collective runs while nothing computes.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analyzer/model/nccl_kernels.h"
#include "analyzer/rules/rank_difference.h"
#include "analyzer/stats/host/line_costs.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

// These are shares of a GPU's time from its first work to its last.
constexpr double kExposedWarningShare = 0.2;
constexpr double kExposedNoteShare = 0.1;
constexpr double kLeastComputingShare =
    0.05;  // a benchmark of collectives has nothing to hide them
constexpr double kLeastExposed = 1e6;
// Below this, a collective's time is mostly its latency.
constexpr std::uint64_t kSmallCollectiveBytes = 1 << 20;

// The collectives of one kind. The times are sums over the ranks.
struct Exposure {
  double total = 0;
  double exposed = 0;
  double stake = 0;    // without waiting, which is a straggler's fault
  double unsplit = 0;  // the part of that which may yet be waiting
  const CollectiveTotal* largest = nullptr;
};

double exposed_transfer(const CollectiveTotal& total) {
  return static_cast<double>(std::max<Time>(0, total.exposed - total.waiting));
}

std::string describe_largest(const CollectiveTotal& total) {
  if (!total.bytes) return {};
  std::string text = fmt::format(" Most of all, those of {}", format_bytes(*total.bytes));
  if (total.ranks) text += " among " + counted(*total.ranks, "rank");
  if (const std::optional<double> rate = total.bus_bandwidth()) {
    text += ", at a bus bandwidth of " + *format_bandwidth(capped_count(*rate), 1'000'000'000);
  }
  return text + ".";
}

std::string advice_for(const Exposure& exposure) {
  using enum format::CollectiveKind;
  const CollectiveTotal& total = *exposure.largest;
  if (total.bytes && total.bytes < kSmallCollectiveBytes && exposure.unsplit < exposure.stake / 2) {
    return "At this size most of the time is latency. Join small tensors into one buffer, or call "
           "them between ncclGroupStart and ncclGroupEnd.";
  }
  if (total.kind == kSendReceive && !total.transfer()) {
    return "In a pipeline, this is the stages waiting for each other: use more and smaller batches "
           "in each step, and give the stages like amounts of work. Otherwise start the exchange "
           "earlier, and compute something else meanwhile.";
  }
  std::string advice =
      "Start it earlier, on a stream of its own, and compute something else until its result is "
      "needed; in PyTorch, with async_op=True.";
  if (total.kind == kAllReduce || total.kind == kReduceScatter) {
    advice +=
        " For gradients, reduce each bucket as soon as it is ready, or once in several steps.";
  }
  return advice + " Or send fewer bytes, as in 16 bits.";
}

std::optional<Finding> find_exposed_communication(const JobFacts& job) {
  std::map<format::CollectiveKind, Exposure> by_kind;
  double stake = 0;
  for (const CollectiveTotal& total : job.collectives.totals) {
    Exposure& kind = by_kind[total.kind];
    kind.total += static_cast<double>(total.total);
    kind.exposed += static_cast<double>(total.exposed);
    kind.stake += exposed_transfer(total);
    if (!total.transfer()) kind.unsplit += exposed_transfer(total);
    if (kind.largest == nullptr || exposed_transfer(total) > exposed_transfer(*kind.largest))
      kind.largest = &total;
    stake += exposed_transfer(total);
  }
  double working = 0;
  double computing = 0;
  for (const Lateness& rank : job.collectives.ranks) {
    const GpuUse& use = job.times.gpus[rank.gpu];
    working += static_cast<double>(use.busy + use.between_work);
    computing += static_cast<double>(use.busy - rank.exposed);
  }
  const auto ranks = static_cast<double>(job.collectives.ranks.size());
  if (stake <= kLeastExposed * ranks || stake < kExposedNoteShare * working ||
      computing < kLeastComputingShare * working) {
    return std::nullopt;
  }

  const auto& [kind, worst] =
      *std::ranges::max_element(by_kind, {}, [](const auto& entry) { return entry.second.stake; });
  const auto on_each = [&](double time) { return format_duration(rounded_time(time / ranks)); };
  std::string message =
      fmt::format("{} ran for {} on {}, and nothing computed during {} of that.", name_of(kind),
                  on_each(worst.total), ranks > 1 ? "each GPU" : "the GPU", on_each(worst.exposed));
  if (worst.unsplit >= worst.stake / 2) {
    message += kind == format::CollectiveKind::kSendReceive
                   ? " That includes waiting for the other end, which is not measured."
                   : " That includes any waiting for ranks that are not in this trace, or could "
                     "not be matched.";
  } else if (worst.stake < 0.95 * worst.exposed) {
    message +=
        fmt::format(" At least {} of it is transfer, and the rest waiting.", on_each(worst.stake));
  }
  message += describe_largest(*worst.largest);
  if (worst.stake < 0.95 * stake)
    message += fmt::format(" Other collectives add {}.", on_each(stake - worst.stake));
  // A kernel's name need not tell the kind, as where one kernel does all.
  std::vector<std::optional<format::CollectiveKind>> kinds;
  kinds.reserve(job.trace.kernels.size());
  for (const Kernel& kernel : job.trace.kernels) kinds.push_back(collective_in(kernel.name));
  const bool is_named = std::ranges::count(kinds, kind) > 0;
  const ShapeLine* line = main_line(job.host, [&, wanted = kind](Index shape) {
    const std::optional<format::CollectiveKind> own = kinds[job.trace.shapes[shape].kernel];
    return is_named ? own == wanted : own.has_value();
  });
  return Finding{
      .severity = stake >= kExposedWarningShare * working ? Severity::kWarning : Severity::kNote,
      .title = fmt::format("no compute hides {}, {} of the time", name_of(kind),
                           format_share(worst.stake / working)),
      .message = message + over_all_ranks(job.collectives.ranks.size()),
      .advice = advice_for(worst),
      .example = worst.largest->example,
      .host = line != nullptr ? std::optional(job.host.lines[line->line].place) : std::nullopt,
      .time_at_stake = rounded_time(stake)};
}

}  // namespace

extern const Rule kExposedCommunicationRule = {.id = "exposed-communication",
                                               .judge_job = find_exposed_communication};

}  // namespace gprof::analyzer
