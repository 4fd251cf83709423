#include "gui/flame/run_flames.h"

#include <QComboBox>

#include "analyzer/present/step_wording.h"
#include "analyzer/queries/host_code.h"
#include "gui/flame/flame_canvas.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/when_shown.h"

namespace gprof::gui {
namespace {

std::shared_ptr<const analyzer::StackTimes> stack_times(const Document& document,
                                                        std::optional<Span> range, bool steady) {
  using analyzer::StackScope;
  const analyzer::Trace& trace = document.trace;
  const analyzer::Steps& steps = document.analysis.steps;
  auto times = std::make_shared<analyzer::StackTimes>();
  times->add(trace, document.analysis.shape_medians,
             steady ? StackScope::steady(trace, steps)
                    : StackScope::during(trace, range ? range : trace.chosen));
  for (const analyzer::Loop& loop : steps.loops) {
    if (steady && document.has_events_of(loop.process)) times->steps += loop.count;
  }
  return times;
}

}  // namespace

RunFlames::RunFlames(const Document& document, Selection& selection)
    : RunFlames(document, selection, new QComboBox) {}

RunFlames::RunFlames(const Document& document, Selection& selection, QComboBox* part)
    : FlamePane(part,
                [&document](const analyzer::HostPlace& place) {
                  return shown(analyzer::host_text(document.trace, place));
                }),
      document_(document),
      selection_(selection),
      part_(part),
      counting_(document, this) {
  part_->setAccessibleName("Part of the run");
  part_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  (new WhenShown(this, [this] { offer_parts(); }))->after(selection, &Selection::range_changed);
  connect(part_, &QComboBox::activated, this, &RunFlames::count);
  for (const FlameCanvas* canvas : canvases()) {
    connect(canvas, &FlameCanvas::chosen, this,
            [this, canvas](Index box) { choose(*canvas, box); });
    connect(canvas, &FlameCanvas::timeline_wanted, this, [this] {
      emit selection_.view_wanted(View::kTimeline);
      if (example_.valid()) emit selection_.span_wanted(example_);
    });
  }
}

void RunFlames::offer_parts() {
  part_->clear();
  if (!selection_.range() && !document_.analysis.steps.loops.empty()) {
    part_->addItem("A mean steady step", true);
  }
  part_->addItem(selection_.range() ? "The selected range" : "The whole run", false);
  if (!analyzer::leads_with_steps(document_.analysis)) part_->setCurrentIndex(part_->count() - 1);
  part_->setEnabled(part_->count() > 1);
  count();
}

void RunFlames::count() {
  const bool steady = part_->currentData().toBool();
  const std::string why = analyzer::why_no_stacks(document_.trace);
  QStringList remarks;
  if (document_.is_partial()) remarks += document_.scope();
  if (!why.empty()) remarks += shown(why);
  if (document_.analysis.times.used_gpus > 1 && document_.unfolded.size() > 1) {
    remarks += steady ? "the mean of the GPUs" : "the sum of the GPUs";
  }
  set_remark(remarks.isEmpty() ? "double-click to zoom" : remarks.join("; "));
  show_times(nullptr, "Counting...");
  counting_.start(
      document_.events(),
      [&document = document_, range = selection_.range(), steady](const Cancellation&) {
        return stack_times(document, range, steady);
      },
      [this](std::shared_ptr<const analyzer::StackTimes> times) {
        QString absence = "This part of the run has none.";
        if (!document_.analysis.times.has_idle_times) {
          absence = "Not measured: the file does not have these times.";
        }
        if (document_.is_partial() && document_.unfolded.empty()) {
          absence = "Unfold a rank in the overview to see its stacks.";
        }
        show_times(std::move(times), absence);
      });
}

void RunFlames::choose(const FlameCanvas& canvas, Index box) {
  const analyzer::Flame& flame = canvas.flame();
  const analyzer::StackTime& time = flame.boxes[box].total;
  example_ = time.longest;
  std::optional<EventRef> event;
  if (time.op != analyzer::kNone) {
    event = EventRef{TrackKind::kStream, time.op};
  } else if (time.longest.valid()) {
    event = analyzer::idle_stretch_at(document_.tracks, time.longest);
  }
  const Index own = analyzer::users_box(flame, box);
  const bool is_kernel = flame.labels[flame.boxes[box].label].role == analyzer::StackRole::kKernel;
  if (own != analyzer::kNone && !is_kernel) {
    selection_.select_line(flame.labels[flame.boxes[own].label].place, event);
  } else if (event) {
    selection_.select_event(*event, Selection::Zoom::kToEvent);
  }
}

}  // namespace gprof::gui
