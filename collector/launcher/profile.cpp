#include "collector/launcher/profile.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <functional>

#include "collector/cuda/system.h"
#include "collector/format/permissions.h"
#include "collector/format/redaction.h"
#include "collector/format/trace_header.h"
#include "collector/inject/host.h"
#include "collector/launcher/addresses_run.h"
#include "collector/launcher/machine.h"
#include "collector/launcher/measuring_run.h"
#include "collector/launcher/metric_names.h"
#include "collector/launcher/requests.h"
#include "collector/launcher/sampler/sampler.h"
#include "collector/launcher/symbols/host_names.h"
#include "collector/launcher/system/child_process.h"
#include "collector/launcher/system/failure.h"
#include "collector/launcher/system/installation.h"
#include "collector/launcher/system/own_process.h"
#include "collector/launcher/trace_output.h"
#include "collector/launcher/watch/upkeep.h"

namespace gprof::launcher {
namespace {

using inject::tell_user;

constexpr const char* kCudaInjection = "CUDA_INJECTION64_PATH";
constexpr const char* kNvtxInjection = "NVTX_INJECTION64_PATH";

void refuse_other_tools() {
  const char* other = std::getenv(kCudaInjection);
  if (other != nullptr && *other != 0) {
    throw Failure(std::string("another tool is attached to CUDA already (") + kCudaInjection +
                  " is " + other + "), and only one can be: run gprof-collect outside it");
  }
}

// Where the GPU can't be asked, the run goes on, and its trace says what was not measured.
void check_metrics(const Options& options) {
  const std::vector<cuda::MetricRequest>& metrics = options.measuring.metrics;
  if (metrics.empty()) return;
  const std::string problem = in_own_process(
      [&] { return find_missing_metric(start_first_gpu(options.settings.cupti), metrics); });
  if (!problem.empty()) throw Failure(problem);
}

format::RunInfo describe_run(const Options& options, const std::optional<Job>& job) {
  std::error_code removed;
  return {.tool_version = GPROF_VERSION,
          .command = format::redact_arguments(options.command),
          .folder = std::filesystem::current_path(removed),
          .host = format::host_name(),
          .mode = options.mode,
          .rank = job ? job->rank : format::kNoRank,
          .ranks = job ? job->ranks : 0,
          .start = inject::now(),
          .program_stamp = stamp_of_program(options.command),
          .choices = options.choices,
          .node = job ? job->node : 0,
          .daemon = job ? job->daemon : 0};
}

// A program that found no driver or no GPU never loaded the collector, which so can't tell.
void explain_empty_trace(TraceOutput& output) {
  const std::string answer = in_own_process([] {
    const std::optional<format::Notice> problem = start_driver();
    return problem ? problem->code + ' ' + problem->message : "";
  });
  const std::size_t space = answer.find(' ');
  if (space != std::string::npos)
    output.add(format::Notice{answer.substr(0, space), answer.substr(space + 1)});
}

void name_host_code(const Options& options, const inject::Settings& settings,
                    std::uint64_t run_start, const MountsOfProcesses& mounts, TraceOutput& output) {
  const std::string answer = in_own_process([&] {
    // A job's launcher sends this to all ranks once one has failed. Ctrl-C still ends the wait.
    std::signal(SIGTERM, SIG_IGN);
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    // The time limit is for other people's files. A trace of days takes longer to read.
    const unsigned limit = ::alarm(0);
    const auto parts = read_stacks(std::bind_front(&TraceOutput::read_processes, &output), mounts);
    ::alarm(limit);
    write_host_names(parts, settings, options.measuring.stored_source, run_start);
    return "done";
  });
  if (answer.empty()) output.add(unnamed_code());
}

void follow_old_config(const OldLog& log, Options& options) {
  options.settings.wait_for_profiler_start |= log.wait_for_profiler_start;
  if (options.mode != "auto") return;
  add_requests(options.measuring.metrics, resolve_metrics(log.metrics));
}

struct Recording {
  Ending ending;
  std::string trace;
  bool packed = false;  // else another rank will pack it, or it was left unfinished
  int ranks_to_come = 0;
  bool saw_cuda = false;
  bool fails_run = false;  // the trace is lost, and it is for this launcher to say so
  bool failed_to_keep = false;
};

// With --join, the launches go to a trace of their own, which only tells what to measure.
Recording record(const Options& options, Supervisor& supervisor) {
  const std::optional<Job> job = find_job();
  const format::RunInfo info = describe_run(options, job);
  std::optional<TraceOutput> joined;
  if (!options.join.empty()) {
    check_joinable(options.join, info, options.force);
    joined.emplace(options.join, info);
  }
  TraceOutput traced =
      joined ? TraceOutput(joined->path().string() + '.' + std::to_string(format::random_id()),
                           false, info, std::nullopt, format::mode_for_replacing(joined->path()))
             : TraceOutput(options.output, options.force, info, job);
  TraceOutput& output = joined ? *joined : traced;

  inject::Settings settings = options.settings;
  settings.trace = traced.path();
  settings.run = traced.run();
  settings.rank_folder = traced.subfolder();
  inject::AlarmListener alarm(output.run());
  settings.alarm = alarm.address();
  if (options.delay_ns > 0) settings.not_before = inject::now() + options.delay_ns;
  MeasuringRun measuring(options, settings, traced, output, job, supervisor);
  if (settings.watches()) {
    settings.run_start = info.start;
    settings.window_request =
        request_file(traced.part()).lexically_relative(format::parts_folder(traced.path()));
  }
  Sampler sampler(settings, job ? job->ranks_on_host : 1);
  std::optional<Upkeep> upkeep;
  if (settings.watches())
    upkeep.emplace(settings, options.measuring.stored_source, job ? job->ranks : 1);
  const auto start_sampling = [&](pid_t program) {
    if (!joined) sampler.start(program);
    if (upkeep) upkeep->start([&] { return sampler.mounts(); });
  };

  Recording recording{.trace = output.name()};
  Ending& ending = recording.ending;
  try {
    const std::string library = collector_library();
    ending = supervisor.run(
        {.arguments = options.command,
         .environment = {{kCudaInjection, library},
                         {kNvtxInjection, library},
                         {inject::kSettingsVariable, inject::encode_settings(settings)}},
         .on_start = start_sampling},
        [&] { measuring.serve_request(); });
  } catch (const Failure&) {
    traced.discard();
    if (joined) joined->discard();
    throw;
  }
  if (upkeep) upkeep->stop();
  Sampler::Result sampled = sampler.stop();
  output.keep_open(std::move(sampled.parts));
  // A launcher kills the other ranks of one that fails, so only the last rank reports a loss.
  const std::optional<std::string> loss = alarm.close();
  try {
    recording.saw_cuda = traced.saw_cuda();
    if (loss) output.add(format::Loss{0, *loss});
    if (sampled.failure) output.add(*sampled.failure);
    if (!recording.saw_cuda && !loss) explain_empty_trace(output);
    if (upkeep) {
      for (const format::Notice& notice : upkeep->finish(sampled.mounts)) output.add(notice);
    } else if (recording.saw_cuda && settings.takes_stacks && !joined) {
      name_host_code(options, settings, info.start, sampled.mounts, output);
    }
    output.end_run({ending.time, ending.exit_code, ending.signal, loss.has_value()});
    measuring.after_program(ending);
    recording.failed_to_keep = measuring.failed_to_keep();
    recording.packed = output.finish();
    recording.fails_run = job ? recording.packed && output.has_lost_rank() : loss.has_value();
    recording.ranks_to_come = output.ranks_to_come();
    std::error_code absent;
    if (recording.packed && std::filesystem::exists(format::parts_folder(output.path()), absent) &&
        !format::list_parts(output.path()).empty()) {
      tell_user("some processes are still recording, so keep " + output.name() + ".parts beside " +
                output.name());
    }
  } catch (const std::exception& error) {
    tell_user(std::string("the trace was left unfinished: ") + error.what());
    output.abandon();
    recording.fails_run =
        !job || !(inject::has_alarm_listener(output.run()) || output.has_running_launcher());
  }
  if (joined) traced.discard();
  return recording;
}

// Only those who ask for addresses are refused where there can be none.
void find_instruments(Options& options) {
  if (options.measuring.wanted().empty()) return;
  replay_program();
  try {
    options.measuring.sanitizer = find_sanitizer(options.sanitizer);
  } catch (const Failure&) {
    if (options.measuring.addresses == Extent::kAll || !options.sanitizer.empty()) throw;
  }
}

void show_summary(const Recording& recording, Supervisor& supervisor) {
  const std::string& trace = recording.trace;
  if (recording.ranks_to_come > 0) {
    return tell_user(std::to_string(recording.ranks_to_come) +
                     " of the job's ranks are not in the trace yet. If they are not profiled, see "
                     "gprof-analyze report " +
                     trace);
  }
  try {
    supervisor.run({.arguments = {analyzer_program(), "report", "--summary", "--", trace},
                    .output_to_stderr = true});
  } catch (const Failure& failure) {
    tell_user("the trace is in " + trace + ", but there is no summary: " + failure.what());
  }
}

}  // namespace

int profile(Options options) {
  if (cuda::is_wsl()) inject::raw_clock_origin = inject::now() - inject::raw_clock();
  options.settings.raw_clock_origin = inject::raw_clock_origin;
  options.measuring.metrics = resolve_metrics(options.metrics);
  add_requests(options.measuring.metrics, resolve_events(options.nvprof.events));
  if (options.blocks_launches) ::setenv("CUDA_LAUNCH_BLOCKING", "1", /*replace=*/1);
  const std::optional<OldLog> old_log = options.join.empty() && !options.settings.watches()
                                            ? old_log_from_environment()
                                            : std::nullopt;
  if (old_log) follow_old_config(*old_log, options);
  // Those formats have no way to mark an estimate.
  options.settings.times_all_nodes |= old_log || options.nvprof.given;
  const std::vector<OldOutput> old_outputs =
      plan_old_outputs(old_log, options.nvprof, options.metrics);
  collector_library();
  find_instruments(options);
  refuse_other_tools();
  find_executable(options.command.front());
  check_metrics(options);

  Recording recording;
  bool wrote_logs = true;
  {
    Supervisor supervisor;
    recording = record(options, supervisor);
    if (recording.packed) {
      wrote_logs = write_old_outputs(old_outputs, recording.trace, recording.saw_cuda, supervisor);
      if (!options.quiet) show_summary(recording, supervisor);
    }
  }
  if (recording.ending.signal != 0 || recording.ending.exit_code != 0)
    return end_like(recording.ending);
  if (recording.fails_run)
    tell_user("the program succeeded, but its trace was lost in whole or in part");
  return recording.fails_run || recording.failed_to_keep || !wrote_logs ? kOwnFailure : 0;
}

}  // namespace gprof::launcher
