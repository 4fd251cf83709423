#include "collector/launcher/profile.h"

#include <algorithm>

#include "collector/format/trace_header.h"
#include "collector/inject/host.h"
#include "collector/launcher/addresses_run.h"
#include "collector/launcher/child_process.h"
#include "collector/launcher/disassembler.h"
#include "collector/launcher/failure.h"
#include "collector/launcher/installation.h"
#include "collector/launcher/machine.h"
#include "collector/launcher/metric_names.h"
#include "collector/launcher/trace_output.h"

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
void check_metrics(const inject::Settings& settings) {
  if (settings.metrics.empty()) return;
  const std::string problem = in_own_process(
      [&] { return find_missing_metric(start_first_gpu(settings.cupti), settings.metrics); });
  if (!problem.empty()) throw Failure(problem);
}

format::RunInfo describe_run(const Options& options, const std::optional<Job>& job) {
  std::error_code removed;
  return {.tool_version = GPROF_VERSION,
          .command = options.command,
          .folder = std::filesystem::current_path(removed),
          .host = format::host_name(),
          .mode = options.mode,
          .rank = job ? job->rank : format::kNoRank,
          .ranks = job ? job->ranks : 0,
          .start = inject::now(),
          .program_stamp = stamp_of_program(options.command),
          .choices = options.choices};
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

Ending run_program(const std::vector<std::string>& command, const std::string& library,
                   inject::Settings settings, Supervisor& supervisor,
                   std::vector<format::Disassembly>& code) {
  std::optional<Disassembler> disassembler;
  if (const auto nvdisasm = Disassembler::find_nvdisasm();
      settings.measure && settings.embed_source && !nvdisasm.empty()) {
    disassembler.emplace(nvdisasm, format::parts_folder(settings.trace));
    settings.code_folder = disassembler->folder().filename();
  }
  const Ending ending =
      supervisor.run({command,
                      {{kCudaInjection, library},
                       {kNvtxInjection, library},
                       {inject::kSettingsVariable, inject::encode_settings(settings)}}},
                     [&] {
                       if (disassembler) disassembler->poll();
                     });
  if (disassembler) code = disassembler->finish();
  return ending;
}

void follow_old_config(const OldLog& log, const std::string& mode, inject::Settings& settings) {
  settings.wait_for_profiler_start |= log.wait_for_profiler_start;
  if (mode != "auto") return;
  for (const inject::MetricRequest& metric : resolve_metrics(log.metrics)) {
    if (std::ranges::count(settings.metrics, metric.name, &inject::MetricRequest::name) == 0) {
      settings.metrics.push_back(metric);
    }
  }
}

// One run of the program.
struct Run {
  Options options;
  std::string library;
};

Run addresses_run(Options options) {
  options.mode = "addresses";
  inject::Settings& settings = options.settings;
  settings.measure = true;
  settings.sample_stalls = false;
  settings.metrics.clear();
  const std::string library = addresses_library();
  settings.sanitizer = find_sanitizer(options.sanitizer);
  return {options, library};
}

struct Recording {
  Ending ending;
  std::string trace;
  bool packed = false;  // else another rank will pack it, or it was left unfinished
  bool saw_cuda = false;
};

TraceOutput open_output(const Options& options, inject::Settings& settings) {
  const std::optional<Job> job = find_job();
  const format::RunInfo info = describe_run(options, job);
  if (options.join.empty()) return {options.output, options.force, info, job};
  check_joinable(options.join, info, options.force);
  settings.traced_durations = longest_durations(options.join);
  return {options.join, info};
}

Recording record(const Run& run, Supervisor& supervisor) {
  inject::Settings settings = run.options.settings;
  TraceOutput output = open_output(run.options, settings);
  settings.trace = output.path();
  settings.run = output.run();
  if (run.options.delay_ns > 0) settings.not_before = inject::now() + run.options.delay_ns;

  Recording recording{.trace = output.name()};
  Ending& ending = recording.ending;
  std::vector<format::Disassembly> code;
  try {
    ending = run_program(run.options.command, run.library, settings, supervisor, code);
  } catch (const Failure&) {
    output.discard();
    throw;
  }
  try {
    for (const format::Disassembly& function : code) output.add(function);
    recording.saw_cuda = output.saw_cuda();
    if (!recording.saw_cuda) explain_empty_trace(output);
    recording.packed = output.finish({ending.time, ending.exit_code, ending.signal});
    if (recording.packed && !format::list_parts(output.path()).empty()) {
      tell_user("some processes are still recording, so keep " + output.name() + ".parts beside " +
                output.name());
    }
  } catch (const std::exception& error) {
    tell_user(std::string("the trace was left unfinished: ") + error.what());
  }
  return recording;
}

// The first run's ending stands, unless the second fails.
void add_addresses(Run second, Recording& first, Supervisor& supervisor) {
  const Ending& ending = first.ending;
  if (ending.signal != 0 || ending.exit_code != 0 || supervisor.was_asked_to_stop() ||
      !first.packed || !first.saw_cuda) {
    return tell_user("the first run failed, was stopped or used no GPU, so there is no second");
  }
  if (!second.options.quiet) tell_user("running the program again, for its addresses");
  second.options.join = first.trace;
  second.options.force = true;  // the program may have changed its own files
  try {
    first.ending = record(second, supervisor).ending;
  } catch (const std::exception& error) {
    tell_user(std::string("there are no addresses: ") + error.what());
  }
}

void show_summary(const std::string& trace, Supervisor& supervisor) {
  try {
    supervisor.run({.arguments = {analyzer_program(), "report", "--summary", "--", trace},
                    .output_to_stderr = true});
  } catch (const Failure& failure) {
    tell_user("the trace is in " + trace + ", but there is no summary: " + failure.what());
  }
}

}  // namespace

int profile(Options options) {
  options.settings.metrics = resolve_metrics(options.metrics);
  const bool takes_times = options.mode != "addresses";
  const std::optional<OldLog> old_log = takes_times ? old_log_from_environment() : std::nullopt;
  if (old_log) follow_old_config(*old_log, options.mode, options.settings);
  const std::vector<OldOutput> old_outputs =
      plan_old_outputs(old_log, options.nvprof, !options.metrics.empty());
  const Run first = takes_times ? Run{options, collector_library()} : addresses_run(options);
  const auto second = options.with_addresses ? std::optional(addresses_run(options)) : std::nullopt;
  if (second && find_job()) {
    throw Failure("a rank can't run twice in one job: start the job again with --join TRACE");
  }
  refuse_other_tools();
  find_executable(options.command.front());
  check_metrics(options.settings);

  Recording recording;
  {
    Supervisor supervisor;
    recording = record(first, supervisor);
    if (second) add_addresses(*second, recording, supervisor);
    if (recording.packed) {
      write_old_outputs(old_outputs, recording.trace, recording.saw_cuda, supervisor);
      if (!options.quiet) show_summary(recording.trace, supervisor);
    }
  }
  return end_like(recording.ending);
}

}  // namespace gprof::launcher
