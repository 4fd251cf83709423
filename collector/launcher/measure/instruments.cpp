#include "collector/launcher/measure/instruments.h"

#include <algorithm>

namespace gprof::launcher {
namespace {

using replay::Reply;
using replay::Task;

constexpr int kFailuresBeforeGivingUp = 2;

Instrument instrument_for(Task task) {
  switch (task) {
    case Task::kBeginCounters:
    case Task::kCounters:
    case Task::kFurtherCounters:
      return Instrument::kCounters;
    case Task::kSource:
      return Instrument::kSource;
    case Task::kBeginStalls:
    case Task::kStalls:
    case Task::kEndStalls:
      return Instrument::kStalls;
    case Task::kPatchedSource:
    case Task::kAddresses:
      return Instrument::kPatches;
    default:
      return Instrument::kStopwatch;
  }
}

constexpr std::array kNeedPermission = {Instrument::kCounters, Instrument::kSource,
                                        Instrument::kStalls};

}  // namespace

Instruments::Instruments(const inject::Settings& settings, const MeasureOptions& options,
                         const store::Process& program, const std::string& gpu,
                         const Deadline& deadline)
    : program_(program), deadline_(deadline), setup_{settings.store, gpu} {
  for (const cuda::MetricRequest& request : options.metrics) {
    for (const std::string& name : cuda::metrics_in(request.formula))
      setup_.metrics.push_back(name);
  }
  if (options.sanitizer.empty()) {
    given_up_[Instrument::kPatches] = {
        "sanitizer-unusable", "NVIDIA's Sanitizer library was not found",
        "It is in the CUDA toolkit's compute-sanitizer folder: set CUDA_HOME, or name it with "
        "--sanitizer."};
  } else {
    sanitizer_ = std::make_unique<ReplayProcess>(
        replay::Setup{settings.store, gpu, "", options.sanitizer}, program, deadline);
  }
  // The user's choice alone; or the program's own and then the toolkit's, which the search finds.
  other_cuptis_ = settings.cupti.empty() ? std::vector<std::string>{"", program.cupti}
                                         : std::vector{settings.cupti};
  try_next_cupti();
  const bool is_denied = cuda::counters_are_denied();
  for (const Instrument instrument : kNeedPermission) {
    const bool is_wanted =
        instrument == Instrument::kStalls ? options.stalls != Extent::kNone : options.counters;
    if (!is_wanted) {
      given_up_[instrument] = {};
    } else if (is_denied) {
      given_up_[instrument] = cuda::denied_counters();
    }
  }
}

Instruments::~Instruments() {
  cupti_->kill();
  if (sanitizer_) sanitizer_->kill();
}

const cuda::CounterProblem* Instruments::given_up(Instrument instrument) const {
  const auto found = given_up_.find(instrument);
  return found != given_up_.end() ? &found->second : nullptr;
}

void Instruments::warm_up(std::size_t launches_in_start) {
  if (given_up(Instrument::kCounters) != nullptr) return;
  if (given_up(Instrument::kPatches) == nullptr && cupti_->is_running()) sanitizer_->start();
  run({.task = Task::kBeginCounters, .launches_in_start = launches_in_start});
  // Its start must not run beside a measurement. If it has failed, it gets another when needed.
  if (sanitizer_ && sanitizer_->is_running()) sanitizer_->await_start();
}

Reply Instruments::run(const replay::Request& request) {
  const Instrument instrument = instrument_for(request.task);
  if (const cuda::CounterProblem* problem = given_up(instrument)) return {.problem = *problem};
  ReplayProcess& process = process_for(request.task);
  Reply reply = start(process);
  if (reply.problem.code == "sanitizer-unusable") {
    given_up_[Instrument::kPatches] = reply.problem;
    return run(request);
  }
  if (reply.problem.code.empty()) reply = process.ask(request);
  const bool blames_cupti = &process == cupti_.get() && request.task != Task::kFurtherCounters &&
                            reply.problem.code == "counters-unsupported";
  if (blames_cupti && try_next_cupti()) return run(request);
  // Setting up proves nothing.
  const bool only_sets_up =
      request.task == Task::kBeginCounters || request.task == Task::kBeginStalls;
  // A batch that fails is tried again, kernel by kernel, or costs only its further counters.
  if (!request.batch.empty() && !reply.problem.code.empty()) return reply;
  if (!only_sets_up || !reply.problem.code.empty()) note(instrument, reply.problem);
  return reply;
}

// With no instrument of CUPTI's to use, one process does everything.
ReplayProcess& Instruments::process_for(Task task) {
  const bool cupti_is_of_use = std::ranges::any_of(
      kNeedPermission, [&](Instrument each) { return given_up(each) == nullptr; });
  const bool only_patches = !cupti_is_of_use && given_up(Instrument::kPatches) == nullptr;
  const bool is_for_patches = instrument_for(task) == Instrument::kPatches;
  return is_for_patches || (task == Task::kTime && only_patches) ? *sanitizer_ : *cupti_;
}

// A GPU in exclusive mode, or one that is short of memory, has room for only one of the two.
Reply Instruments::start(ReplayProcess& process) {
  Reply reply = process.await_start();
  ReplayProcess* other = &process == cupti_.get() ? sanitizer_.get() : cupti_.get();
  if (process.is_running() || other == nullptr || !other->is_running()) return reply;
  other->stop();
  return process.await_start();
}

bool Instruments::try_next_cupti() {
  if (other_cuptis_.empty()) return false;
  setup_.cupti = other_cuptis_.back();
  other_cuptis_.pop_back();
  cupti_ = std::make_unique<ReplayProcess>(setup_, program_, deadline_);
  return true;
}

// A failure is the kernel's once the instrument has worked, and so is any hang or fault.
void Instruments::note(Instrument instrument, const cuda::CounterProblem& problem) {
  int& failures = failures_[instrument];
  if (problem.code.empty()) failures = -1;
  const bool is_unexplained = problem.code == "failed" || problem.code == "replay-crashed";
  if (is_unexplained && failures >= 0 && instrument != Instrument::kStopwatch) ++failures;
  if (problem.lasting || failures >= kFailuresBeforeGivingUp) given_up_[instrument] = problem;
  if (problem.code != "counters-denied") return;
  for (const Instrument each : kNeedPermission) given_up_.try_emplace(each, problem);
}

}  // namespace gprof::launcher
