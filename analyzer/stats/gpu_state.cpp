#include "analyzer/stats/gpu_state.h"

#include <algorithm>

#include "analyzer/stats/sweep.h"

namespace gprof::analyzer {
namespace {

using State = format::GpuStateRecord;

// The driver updates these figures about every 100 ms, so each end may be off by that much.
constexpr Time kLeastTimeForPower = 1'500'000'000;
constexpr Time kLeastTimeForClocks = 500'000'000;

Time time_of(const State& state) {
  return static_cast<Time>(state.time);
}

// For each GPU and reading, how long it worked since the one before.
std::vector<std::vector<Time>> busy_before_readings(const Trace& trace) {
  std::vector<std::vector<Time>> busy;
  busy.reserve(trace.gpus.size());
  for (const Gpu& gpu : trace.gpus) busy.emplace_back(gpu.states.size());
  std::vector<Frontier> frontiers(busy.size());
  std::vector<std::size_t> cursors(busy.size(), 1);
  for (const GpuOp& op : trace.ops) {
    if (!is_timed(op)) continue;
    const Index gpu = trace.context_of(op).gpu;
    const std::vector<State>& states = trace.gpus[gpu].states;
    const Span fresh = frontiers[gpu].advance(op.span);
    if (fresh.duration() == 0) continue;
    for (std::size_t& at = cursors[gpu]; at < states.size(); ++at) {
      const Time from = std::max(fresh.start, time_of(states[at - 1]));
      busy[gpu][at] += std::max<Time>(std::min(fresh.end, time_of(states[at])) - from, 0);
      if (time_of(states[at]) >= fresh.end) break;
    }
  }
  return busy;
}

class ConditionSum {
 public:
  void add(const State& before, const State& state, Time busy) {
    const Time length = time_of(state) - time_of(before);
    // The count starts anew with the driver.
    if (before.has(State::kEnergy) && state.has(State::kEnergy) &&
        state.energy_mj >= before.energy_mj) {
      metered_ += length;
      millijoules_ += static_cast<double>(state.energy_mj - before.energy_mj);
    }
    if (state.has(State::kTemperature))
      result_.celsius = std::max<std::uint32_t>(result_.celsius.value_or(0), state.celsius);
    if (state.has(State::kMemory))
      result_.memory_bytes = std::max(result_.memory_bytes.value_or(0), state.memory_bytes);
    if (!state.has(State::kSmClock)) return;
    clocked_ += length;
    count(all_, state, busy);
    if (!state.has(State::kReasons)) return;
    judged_busy_ += busy;
    if ((state.reasons & State::kThrottling) != 0) {
      count(result_.throttled, state, busy);
    } else if ((state.reasons & State::kPowerCap) != 0) {
      count(result_.power_capped, state, busy);
    }
  }

  GpuCondition finish() {
    constexpr double kWattsForAMillijouleANanosecond = 1e6;
    if (metered_ >= kLeastTimeForPower)
      result_.watts =
          millijoules_ / static_cast<double>(metered_) * kWattsForAMillijouleANanosecond;
    for (HeldDown* sum : {&all_, &result_.throttled, &result_.power_capped}) {
      if (sum->busy > 0) sum->sm_clock_mhz /= static_cast<double>(sum->busy);
    }
    if (clocked_ >= kLeastTimeForClocks && all_.busy > 0) {
      result_.sm_clock_mhz = all_.sm_clock_mhz;
      if (judged_busy_ > 0) result_.judged_busy = judged_busy_;
    }
    return result_;
  }

 private:
  static void count(HeldDown& sum, const State& state, Time busy) {
    sum.busy += busy;
    sum.sm_clock_mhz += static_cast<double>(busy) * state.sm_clock_mhz;
    if (busy > 0) sum.reasons |= state.reasons;
  }

  GpuCondition result_;
  HeldDown all_;
  Time metered_ = 0;
  double millijoules_ = 0;
  Time clocked_ = 0;
  Time judged_busy_ = 0;
};

}  // namespace

bool is_judged_reading(const SpanSet& judged, Span span) {
  constexpr double kLeastJudgedShare = 0.98;
  return span.duration() <= kLongestHoldOfAReading &&
         static_cast<double>(judged.overlap(span)) >=
             kLeastJudgedShare * static_cast<double>(span.duration());
}

std::vector<GpuCondition> gpu_conditions(const Trace& trace, const std::vector<SpanSet>& judged) {
  std::vector<GpuCondition> conditions(trace.gpus.size());
  if (std::ranges::all_of(trace.gpus, [](const Gpu& gpu) { return gpu.states.empty(); }))
    return conditions;
  const std::vector<std::vector<Time>> busy = busy_before_readings(trace);
  for (Index gpu = 0; gpu < trace.gpus.size(); ++gpu) {
    const std::vector<State>& states = trace.gpus[gpu].states;
    ConditionSum sum;
    for (std::size_t at = 1; at < states.size(); ++at) {
      const Span since{time_of(states[at - 1]), time_of(states[at])};
      if (is_judged_reading(judged[gpu], since)) sum.add(states[at - 1], states[at], busy[gpu][at]);
    }
    conditions[gpu] = sum.finish();
  }
  return conditions;
}

}  // namespace gprof::analyzer
