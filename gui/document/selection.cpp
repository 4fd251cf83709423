#include "gui/document/selection.h"

#include <algorithm>
#include <utility>

#include "analyzer/queries/host_code.h"

namespace gprof::gui {

Selection::Selection(const Document& document, QWidget* owner)
    : document_(document), counting_(document, owner) {
  connect(this, &Selection::span_wanted, this, [this] { zoomed_ = false; });
}

const analyzer::ShapeStats* Selection::shape_or_top() const {
  if (shape_ != nullptr) return shape_;
  const std::optional<Index> top = top_kernel();
  return top ? &document_.stats_of(*top).main_shape() : nullptr;
}

bool Selection::lists(const analyzer::Finding& finding) const {
  return !totals_ || finding.kernel == analyzer::kNone ||
         totals_->kernels[finding.kernel].timing.launches > 0;
}

void Selection::select_first() {
  const std::vector<analyzer::Finding>& findings = document_.analysis.findings;
  const auto first = std::ranges::find_if(
      findings, [this](const analyzer::Finding& finding) { return lists(finding); });
  if (first != findings.end()) {
    set_finding(static_cast<Index>(first - findings.begin()));
    announce(Zoom::kStay);
  } else if (const std::optional<Index> top = top_kernel()) {
    select_kernel(*top, Zoom::kStay);
  } else {
    clear();
    emptied_by_range_ = range_.has_value();
  }
}

void Selection::select_finding(Index finding, Zoom zoom) {
  set_finding(finding);
  announce(zoom);
  const analyzer::Finding& chosen = document_.analysis.findings[finding];
  if (chosen.example.stream != analyzer::kNone) {
    ask_for_rank(analyzer::process_of(document_.trace, chosen.example));
  } else if (chosen.process != analyzer::kNone) {
    ask_for_rank(chosen.process);
    if (!event_ && !awaits_rank_) emit rank_wanted(chosen.process);
  } else if (shape_ != nullptr) {
    ask_for_rank_with(*shape_);
  }
  emit finding_chosen();
}

void Selection::select_kernel(Index kernel, Zoom zoom) {
  set_kernel(kernel);
  set_launch(
      typical_launch(document_.trace, document_.launches, document_.stats_of(kernel), range_));
  set_shape(analyzer::kNone);
  announce(zoom);
  // With every rank folded, the user is reading totals and has not asked for events.
  if (zoom == Zoom::kToEvent && !event_ && !document_.unfolded.empty()) ask_for_rank_with(*shape_);
}

void Selection::select_shape(const analyzer::ShapeStats& shape) {
  set_kernel(document_.trace.shapes[shape.shape].kernel);
  set_launch(typical_launch(document_.trace, document_.launches, shape, range_));
  shape_ = &shape;
  announce(Zoom::kToEvent);
  ask_for_rank_with(shape);
}

void Selection::select_event(EventRef event, Zoom zoom) {
  set_kernel(document_.kernel_of(event));
  event_ = event;
  line_ = analyzer::host_line_of(document_.tables, event);
  if (line_ && !kernel_) finding_.reset();
  set_shape(analyzer::kNone);
  announce(zoom);
}

void Selection::select_line(const analyzer::HostPlace& line, std::optional<EventRef> example) {
  finding_.reset();
  kernel_.reset();
  shape_ = nullptr;
  event_ = example;
  line_ = line;
  announce(Zoom::kToEvent);
}

void Selection::select_range(std::optional<Span> range) {
  if (std::exchange(range_, range) == range) return;
  counting_.cancel();
  totals_.reset();
  emit range_changed();
  if (!range) {
    emit range_totals_changed();
    return keep_within_range();
  }
  const auto [first, last] = analyzer::ops_around(document_.trace, document_.launches, range);
  counting_.start(
      last - first,
      [&document = document_, range](const Cancellation&) {
        return analyzer::window_totals(document.trace, document.analysis, document.launches, range);
      },
      [this](analyzer::WindowTotals totals) {
        totals_ = std::move(totals);
        emit range_totals_changed();
        keep_within_range();
      });
}

void Selection::clear() {
  finding_.reset();
  kernel_.reset();
  shape_ = nullptr;
  event_.reset();
  line_.reset();
  emptied_by_range_ = false;
  awaits_rank_ = false;
  emit changed();
}

void Selection::take_over(const Selection& old) {
  const Document& before = old.document_;
  finding_ = old.finding_;
  kernel_ = old.kernel_;
  shape_ = old.shape_;
  emptied_by_range_ = old.emptied_by_range_;
  if (old.event_ && !old.awaits_rank_) {
    if (const auto place = analyzer::place_of(before.tables, before.tracks, *old.event_)) {
      event_ = analyzer::same_event(before.tracks, *place, document_.tracks);
    }
  }
  // A range of no rank would empty every table.
  const std::optional<Span> range = document_.unfolded.empty() ? std::nullopt : old.range_;
  if (!event_ && finding_) {
    const analyzer::Finding& finding = document_.analysis.findings[*finding_];
    if (shape_ == nullptr || finding.shape == analyzer::kNone || finding.shape == shape_->shape) {
      set_example(finding, range);
    }
  }
  if (!event_ && shape_ != nullptr) {
    set_launch(typical_launch(document_.trace, document_.launches, *shape_, range));
  }
  if (old.line_) line_ = old.line_;
  select_range(range);
  zoomed_ = old.awaits_rank_ && event_;
}

std::optional<Index> Selection::top_kernel() const {
  if (totals_) return totals_->top_kernel();
  const std::vector<analyzer::KernelStats>& kernels = document_.analysis.kernels;
  return kernels.empty() ? std::nullopt : std::optional(kernels.front().kernel);
}

void Selection::set_finding(Index finding) {
  const analyzer::Finding& chosen = document_.analysis.findings[finding];
  finding_ = finding;
  kernel_ = chosen.kernel == analyzer::kNone ? std::nullopt : std::optional(chosen.kernel);
  set_example(chosen, range_);
  // The example of a finding about the run need not come from the line that is to blame.
  if (chosen.host || !kernel_) line_ = chosen.host;
  set_shape(chosen.shape);
}

void Selection::set_kernel(std::optional<Index> kernel) {
  if (kernel != kernel_) finding_ = kernel ? document_.worst_finding_of(*kernel) : std::nullopt;
  kernel_ = kernel;
}

void Selection::set_launch(std::optional<Index> launch) {
  event_.reset();
  if (launch) event_ = EventRef{TrackKind::kStream, *launch};
  line_ = event_ ? analyzer::host_line_of(document_.tables, *event_) : std::nullopt;
}

void Selection::set_example(const analyzer::Finding& finding, std::optional<Span> range) {
  set_launch(typical_launch(document_.trace, document_.launches, finding, range));
  if (!event_ || kernel_ || !finding.host) return;
  const auto gap = gap_before(document_.tables, document_.tracks, event_->row, *finding.host);
  if (gap) event_ = gap;
}

void Selection::set_shape(Index shape) {
  shape_ = nullptr;
  if (!kernel_) return;
  if (shape == analyzer::kNone && event_ && document_.kernel_of(*event_)) {
    shape = document_.trace.shape_of(document_.trace.ops[event_->row]);
  }
  const std::vector<analyzer::ShapeStats>& shapes = document_.stats_of(*kernel_).shapes;
  const auto found = std::ranges::find(shapes, shape, &analyzer::ShapeStats::shape);
  shape_ = found == shapes.end() ? &shapes.front() : &*found;
}

void Selection::ask_for_rank(Index process) {
  if (!document_.is_partial() || document_.has_events_of(process)) return;
  awaits_rank_ = true;
  emit rank_wanted(process);
}

void Selection::ask_for_rank_with(const analyzer::ShapeStats& shape) {
  const auto rank_of = [this](Index config) { return document_.trace.configs[config].process; };
  const auto is_unfolded = [&](Index config) { return document_.has_events_of(rank_of(config)); };
  if (shape.configs.empty() || std::ranges::any_of(shape.configs, is_unfolded)) return;
  ask_for_rank(rank_of(shape.configs.front()));
}

void Selection::keep_within_range() {
  if (emptied_by_range_) return select_first();
  if (!kernel_ || !totals_) return;
  if (totals_->kernels[*kernel_].timing.launches == 0) return select_first();
  const auto is_outside = [this] {
    return event_ && !analyzer::is_during(span_of(document_.tables, *event_), range_);
  };
  if (!is_outside()) return;
  // The same shape, if it ran then.
  set_launch(typical_launch(document_.trace, document_.launches, *shape_, range_));
  is_outside() ? select_kernel(*kernel_, Zoom::kStay) : announce(Zoom::kStay);
}

void Selection::announce(Zoom zoom) {
  emptied_by_range_ = false;
  awaits_rank_ = false;
  zoomed_ = zoom == Zoom::kToEvent;
  emit changed();
  if (zoom == Zoom::kToEvent && event_) emit zoom_wanted();
}

}  // namespace gprof::gui
