#include "collector/launcher/profile.h"

#include <algorithm>

#include "collector/format/trace_header.h"
#include "collector/inject/host.h"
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
          .start = inject::now()};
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

void wrap_up(const Options& options, const std::vector<OldOutput>& old_outputs, TraceOutput& output,
             const Ending& ending, Supervisor& supervisor) {
  const format::RunEnd end{ending.time, ending.exit_code, ending.signal};
  const bool saw_cuda = output.saw_cuda();
  if (!saw_cuda) explain_empty_trace(output);
  if (!output.finish(end)) return;
  if (!format::list_parts(output.path()).empty()) {
    tell_user("some processes are still recording, so keep " + output.name() + ".parts beside " +
              output.name());
  }
  write_old_outputs(old_outputs, output.name(), saw_cuda, supervisor);
  if (options.quiet) return;
  try {
    supervisor.run({.arguments = {analyzer_program(), "report", "--summary", "--", output.name()},
                    .output_to_stderr = true});
  } catch (const Failure& failure) {
    tell_user("the trace is in " + output.name() + ", but there is no summary: " + failure.what());
  }
}

}  // namespace

int profile(const Options& options) {
  inject::Settings settings = options.settings;
  settings.metrics = resolve_metrics(options.metrics);
  const std::optional<OldLog> old_log = old_log_from_environment();
  if (old_log) follow_old_config(*old_log, options.mode, settings);
  const std::vector<OldOutput> old_outputs =
      plan_old_outputs(old_log, options.nvprof, !options.metrics.empty());
  const std::string library = collector_library();
  refuse_other_tools();
  check_executable(options.command.front());
  check_metrics(settings);

  Ending ending;
  {
    Supervisor supervisor;
    const std::optional<Job> job = find_job();
    TraceOutput output(options.output, options.force, describe_run(options, job), job);
    settings.trace = output.path();
    settings.run = output.run();
    if (options.delay_ns > 0) settings.not_before = inject::now() + options.delay_ns;
    std::vector<format::Disassembly> code;
    try {
      ending = run_program(options.command, library, settings, supervisor, code);
    } catch (const Failure&) {
      output.discard();
      throw;
    }
    try {
      for (const format::Disassembly& function : code) output.add(function);
      wrap_up(options, old_outputs, output, ending, supervisor);
    } catch (const std::exception& error) {
      tell_user(std::string("the trace was left unfinished: ") + error.what());
    }
  }
  return end_like(ending);
}

}  // namespace gprof::launcher
