// An opened trace with the events of its unfolded ranks, and all that the analyzer says about it.
// It never changes: unfolding a rank makes another.
#pragma once

#include <QString>
#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "analyzer/analysis.h"
#include "analyzer/queries/folded_time.h"
#include "analyzer/queries/memory_curve.h"
#include "analyzer/queries/navigation.h"
#include "analyzer/queries/timeline.h"
#include "gui/document/opened_job.h"

namespace gprof::gui {

using analyzer::EventRef;
using analyzer::Index;
using analyzer::Severity;
using analyzer::Span;
using analyzer::Time;
using analyzer::TrackKind;

inline constexpr const char* kOnlyTotals = "Not measured: this file holds only totals.";

struct Document : std::enable_shared_from_this<Document> {
  // `events` is null where the job's own trace has those of `processes`.
  Document(std::shared_ptr<const OpenedJob> opened, std::vector<Index> processes,
           std::unique_ptr<const analyzer::Trace> events);

  std::shared_ptr<const OpenedJob> job;
  std::vector<Index> unfolded;  // in Trace::processes, in order
  std::unique_ptr<const analyzer::Trace> own_trace;
  const std::filesystem::path& path;
  const analyzer::Trace& trace;
  const analyzer::Analysis& analysis;  // of the whole job
  analyzer::Stretches stretches;
  analyzer::EventTables tables;
  std::vector<analyzer::Track> tracks;
  analyzer::LaunchIndex launches;
  analyzer::FoldedTime without_pauses;
  std::vector<analyzer::MemoryCurve> memory;  // one for each of Trace::gpus
  std::string headline;
  std::vector<Index> kernel_ranks;  // for each of Trace::kernels, its place in Analysis::kernels

  [[nodiscard]] bool has_ranks() const { return !job->ranks.rows.empty(); }
  [[nodiscard]] bool has_events_of(Index process) const;
  [[nodiscard]] bool is_partial() const {
    return job->can_fold() && unfolded.size() < job->ranks.rows.size();
  }
  // For all that is made of events: "rank 3 only". Empty unless it is partial.
  [[nodiscard]] QString scope() const;
  // With every rank's events, which it may have to read. Throws as analyze_job() does.
  [[nodiscard]] std::shared_ptr<const analyzer::Trace> whole_trace(
      const analyzer::Progress& progress) const;

  // Here and in all views, `kernel` is a position in Trace::kernels, of one that was launched.
  [[nodiscard]] const analyzer::KernelStats& stats_of(Index kernel) const {
    return analysis.kernels[kernel_ranks[kernel]];
  }
  [[nodiscard]] const analyzer::KernelStats& kernel_with(const analyzer::ShapeStats& shape) const {
    return stats_of(trace.shapes[shape.shape].kernel);
  }
  [[nodiscard]] std::size_t events() const {
    return trace.ops.size() + trace.calls.size() + trace.ranges.size();
  }
  [[nodiscard]] bool has_text(const analyzer::Location& location) const {
    return location.source != analyzer::kNone && !trace.sources[location.source].text.empty();
  }
  // Nothing unless the event is a launch.
  [[nodiscard]] std::optional<Index> kernel_of(EventRef event) const;
  [[nodiscard]] QString tooltip_of(EventRef event) const;
  // A position in Analysis::findings.
  [[nodiscard]] std::optional<Index> worst_finding_of(Index kernel) const;
};

// These do all the work that grows with the trace. They throw as analyze_job() does.

// A large job's ranks are all folded.
std::unique_ptr<const Document> load_document(const std::filesystem::path& path,
                                              const analyzer::Progress& progress = {});
std::unique_ptr<const Document> unfold_ranks(const std::shared_ptr<const OpenedJob>& job,
                                             const std::vector<Index>& processes,
                                             const analyzer::Progress& progress = {});

}  // namespace gprof::gui
