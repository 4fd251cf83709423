#include "collector/launcher/measure/schedule.h"

#include <algorithm>

#include "collector/launcher/measure/costs.h"
#include "collector/launcher/measure/reasons.h"

namespace gprof::launcher {
namespace {

using namespace std::chrono_literals;

constexpr double kLeastShareForStalls = 0.005;
constexpr std::size_t kMostKernelsForStalls = 24;
constexpr Nanoseconds kLeastTimeForStalls = 2s;
// One rate of sampling suits kernels within this factor of the longest.
constexpr std::uint64_t kRangeOfOneRate = 128;
constexpr std::size_t kMostKernelsInOneRound = 32;
constexpr std::size_t kMostInOneBatch = 16;
// A little over the 95% that is promised, since the report is stricter than the plan.
constexpr double kShareWorthTheReserve = 0.96;
constexpr Nanoseconds kTimeAhead = 1500ms;
constexpr Nanoseconds kMostTimeForExtras = 800ms;

}  // namespace

Schedule::Schedule(const Tools& tools, std::string gpu_model)
    : tools_(tools),
      gpu_model_(std::move(gpu_model)),
      passes_(tools.options, tools.plan, tools.instruments, tools.results, tools.deadline,
              tools.reasons) {}

void Schedule::blame(format::PartId process, const format::KernelFault& fault,
                     const store::Log& log) {
  for (std::size_t position = 0; position < log.captures.size(); ++position) {
    const store::Capture& capture = log.captures[position];
    if (capture.process != process || capture.correlation <= fault.after ||
        capture.correlation > fault.until || capture.inexact || !store::is_whole(capture)) {
      continue;
    }
    for (std::size_t step = 0; step < capture.steps.size(); ++step) {
      const std::string& kernel = capture.steps[step].launch.kernel;
      if (kernel.empty() || !passes_.faults({nullptr, &capture, position, step}, fault.error))
        continue;
      return tools_.results.write_fault(process, fault, kernel);
    }
  }
}

void Schedule::measure(const std::function<void(const Candidate&)>& on_measured) {
  try {
    take_first_passes(on_measured);
  } catch (const Stopped& stopped) {
    if (stopped.reason.code == out_of_budget().code) take_further_passes();
    throw;
  }
  take_further_passes();
}

// They get what the first passes have left, and the reserve if the user has set no budget.
void Schedule::take_further_passes() {
  if (!tools_.options.counters || measured_.empty()) return;
  tools_.deadline.keep_ahead(kTimeForFurtherPasses);
  try {
    passes_.add_further_counters(measured_);
  } catch (const Stopped& stopped) {
    if (stopped.reason.code != out_of_budget().code) throw;
    // It is not why anything else is missing.
    for (const Passes::Measured& each : measured_) {
      tools_.reasons.try_emplace({each.candidate->traced, format::kWhatFurther}, stopped.reason);
    }
  }
}

// Stalls come first, since a process that has counted by instruction can sample no more.
void Schedule::take_first_passes(const std::function<void(const Candidate&)>& on_measured) {
  Plan& plan = tools_.plan;
  tools_.progress.show(plan.measured_share());
  sample_stalls(choose_for_stalls());

  const Nanoseconds time_for_extras = std::min(kMostTimeForExtras, tools_.deadline.left() / 10);
  std::vector<const Candidate*> lacking_extras;
  const auto add_extras = [&] {
    for (const Candidate* each : std::exchange(lacking_extras, {})) passes_.add_extras(*each);
  };
  for (bool has_warmed_up = false;;) {
    if (plan.measured_share() < kShareWorthTheReserve)
      tools_.deadline.keep_ahead(kTimeAhead, kTimeForFurtherPasses);
    // The addresses behind a finding are worth more than the last few minor classes.
    if (tools_.deadline.left() < time_for_extras) add_extras();
    tools_.deadline.check();
    std::vector<Candidate*> ranking = plan.ranking();
    std::erase_if(ranking,
                  [&](const Candidate* each) { return each->traced->gpu.name != gpu_model_; });
    const bool only_minor_are_left = plan.has_little_left(ranking);
    const auto next = std::ranges::find_if(ranking, [&](Candidate* each) {
      if (only_minor_are_left && each->traced->is_set_apart) {
        leave_out(*each, only_set_up());
        return false;
      }
      if (!only_minor_are_left || !plan.has_measured_kernel_of(*each)) return take(*each);
      leave_out(*each, {"shape-limit",
                        "other launches of this kernel were measured, and these are minor"});
      return false;
    });
    if (next == ranking.end()) break;
    Candidate& candidate = **next;
    candidate.was_tried = true;
    if (!passes_.verify(candidate)) continue;
    if (!tools_.options.source) {
      // It was left out of the rounds, or another capture of its class was refuted in them.
      if (!candidate.was_sampled) passes_.sample_stalls({&candidate});
    } else {
      if (!std::exchange(has_warmed_up, true)) passes_.warm_up();
      if (passes_.can_read_counters_ahead(candidate)) {
        std::erase_if(ranking, [&](const Candidate* each) {
          return each != &candidate &&
                 (each->was_tried || (only_minor_are_left && plan.has_measured_kernel_of(*each)));
        });
        read_counters_ahead(ranking);
      }
      if (!passes_.count(candidate)) continue;
    }
    measured_.push_back({&candidate, Plan::gain_of(candidate)});
    plan.note_measured(candidate);
    on_measured(candidate);
    lacking_extras.push_back(&candidate);
    tools_.progress.show(plan.measured_share());
  }
  add_extras();
}

bool Schedule::take(Candidate& candidate) {
  if (tools_.job.claim(candidate.traced->identity)) return true;
  leave_out(candidate,
            {"other-rank",
             "another rank was to measure it, and could not, or its launches took another time"});
  return false;
}

// For the best capture of each of the next classes. Far lesser ones must not hold up the first.
void Schedule::read_counters_ahead(const std::vector<Candidate*>& ranking) {
  const Nanoseconds time = tools_.deadline.left();
  std::set<const TracedClass*> classes;
  std::vector<const Candidate*> batch;
  for (Candidate* each : ranking) {
    if (batch.size() == kMostInOneBatch || tools_.deadline.left() < time * 15 / 16 ||
        Plan::gain_of(*each) < Plan::gain_of(*ranking.front()) / 5) {
      break;
    }
    if (classes.insert(each->traced).second && passes_.can_read_counters_ahead(*each) &&
        take(*each) && passes_.verify(*each)) {
      batch.push_back(each);
    }
  }
  passes_.read_counters_ahead(batch);
}

std::vector<Candidate*> Schedule::choose_for_stalls() {
  const bool for_all = tools_.options.stalls == Extent::kAll;
  const Nanoseconds time = tools_.deadline.left();
  std::vector<Candidate*> chosen;
  if (!for_all && time < kLeastTimeForStalls) return chosen;
  for (Candidate* candidate : tools_.plan.ranking()) {
    if (tools_.instruments.given_up(Instrument::kStalls) != nullptr ||
        tools_.deadline.left() < time * (for_all ? 4 : 7) / 8) {
      break;
    }
    const TracedClass& traced = *candidate->traced;
    const auto has_its_place = [&](const Candidate* other) {
      return for_all ? other->traced == &traced : other->traced->kernel == traced.kernel;
    };
    const bool is_useful = tools_.plan.share_of(traced.weight_ns) >= kLeastShareForStalls &&
                           chosen.size() < kMostKernelsForStalls &&
                           Nanoseconds(candidate->replay.traced_ns) < time / 20;
    if (traced.gpu.name == gpu_model_ && (for_all || is_useful) &&
        std::ranges::none_of(chosen, has_its_place) && take(*candidate) &&
        passes_.verify(*candidate)) {
      chosen.push_back(candidate);
    }
  }
  return chosen;
}

void Schedule::sample_stalls(std::vector<Candidate*> candidates) {
  const Nanoseconds time = tools_.deadline.left();
  std::ranges::stable_sort(candidates, std::greater(),
                           [](const Candidate* each) { return each->replay.own_ns; });
  while (!candidates.empty() &&
         (tools_.options.stalls == Extent::kAll || tools_.deadline.left() > time * 7 / 8)) {
    std::vector<Candidate*> round;
    std::erase_if(candidates, [&](Candidate* each) {
      const auto clashes = [&](const Candidate* other) {
        return other->traced->kernel == each->traced->kernel || other->launch().calls_functions ||
               each->launch().calls_functions ||
               other->replay.own_ns / kRangeOfOneRate > each->replay.own_ns;
      };
      if (round.size() == kMostKernelsInOneRound || std::ranges::any_of(round, clashes))
        return false;
      round.push_back(each);
      each->was_sampled = true;
      return true;
    });
    passes_.sample_stalls(round);
  }
}

void Schedule::leave_out(Candidate& candidate, const Reason& reason) {
  candidate.was_tried = true;
  for (const char* what : format::kWhatsOfReplay) {
    tools_.reasons.try_emplace({candidate.traced, what}, reason);
  }
}

}  // namespace gprof::launcher
