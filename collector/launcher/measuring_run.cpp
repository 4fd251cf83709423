#include "collector/launcher/measuring_run.h"

#include <functional>

#include "collector/format/error.h"
#include "collector/inject/launchers.h"
#include "collector/launcher/requests.h"

namespace gprof::launcher {

using namespace std::chrono_literals;

MeasuringRun::MeasuringRun(const Options& options, inject::Settings& settings, TraceOutput& traced,
                           TraceOutput& output, const std::optional<Job>& job,
                           Supervisor& supervisor)
    : wanted_(options.measuring.wanted()),
      budget_(settings.budget_ns),
      is_job_(job),
      keeping_{settings.kept_kernels, std::filesystem::path(output.name()).parent_path(),
               job ? std::optional(job->rank) : std::nullopt, options.force},
      read_processes_(std::bind_front(&TraceOutput::read_processes, &traced)),
      output_(output),
      supervisor_(supervisor) {
  const bool measures = may_measure(options);
  if (!measures && keeping_.pattern.empty()) return;
  ResultTarget target{output.path(), output.run(), output.subfolder()};
  if (!options.join.empty()) target.joined_rank = inject::job_rank();
  try {
    settings.store = store_.emplace().address();
    settings.store_sharers = job ? job->ranks_on_host : 1;
    replay_part_ = output.begin_replay_part();
    if (!measures) {
      settings.budget_ns = 0;
      return;
    }
    measurer_.emplace(settings, options.measuring, target, read_processes_);
    explain({"run-ended", "gprof-collect was ended before it could measure"});
  } catch (const format::TraceError& error) {
    settings.store = {};
    measurer_.reset();
    store_.reset();
    explain({"not-captured", error.what()});
    failed_to_keep_ = !keeping_.pattern.empty();
    if (failed_to_keep_) inject::tell_user(std::string("no launch can be kept: ") + error.what());
  }
}

bool MeasuringRun::may_measure(const Options& options) {
  if (!options.allow_replay) {
    explain({"no-replay", "--no-replay was given, and all measuring is done on replays"});
  } else if (budget_ == 0s) {
    explain(out_of_budget());
  }
  return !wanted_.empty() && options.allow_replay && budget_ > 0s;
}

void MeasuringRun::serve_request() {
  if (!measurer_) {
    if (!store_ || !is_asked_to_measure(replay_part_)) return;
    inject::tell_user("--measure-now was asked of a run that only keeps launches");
    return answer_request(replay_part_);
  }
  // Who asks can't tell the parts with earlier results from ours, and waits for all.
  for (const std::filesystem::path& part : measurer_->result_parts()) answer_request(part);
  try {
    measurer_->keep_within_memory();
  } catch (const format::TraceError&) {
    // The captures stay.
  }
  if (!is_asked_to_measure(replay_part_)) return;
  const int stops = supervisor_.stops();
  try {
    output_.add(format::Notice{"measured-beside",
                               "Some kernels were measured beside the running program. That slowed "
                               "its launches, and its work may be in their DRAM and L2 figures."});
    measure({.time = budget_, .beside_program = true, .may_go_on = [&] {
               return supervisor_.attend() && supervisor_.stops() == stops;
             }});
  } catch (const std::exception& error) {
    inject::tell_user(std::string("measuring failed: ") + error.what());
  }
  answer_request(replay_part_);
}

void MeasuringRun::after_program(const Ending& ending) {
  if (store_ && !keeping_.pattern.empty())
    failed_to_keep_ = !keep_launches(keeping_, store_->address(), read_processes_);
  if (!measurer_) return;
  const inject::Nanoseconds time = budget_ - measurer_->capture_time();
  // The other ranks of one that has failed may run until its launcher ends.
  const bool others_will_end = is_job_ && ending.signal == 0 && ending.exit_code == 0;
  measure({.time = time,
           .patience = others_will_end ? time / 2 : std::min<inject::Nanoseconds>(time / 2, 1s),
           .may_go_on = [&] { return !supervisor_.was_asked_to_stop(); }});
  output_.keep_open(measurer_->finish());
  answer_request(replay_part_);
  measurer_.reset();
  store_.reset();
}

void MeasuringRun::explain(const Reason& reason) {
  for (const char* what : wanted_) {
    output_.add(format::Skip{{}, what, reason.code, reason.text});
  }
}

void MeasuringRun::measure(const Occasion& occasion) {
  for (const format::Payload& payload : measurer_->measure(occasion)) output_.add(payload);
}

}  // namespace gprof::launcher
