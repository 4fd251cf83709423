#include "collector/launcher/measure/measurer.h"

#include <algorithm>

#include "collector/inject/kernel_filter.h"
#include "collector/launcher/measure/reasons.h"
#include "collector/store/host_memory.h"

namespace gprof::launcher {
namespace {

using namespace std::chrono_literals;
using inject::Nanoseconds;

// For killing the replay processes, and writing why the rest is not measured.
constexpr Nanoseconds kTimeToWindUp = 350ms;
constexpr Nanoseconds kLeastUsefulTime = 300ms;
constexpr Nanoseconds kPatienceWithDisassembly = 3s;

std::optional<Reason> why_never_captured(const TracedClass& traced, const Reason& ending,
                                         const inject::KernelFilter& filter) {
  if (filter.excludes(traced.kernel.c_str())) {
    return Reason{"filtered", "--kernels or --skip-kernels leaves it out"};
  }
  if (inject::is_collective(traced.kernel)) {
    return Reason{"needs-peer", "it is a collective, which can't run without the other ranks"};
  }
  if (traced.is_set_apart && traced.measurements == 0) return only_set_up();
  if (traced.weight_ns == 0) return Reason{"no-timed-launch", "no launch of it ended with a time"};
  if (traced.measurements > 0 && ending.code == "not-captured") {
    return Reason{ending.code, "the launches that were captured took another time than these"};
  }
  return std::nullopt;
}

}  // namespace

struct Measurer::Round {
  Deadline& deadline;
  store::Log log;
  TracedRun run;
  std::optional<Plan> plan;
  Reasons reasons;
  std::map<std::string, Reason> for_all;  // by what is missing
  std::vector<format::Payload> for_run;
};

Measurer::Measurer(const inject::Settings& settings, const MeasureOptions& options,
                   ResultTarget target, ReadProcesses read_processes)
    : settings_(settings),
      options_(options),
      read_processes_(std::move(read_processes)),
      store_(settings.store),
      ledger_(store::map_ledger(settings.store)),
      results_(std::move(target), options, store_),
      job_(settings.trace, /*is_job=*/!settings.rank_folder.empty()) {}

Nanoseconds Measurer::capture_time() const {
  return Nanoseconds(ledger_.spent_ns);
}

void Measurer::keep_within_memory() {
  const std::uint64_t stored = ledger_.stored_bytes;
  if (stored > 0 && stored > (store::free_host_bytes() + stored) / 3) store_.release_ended(ledger_);
}

std::vector<format::Payload> Measurer::measure(const Occasion& occasion) {
  ledger_.is_being_replayed = true;
  const auto end_replays = [](store::Ledger* ledger) { ledger->is_being_replayed = false; };
  const std::unique_ptr<store::Ledger, decltype(end_replays)> ended_at_return(&ledger_);
  const auto start = Deadline::Clock::now();
  Deadline deadline(occasion.time - kTimeToWindUp, options_.reserve, occasion.may_go_on);
  Round round{deadline, store_.read_log()};
  if (round.log.processes.empty()) return {};
  results_.note_processes(round.log.processes);
  Reason ending{"not-captured",
                "no launch like these was captured: the time or memory for captures had run out, "
                "or its code could not be read"};
  try {
    if (deadline.left() < kLeastUsefulTime) throw Stopped{out_of_budget()};
    round.run = read_traced_run(read_processes_, round.log, [&] { deadline.check(); });
    if (std::ranges::any_of(round.run.classes, [](auto& each) { return each.gpu.under_mps; })) {
      const cuda::CounterProblem problem = cuda::shared_through_mps();
      round.for_run.emplace_back(format::Notice{problem.code, problem.message()});
      throw Stopped{{problem.code, problem.cause}};
    }
    round.plan.emplace(round.run.classes, round.log, options_.graphs_first);
    recall_earlier_rounds(round);
    measure_on_each_gpu(round, occasion);
  } catch (const Stopped& stopped) {
    ending = stopped.reason;
  }
  job_.release_gpu();
  explain_the_rest(round, ending);
  const bool was_stopped = ending.code == "interrupted";
  for (format::Disassembly& function : results_.take_machine_code(
           was_stopped ? 0s : std::min(kPatienceWithDisassembly, deadline.left()))) {
    round.for_run.emplace_back(std::move(function));
  }
  round.for_run.emplace_back(format::ReplayTime{
      static_cast<std::uint64_t>(Nanoseconds(Deadline::Clock::now() - start).count())});
  return std::move(round.for_run);
}

void Measurer::recall_earlier_rounds(Round& round) {
  const inject::KernelFilter filter(settings_.kernels, settings_.skip_kernels);
  for (Candidate& candidate : round.plan->candidates()) {
    // A graph is captured with all its nodes.
    candidate.was_tried = filter.excludes(candidate.traced->kernel.c_str());
    const auto earlier = measured_.find({candidate.position, candidate.step});
    if (earlier == measured_.end()) continue;
    candidate.replay = earlier->second;
    candidate.was_tried = true;
    round.plan->note_measured(candidate);
  }
}

// A capture from any GPU of a model can run on any other, so one of each does for all.
void Measurer::measure_on_each_gpu(Round& round, const Occasion& occasion) {
  std::map<std::string, std::map<std::string, format::PartId>> models;  // their GPUs and a user
  for (const Candidate* candidate : round.plan->ranking()) {
    models[candidate->traced->gpu.name].emplace(candidate->capture->gpu,
                                                candidate->capture->process);
  }
  for (const store::Capture& capture : round.log.captures) {
    if (models.empty() && round.run.faults.contains(capture.process)) {
      models[""].emplace(capture.gpu, capture.process);
    }
  }

  ProgressLine progress(options_.show_progress && !occasion.beside_program, round.deadline);
  for (const auto& [model, users] : models) {
    std::vector<std::string> gpus;
    for (const auto& [gpu, user] : users) gpus.push_back(gpu);
    const auto gpu =
        job_.take_gpu(gpus, occasion.beside_program, occasion.patience, round.deadline);
    if (!gpu) {
      throw Stopped{{"gpu-busy",
                     "a process of the job was still using the GPU; gprof-collect --measure-now "
                     "measures beside a running job"}};
    }
    const store::Process& user =
        *std::ranges::find(round.log.processes, users.at(*gpu), &store::Process::part);
    Instruments instruments(settings_, options_, user, *gpu, round.deadline);
    Schedule schedule({options_, *round.plan, instruments, results_, job_, round.deadline,
                       round.reasons, progress},
                      model);
    try {
      for (const auto& [process, fault] : std::exchange(round.run.faults, {})) {
        schedule.blame(process, fault, round.log);
      }
      schedule.measure([&](const Candidate& candidate) {
        measured_[{candidate.position, candidate.step}] = candidate.replay;
      });
    } catch (const Stopped&) {
      note_problems(round, instruments);
      throw;
    }
    note_problems(round, instruments);
  }
}

void Measurer::note_problems(Round& round, const Instruments& instruments) {
  const auto note = [&](Instrument instrument, const char* what) {
    const cuda::CounterProblem* problem = instruments.given_up(instrument);
    if (problem == nullptr || problem->code.empty()) return;
    round.for_all.try_emplace(what, Reason{problem->code, problem->cause});
    round.for_run.emplace_back(format::Notice{problem->code, problem->message()});
  };
  note(Instrument::kCounters, format::kWhatCounters);
  if (options_.stalls == Extent::kAll) note(Instrument::kStalls, format::kWhatStalls);
  if (options_.source && instruments.given_up(Instrument::kSource) != nullptr &&
      instruments.given_up(Instrument::kPatches) != nullptr) {
    note(Instrument::kSource, format::kWhatSource);
    note(Instrument::kPatches, format::kWhatSource);
  }
}

void Measurer::explain_the_rest(Round& round, const Reason& ending) {
  const inject::KernelFilter filter(settings_.kernels, settings_.skip_kernels);
  if (ending.code == "not-captured") {
    round.for_all.try_emplace(format::kWhatFurther,
                              Reason{"no-value", "the GPU gave no valid value"});
  }
  for (const char* what : options_.wanted()) {
    const std::string like = what == format::kWhatMetrics ? format::kWhatCounters : what;
    const Reason& general = round.for_all.try_emplace(like, ending).first->second;
    for (const store::Process& process : round.log.processes) {
      results_.write_skip(process.part, what, general);
    }
    for (const TracedClass& traced : round.run.classes) {
      const auto known = round.reasons.find({&traced, like});
      const std::optional<Reason> own = known != round.reasons.end()
                                            ? known->second
                                            : why_never_captured(traced, general, filter);
      if (own && own->text != general.text) results_.write_skip(traced, what, *own);
    }
  }
}

}  // namespace gprof::launcher
