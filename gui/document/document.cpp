#include "gui/document/document.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "analyzer/present/wording.h"
#include "analyzer/queries/rank_wording.h"
#include "gui/widgets/plain_text.h"

namespace gprof::gui {
namespace {

// The part of `progress` from one share to another.
analyzer::Progress stretch_of(const analyzer::Progress& progress, double from, double to) {
  return [=](double done) { return !progress || progress(from + done * (to - from)); };
}

std::vector<Index> all_processes(const analyzer::Trace& trace) {
  std::vector<Index> processes(trace.processes.size());
  std::iota(processes.begin(), processes.end(), 0);
  return processes;
}

// All of them if that takes no time to speak of, or if there is no heat map to unfold them from.
std::vector<Index> unfolded_at_first(const OpenedJob& job) {
  constexpr std::uint64_t kMostEventsAtFirst = 2'000'000;
  if (!job.can_fold()) return all_processes(job.trace);
  std::vector<Index> processes;
  for (const analyzer::RankRow& row : job.ranks.rows) processes.push_back(row.process);
  if (processes.size() > OpenedJob::kMostRanks || job.events_of(processes) > kMostEventsAtFirst) {
    processes.clear();
  }
  return processes;
}

}  // namespace

Document::Document(std::shared_ptr<const OpenedJob> opened, std::vector<Index> processes,
                   std::unique_ptr<const analyzer::Trace> events)
    : job(std::move(opened)),
      unfolded(std::move(processes)),
      own_trace(std::move(events)),
      path(job->path),
      trace(own_trace ? *own_trace : job->trace),
      analysis(job->analysis),
      stretches(analyzer::find_stretches(trace, analysis)),
      tables{trace, analysis, stretches.all},
      tracks(analyzer::build_timeline(trace, stretches)),
      launches(analyzer::index_launches(trace, analysis)),
      without_pauses(analyzer::fold_pauses(trace)),
      headline(analyzer::headline(trace, analysis)),
      kernel_ranks(trace.kernels.size(), analyzer::kNone) {
  for (const analyzer::Gpu& gpu : trace.gpus) memory.emplace_back(gpu.memory);
  for (Index rank = 0; rank < analysis.kernels.size(); ++rank) {
    kernel_ranks[analysis.kernels[rank].kernel] = rank;
  }
}

bool Document::has_events_of(Index process) const {
  return std::ranges::binary_search(unfolded, process);
}

QString Document::scope() const {
  if (!is_partial()) return {};
  return shown(analyzer::name_ranks(trace, job->ranks, unfolded) +
               (unfolded.empty() ? " unfolded" : " only"));
}

std::shared_ptr<const analyzer::Trace> Document::whole_trace(
    const analyzer::Progress& progress) const {
  if (unfolded.size() == trace.processes.size()) return {shared_from_this(), &trace};
  job->check_file();
  return std::make_shared<const analyzer::Trace>(
      analyzer::with_events(*job, all_processes(trace), progress));
}

std::optional<Index> Document::kernel_of(EventRef event) const {
  if (event.kind != TrackKind::kStream) return std::nullopt;
  const analyzer::GpuOp& op = trace.ops[event.row];
  if (op.kind != analyzer::OpKind::kKernel) return std::nullopt;
  return trace.kernel_index_of(op);
}

QString Document::tooltip_of(EventRef event) const {
  constexpr std::size_t kMostFrames = 4;
  const auto about = analyzer::describe_event(tables, event, kMostFrames);
  return tooltip_html(about.name, about.details);
}

std::optional<Index> Document::worst_finding_of(Index kernel) const {
  const auto found = std::ranges::find(analysis.findings, kernel, &analyzer::Finding::kernel);
  if (found == analysis.findings.end()) return std::nullopt;
  return static_cast<Index>(found - analysis.findings.begin());
}

std::unique_ptr<const Document> load_document(const std::filesystem::path& path,
                                              const analyzer::Progress& progress) {
  constexpr double kAnalyzed = 0.85;  // a rough share of the time
  FileStamps stamps = stamps_of(path);
  const auto job = std::make_shared<const OpenedJob>(
      path, std::move(stamps), analyzer::analyze_job(path, stretch_of(progress, 0, kAnalyzed)));
  return unfold_ranks(job, unfolded_at_first(*job), stretch_of(progress, kAnalyzed, 1));
}

std::unique_ptr<const Document> unfold_ranks(const std::shared_ptr<const OpenedJob>& job,
                                             const std::vector<Index>& processes,
                                             const analyzer::Progress& progress) {
  constexpr double kRead = 0.8;
  std::unique_ptr<const analyzer::Trace> events;
  if (processes != job->loaded) {
    events = std::make_unique<const analyzer::Trace>(
        analyzer::with_events(*job, processes, stretch_of(progress, 0, kRead)));
  }
  if (progress && !progress(kRead)) throw analyzer::Cancelled();
  return std::make_unique<const Document>(job, processes, std::move(events));
}

}  // namespace gprof::gui
