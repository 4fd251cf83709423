#include "analyzer/stats/stalls.h"

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>

namespace gprof::analyzer {
namespace {

struct KnownStall {
  std::string_view reason;
  StallWords words;
};

constexpr auto kKnownStalls = std::to_array<KnownStall>({
    {"selected", {"running, not stalled"}},
    {"not_selected", {"ready, while another warp ran"}},
    {"long_scoreboard",
     {"waiting for global or local memory",
      "The wait shows where a value is first used, so look at the load before it. Start several "
      "loads before using the first, keep them coalesced, or reuse data from shared memory."}},
    {"short_scoreboard",
     {"waiting for shared memory or a special function",
      "Remove bank conflicts, and keep values that are used again in registers."}},
    {"barrier",
     {"waiting at a barrier for the rest of the block",
      "Give the warps of a block equal work before each barrier, or use smaller blocks."}},
    {"membar", {"waiting at a memory fence", "Use fewer fences, or ones of a narrower scope."}},
    {"wait",
     {"waiting for the previous instruction's result",
      "Give each thread independent work, as by unrolling a loop, or run more warps."}},
    {"math_pipe_throttle",
     {"queueing for a busy arithmetic unit",
      "Do less arithmetic of that kind, such as double precision or integer division."}},
    {"mio_throttle",
     {"queueing for shared memory or a special function",
      "Remove bank conflicts, and make fewer, wider shared-memory accesses."}},
    {"lg_throttle",
     {"queueing to send global or local memory accesses",
      "Coalesce the accesses, make fewer and wider ones, and avoid local memory."}},
    {"tex_throttle",
     {"queueing for the texture unit",
      "Make fewer, wider texture fetches. On some GPUs double precision goes through it too."}},
    {"branch_resolving",
     {"waiting for a branch's target", "Use fewer branches, as by unrolling a short loop."}},
    {"no_instructions",
     {"waiting for instructions to be fetched",
      "The code may not fit the instruction cache: unroll and inline less. In a very short kernel "
      "this is normal."}},
    {"imc_miss",
     {"waiting for constant memory",
      "Let a warp's threads read the same constant. At the start of a kernel this is normal."}},
    {"drain",
     {"waiting at the kernel's end for their stores", "Coalesce the kernel's last stores."}},
    {"dispatch_stall", {"held back by the dispatcher"}},
    {"sleeping", {"asleep, as in __nanosleep()"}},
    {"gmma", {"waiting for a warp-group matrix product"}},
    {"warpgroup_arrive", {"waiting for the rest of their warp group, before a matrix product"}},
    {"misc", {"stalled for another hardware reason"}},
});

}  // namespace

void StallCounts::add(const format::StallRecord& record) {
  add_capped(samples, record.samples);
  auto entry = std::ranges::find(reasons, record.reason, &StallShare::reason);
  if (entry == reasons.end()) entry = reasons.insert(entry, {record.reason});
  add_capped(entry->samples, record.samples);
  for (; entry != reasons.begin() && std::prev(entry)->samples < entry->samples; --entry) {
    std::iter_swap(entry, std::prev(entry));
  }
}

double StallCounts::share_of(std::uint64_t part) const {
  return samples == 0 ? 0 : static_cast<double>(part) / static_cast<double>(samples);
}

StallProfile stall_profile(const Trace& trace, Index sample) {
  StallProfile profile;
  profile.sample = sample;
  profile.dropped_samples = trace.stall_samples[sample].dropped_samples;
  // Each with the samples of its largest record.
  std::map<std::tuple<Index, Index, std::uint32_t>, std::pair<StallLine, std::uint64_t>> lines;
  for (const format::StallRecord& record : trace.stall_samples[sample].stalls) {
    const Location at = location_of(record);
    auto& [line, most] = lines[at.source == kNone ? std::tuple(kNone, at.function, at.offset)
                                                  : std::tuple(at.source, Index{0}, at.line)];
    if (record.samples > most) {
      most = record.samples;
      line.location = at;
    }
    line.add(record);
    profile.add(record);
  }
  for (auto& [key, entry] : lines) profile.lines.push_back(std::move(entry.first));
  std::ranges::stable_sort(profile.lines, std::greater(), &StallLine::samples);
  return profile;
}

StallWords explain_stall(std::string_view reason) {
  if (reason == "no_instruction") reason = "no_instructions";  // chips differ in the spelling
  const auto known = std::ranges::find(kKnownStalls, reason, &KnownStall::reason);
  if (known != kKnownStalls.end()) return known->words;
  return {"stalled for a reason that this release does not know"};
}

}  // namespace gprof::analyzer
