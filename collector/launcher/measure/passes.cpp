#include "collector/launcher/measure/passes.h"

#include <algorithm>

#include "collector/cuda/standard_counters.h"
#include "collector/launcher/measure/costs.h"
#include "collector/launcher/measure/reasons.h"
#include "collector/launcher/measure/verification.h"

namespace gprof::launcher {
namespace {

using namespace std::chrono_literals;
using replay::Filling;
using replay::Reply;
using replay::Request;
using replay::Task;

constexpr Nanoseconds kPatienceWithPlainRun = 250ms;
constexpr Nanoseconds kPatienceWithPatching = 1s;
constexpr Nanoseconds kTimeForSomeBlocks = 400ms;
constexpr Nanoseconds kTimeForAddresses = 50ms;
constexpr Nanoseconds kLongestInBatch = 20ms;
constexpr double kLargeShare = 0.1;
constexpr double kLeastShareOfNote = 0.005;

Nanoseconds duration_of(const Candidate& candidate) {
  return Nanoseconds(candidate.replay.own_ns);
}

// A small program need not wait for room that it would not use.
std::size_t launches_to_share_a_start(const Plan& plan) {
  constexpr std::size_t kMost = 32;
  constexpr std::size_t kMostFillings = 3;
  std::size_t launches = 0;
  for (const Candidate& each : plan.candidates())
    launches += each.replay.memory == format::kMemoryPart ? kMostFillings : 1;
  return std::clamp<std::size_t>(launches, 2, kMost);
}

std::uint64_t samples_in(const replay::StallSamples& stalls) {
  std::uint64_t samples = 0;
  for (const replay::StallCount& count : stalls.counts) samples += count.samples;
  return samples;
}

}  // namespace

Passes::Passes(const MeasureOptions& options, const Plan& plan, Instruments& instruments,
               ResultWriter& results, const Deadline& deadline, Reasons& reasons)
    : options_(options),
      plan_(plan),
      instruments_(instruments),
      results_(results),
      deadline_(deadline),
      reasons_(reasons),
      launches_in_start_(options.metrics.empty() ? launches_to_share_a_start(plan) : 0) {}

Request Passes::request_for(const Candidate& candidate, Task task) {
  // The steps before it in a graph get the same time.
  const Nanoseconds limit = kPatienceWithPlainRun * (candidate.step > 0 ? 4 : 1) +
                            4 * Nanoseconds(candidate.replay.traced_ns);
  return {.task = task,
          .capture = candidate.position,
          .step = candidate.step,
          .alone = states_[&candidate].alone,
          .carveout_percent = candidate.traced != nullptr ? candidate.traced->carveout_percent : -1,
          .expected_ns = candidate.replay.traced_ns,
          .limit_ns = static_cast<std::uint64_t>(limit.count()),
          .with_margins = states_[&candidate].with_margins,
          .launches_in_start = launches_in_start_};
}

bool Passes::verify(Candidate& candidate) {
  State& state = states_[&candidate];
  if (state.plain || state.is_refuted) return !state.is_refuted;
  if (duration_of(candidate) * 2 > deadline_.left()) {
    refute(candidate, out_of_budget());
    return false;
  }
  if (candidate.launch().launches_work && candidate.capture->is_graph) {
    refute(candidate,
           {"device-launches", "it launches work from within a graph, which a replay can't"});
    return false;
  }
  results_.expect(candidate);
  state.alone = candidate.step > 0 && broken_graphs_.contains(candidate.capture);
  if (state.alone && candidate.replay.memory == format::kMemoryBefore) {
    candidate.replay.memory = format::kMemoryLater;
  }
  Reply plain = instruments_.run(request_for(candidate, Task::kTime));
  if (has_failed(plain) && candidate.step > 0 && broken_graphs_.insert(candidate.capture).second) {
    return verify(candidate);
  }
  if (plain.problem.code == replay::kFaulted && candidate.replay.memory == format::kMemoryBefore) {
    state.with_margins = true;
    Reply again = instruments_.run(request_for(candidate, Task::kTime));
    if (!has_failed(again) && matching_duration(candidate, again)) plain = std::move(again);
  }
  if (has_failed(plain)) {
    refute(candidate, why_plain_run_failed(candidate, plain.problem));
    return false;
  }
  const std::optional<std::uint64_t> traced =
      needs_verifying(candidate) ? matching_duration(candidate, plain) : candidate.replay.traced_ns;
  if (!traced) {
    const bool waited =
        candidate.launch().may_wait && plain.longest_ns < candidate.replay.traced_ns;
    refute(candidate, waited ? waits_for_peer()
                             : Reason{"unverified", how_it_was_captured(candidate) +
                                                        ", and its replay took another time"});
    return false;
  }
  candidate.replay.traced_ns = *traced;
  candidate.replay.own_ns = plain.shortest_ns;
  state.plain = std::move(plain);
  return true;
}

bool Passes::faults(const Candidate& candidate, const std::string& error) {
  const cuda::CounterProblem problem =
      instruments_.run(request_for(candidate, Task::kTime)).problem;
  states_.erase(&candidate);
  return problem.code == replay::kFaulted && problem.cause == error;
}

void Passes::sample_stalls(const std::vector<Candidate*>& candidates) {
  Reply reply = instruments_.run(
      {.task = Task::kBeginStalls, .expected_ns = candidates.front()->replay.own_ns});
  for (const Candidate* candidate : candidates) {
    if (!has_failed(reply)) reply = instruments_.run(request_for(*candidate, Task::kStalls));
  }
  if (!has_failed(reply)) reply = instruments_.run({.task = Task::kEndStalls});
  for (const Candidate* candidate : candidates) {
    if (has_failed(reply)) {
      explain(*candidate, format::kWhatStalls, reason_for(reply.problem));
      continue;
    }
    // With one kernel, all samples are its own. Several are sampled together only if none calls a
    // function that was compiled separately.
    replay::StallSamples own = reply.stalls;
    std::erase_if(own.counts, [&](const replay::StallCount& count) {
      return candidates.size() > 1 && count.function != candidate->launch().kernel;
    });
    // CUPTI counts what it drops for the whole round.
    own.dropped =
        own.dropped * samples_in(own) / std::max<std::uint64_t>(samples_in(reply.stalls), 1);
    if (candidate->replay.memory == format::kMemoryPart && options_.source) {
      states_[candidate].stalls = std::move(own);
    } else {
      results_.write_stalls(*candidate, own);
    }
  }
}

bool Passes::can_share_starts(const Candidate& candidate) {
  // A graph's earlier steps would be counted too.
  return candidate.step == 0 && !candidate.launch().launches_work &&
         duration_of(candidate) < kLongestInBatch;
}

bool Passes::can_read_counters_ahead(const Candidate& candidate) {
  return launches_in_start_ > 0 && instruments_.given_up(Instrument::kCounters) == nullptr &&
         !states_[&candidate].was_in_batch && can_share_starts(candidate);
}

void Passes::read_counters_ahead(const std::vector<const Candidate*>& candidates) {
  Request all{.task = Task::kCounters, .launches_in_start = launches_in_start_};
  std::vector<const Candidate*> owners;
  for (const Candidate* candidate : candidates) {
    states_[candidate].was_in_batch = true;
    // Noise can make a kernel fault, which would cost the whole batch.
    std::vector<Filling> fillings = other_fillings(*candidate);
    if (has_unsampled_memory(*candidate->capture)) fillings.clear();
    fillings.push_back(Filling::kLikeSamples);
    for (const Filling filling : fillings) {
      all.batch.push_back(request_for(*candidate, Task::kCounters));
      all.batch.back().filling = filling;
      owners.push_back(candidate);
    }
  }
  if (owners.empty()) return;
  Reply reply = instruments_.run(all);
  if (has_failed(reply) && !is_kernels_fault(reply.problem)) launches_in_start_ = 0;
  for (std::size_t i = 0; i < reply.batch_values.size(); ++i) {
    states_[owners[i]].counters[all.batch[i].filling] = std::move(reply.batch_values[i]);
  }
}

bool Passes::count(Candidate& candidate) {
  State& state = states_[&candidate];
  const Reply counters = state.counters.empty()
                             ? instruments_.run(request_for(candidate, Task::kCounters))
                             : Reply{.values = state.counters[Filling::kLikeSamples]};
  if (has_failed(counters)) explain(candidate, format::kWhatCounters, reason_for(counters.problem));
  const bool is_whole = candidate.replay.memory != format::kMemoryPart;
  if (is_whole) write_first_pass(candidate, counters.values);

  const std::optional<Counted> source = count_source(candidate, counters.values);
  if (!is_whole && source && !holds_without_missing_memory(candidate, *source)) {
    refute(candidate, {"unverified",
                       how_it_was_captured(candidate) + ", and its accesses depend on the rest"});
    return false;
  }
  if (!is_whole && !source && !counters_hold_without_missing_memory(candidate, counters.values)) {
    for (const char* what : {format::kWhatCounters, format::kWhatStalls}) {
      if (has_failed(counters) && what == format::kWhatCounters) continue;
      explain(candidate, what,
              {"unverified",
               how_it_was_captured(candidate) + ", and its accesses may depend on the rest"});
    }
    return false;
  }
  if (!is_whole) write_first_pass(candidate, counters.values);
  if (state.stalls) results_.write_stalls(candidate, *state.stalls);
  if (!source) return true;
  reasons_.erase({candidate.traced, format::kWhatSource});
  const bool is_patched = source->request.task == Task::kPatchedSource;
  const std::uint32_t id = results_.write_source(
      candidate, source->reply, is_patched ? format::kMethodPatched : format::kMethodReplay);
  state.lacks_addresses = is_patched ? 0 : id;
  state.has_waste = has_waste(source->reply);
  state.uses_tensor_cores = !is_patched && results_.uses_tensor_cores(candidate, source->reply);
  return true;
}

void Passes::write_first_pass(const Candidate& candidate, const cuda::MetricValues& values) {
  if (values.empty()) return;
  results_.write_counters(candidate, values);
  states_[&candidate].first_pass = values;
}

// Every block if the time allows, by CUPTI or else by the patches. Failing that, some of them.
std::optional<Passes::Counted> Passes::count_source(const Candidate& candidate,
                                                    const cuda::MetricValues& counters) {
  const Nanoseconds duration = duration_of(candidate);
  const std::optional<std::uint64_t> instructions = cuda::instructions_in(counters);
  const std::uint64_t blocks = replay::volume(candidate.launch().key.grid);
  // The patches would miss the kernels that it launches.
  const bool can_patch =
      instruments_.given_up(Instrument::kPatches) == nullptr && !candidate.launch().launches_work;
  const double share = plan_.share_of(Plan::gain_of(candidate));
  // Blocks that poll may wait for one that is left out, so few kernels are worth the attempt.
  const bool can_choose_blocks = can_patch && !candidate.launch().cooperative && blocks > 16 &&
                                 (!candidate.launch().polls || share > 0.25);
  const auto affordable = [&](double most) {
    return part_of(deadline_.left(), std::clamp(2 * share, can_choose_blocks ? 0.1 : 0.25, most));
  };
  const Nanoseconds for_all = affordable(can_choose_blocks ? 0.4 : 0.9);
  const auto attempt = [&](Task task, Nanoseconds limit, std::uint64_t some = 0) {
    Request request = request_for(candidate, task);
    request.limit_ns += (kPatienceWithPatching + limit).count();
    request.blocks = some;
    return try_counting(candidate, request, counters);
  };

  explain(candidate, format::kWhatSource, out_of_budget());
  std::optional<Counted> counted;
  const cuda::CounterProblem* no_cupti = instruments_.given_up(Instrument::kSource);
  const Nanoseconds cupti_cost = source_cost(duration, instructions, candidate.traced->gpu);
  if (no_cupti == nullptr && cupti_cost <= for_all) {
    counted = attempt(Task::kSource, 2 * cupti_cost);
    no_cupti = instruments_.given_up(Instrument::kSource);
  }
  const bool has_crashed =
      reasons_[{candidate.traced, format::kWhatSource}].code == "replay-crashed";
  if (no_cupti != nullptr && !can_patch) {
    const bool was_wanted = !no_cupti->code.empty();
    const cuda::CounterProblem* no_patches = instruments_.given_up(Instrument::kPatches);
    explain(candidate, format::kWhatSource,
            was_wanted ? reason_for(*no_cupti)
            : no_patches != nullptr
                ? reason_for(*no_patches)
                : Reason{"device-launches",
                         "the Sanitizer API would miss the kernels that it launches"});
  } else if ((no_cupti != nullptr || has_crashed) && can_patch &&
             patched_cost(duration) <= for_all) {
    counted = attempt(Task::kPatchedSource, 2 * patched_cost(duration));
  }
  if (!counted && can_choose_blocks &&
      least_patched_cost(duration, *candidate.traced) <= affordable(0.7)) {
    counted = attempt(
        Task::kPatchedSource, std::min(affordable(0.7), 2 * patched_cost(duration)),
        std::min(blocks_within(kTimeForSomeBlocks, duration, *candidate.traced), blocks / 2));
  }
  return counted;
}

std::optional<Passes::Counted> Passes::try_counting(const Candidate& candidate,
                                                    const Request& request,
                                                    const cuda::MetricValues& counters) {
  Reply reply = instruments_.run(request);
  if (has_failed(reply)) {
    Reason reason = reason_for(reply.problem);
    if (reason.code == kReplayHung || reason.code == replay::kFaulted) {
      reason.text += " while it was slowed for counting";
    }
    explain(candidate, format::kWhatSource, reason);
    return std::nullopt;
  }
  scale_up(reply, replay::volume(candidate.launch().key.grid));
  if (candidate.launch().launches_work && !includes_children(reply, counters)) {
    explain(candidate, format::kWhatSource,
            {"device-launches",
             "most of its work is launched from the device, and could not be counted"});
    return std::nullopt;
  }
  // One that touches no memory has no work to give up.
  const bool may_give_up =
      candidate.launch().reads_clock && (!candidate.capture->regions.empty() || has_traffic(reply));
  if (did_the_same(reply, *states_[&candidate].plain, counters, may_give_up)) {
    return Counted{request, std::move(reply)};
  }
  explain(candidate, format::kWhatSource,
          {"unverified",
           candidate.launch().reads_clock
               ? "it reads a clock, and did other work while it was slowed for counting"
           : request.blocks != 0
               ? "it is too long to count whole, and some of its blocks were not typical of all; "
                 "raise --budget"
               : "it did other work while it was slowed for counting"});
  return std::nullopt;
}

void Passes::add_extras(const Candidate& candidate) {
  add_tracing_cost(candidate);
  add_addresses(candidate);
}

void Passes::add_addresses(const Candidate& candidate) {
  const State& state = states_[&candidate];
  const double share = plan_.share_of(candidate.traced->weight_ns);
  const bool is_useful = share >= (state.has_waste ? kLeastShareOfNote : kLargeShare);
  if (state.lacks_addresses == 0 || candidate.launch().launches_work ||
      !(is_useful || options_.addresses == Extent::kAll))
    return;
  const Nanoseconds duration = duration_of(candidate);
  // Blocks that wait for each other must all run.
  const bool needs_all = candidate.launch().cooperative || candidate.launch().polls;
  const Nanoseconds cost =
      needs_all ? patched_cost(duration) : least_patched_cost(duration, *candidate.traced);
  if (cost > deadline_.left() / 8) return;
  Request request = request_for(candidate, Task::kAddresses);
  request.limit_ns += (kPatienceWithPatching / 2 + 4 * cost).count();
  if (!needs_all) {
    request.blocks = blocks_within(kTimeForAddresses, duration, *candidate.traced);
  }
  results_.write_accesses(candidate, state.lacks_addresses, instruments_.run(request));
}

void Passes::add_tracing_cost(const Candidate& candidate) {
  const Nanoseconds duration = duration_of(candidate);
  if (!may_be_slowed_by_tracing(duration, replay::volume(candidate.launch().key.grid)) ||
      plan_.share_of(candidate.traced->weight_ns) < kLeastShareOfNote ||
      duration * 40 > deadline_.left()) {
    return;
  }
  const Nanoseconds cost(instruments_.run(request_for(candidate, Task::kTracingCost)).tracing_ns);
  if (cost >= std::max<Nanoseconds>(1us, duration / 50)) {
    results_.write_tracing_cost(candidate, cost.count());
  }
}

void Passes::explain(const Candidate& candidate, const char* what, const Reason& reason) {
  reasons_[{candidate.traced, what}] = reason;
}

void Passes::refute(const Candidate& candidate, const Reason& reason) {
  states_[&candidate].is_refuted = true;
  for (const char* what : format::kWhatsOfReplay) {
    explain(candidate, what, reason);
  }
}

}  // namespace gprof::launcher
