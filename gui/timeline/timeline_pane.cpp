#include "gui/timeline/timeline_pane.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QGridLayout>
#include <QScrollBar>
#include <QToolButton>
#include <algorithm>

#include "analyzer/text/units.h"
#include "gui/timeline/minimap.h"
#include "gui/timeline/search_box.h"
#include "gui/timeline/timeline_canvas.h"
#include "gui/widgets/labels.h"
#include "gui/widgets/plain_text.h"

namespace gprof::gui {

TimelinePane::TimelinePane(const Document& document, Selection& selection)
    : Pane("Timeline"),
      canvas_(new TimelineCanvas(document, selection)),
      search_(new SearchBox(document, selection, *canvas_)) {
  setFocusProxy(canvas_);
  add_launch_stepper(document, selection);
  header_->addWidget(search_);
  add_view_controls(document);
  add_canvas();
}

void TimelinePane::focus_search() {
  search_->setFocus();
}

void TimelinePane::save_picture(PictureFormat format) {
  gui::save_picture(this, "Timeline", format, std::bind_front(&TimelineCanvas::picture, canvas_));
}

QToolButton* TimelinePane::add_button(const QString& text, const QString& tooltip) {
  auto* button = new QToolButton;
  button->setText(text);
  button->setToolTip(tooltip);
  button->setAccessibleName(tooltip);
  button->setAutoRaise(true);
  button->setFocusPolicy(Qt::NoFocus);
  header_->addWidget(button);
  connect(button, &QToolButton::clicked, canvas_, qOverload<>(&QWidget::setFocus));
  return button;
}

void TimelinePane::add_launch_stepper(const Document& document, const Selection& selection) {
  QToolButton* previous = add_button("Previous", "Previous launch of this kernel (P)");
  QToolButton* next = add_button("Next", "Next launch of this kernel (N)");
  previous->setArrowType(Qt::LeftArrow);
  next->setArrowType(Qt::RightArrow);
  auto* label = new LineLabel(LineLabel::Tone::kMuted);
  label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  header_->addWidget(label, 1);
  connect(previous, &QToolButton::clicked, this, [this] { canvas_->step_through_launches(-1); });
  connect(next, &QToolButton::clicked, this, [this] { canvas_->step_through_launches(1); });

  const auto refresh = [&document, &selection, previous, next, label] {
    const std::optional<EventRef> event = selection.event_ref();
    std::string text = event ? analyzer::event_name(document.tables, *event) : "";
    std::size_t number = 0;
    std::size_t count = 0;
    if (event && selection.kernel() && !document.trace.has_only_totals()) {
      const analyzer::Launches& launches = document.launches.by_kernel[*selection.kernel()];
      number = std::ranges::upper_bound(launches, event->row) - launches.begin();
      count = launches.size();
      if (number > 0)
        text +=
            ", launch " + analyzer::format_count(number) + " of " + analyzer::format_count(count);
    }
    const bool is_partial_count = number > 0 && document.is_partial();
    label->setText(shown(text) + (is_partial_count ? " (" + document.scope() + ")" : ""));
    previous->setEnabled(number > 1);
    next->setEnabled(number < count);
  };
  connect(&selection, &Selection::changed, this, refresh);
  refresh();
}

void TimelinePane::add_view_controls(const Document& document) {
  if (const Time paused = document.without_pauses.folds().total(); paused > 0) {
    auto* fold = new QCheckBox("Fold pauses");
    fold->setToolTip(
        document.trace.is_watched()
            ? "Take the time between windows out of the time axis."
            : "Take the profiler's own pauses out of the time axis. A dotted line marks each.");
    fold->setChecked(canvas_->folds_pauses());
    header_->addWidget(fold);
    connect(fold, &QCheckBox::clicked, canvas_, &TimelineCanvas::set_folds_pauses);
    connect(canvas_, &TimelineCanvas::view_changed, fold,
            [this, fold] { fold->setChecked(canvas_->folds_pauses()); });
  }
  connect(add_button("GPU work", "Show all GPU work (Home)"), &QToolButton::clicked, canvas_,
          &TimelineCanvas::show_gpu_work);
  connect(add_button("Whole run", "Show the whole run (0)"), &QToolButton::clicked, canvas_,
          &TimelineCanvas::show_whole_run);
  connect(add_button("−", "Zoom out (-)"), &QToolButton::clicked, this,
          [this] { canvas_->zoom(0.5); });
  connect(add_button("+", "Zoom in (+)"), &QToolButton::clicked, this,
          [this] { canvas_->zoom(2); });
  QToolButton* save = add_button("…", "Save or copy the timeline");
  connect(save, &QToolButton::clicked, this, [this, save] {
    offer_picture(this, save->mapToGlobal(save->rect().bottomLeft()), "Timeline",
                  std::bind_front(&TimelineCanvas::picture, canvas_));
  });
}

void TimelinePane::add_canvas() {
  auto* frame = new QFrame;
  frame->setFrameShape(QFrame::StyledPanel);
  auto* bar = new QScrollBar(Qt::Vertical);
  auto* grid = new QGridLayout(frame);
  grid->setContentsMargins(0, 0, 0, 0);
  grid->setSpacing(0);
  grid->addWidget(canvas_, 0, 0);
  grid->addWidget(new Minimap(*canvas_), 1, 0);
  grid->addWidget(bar, 0, 1, 2, 1);
  body_->addWidget(frame, 1);

  bar->setSingleStep(fontMetrics().height());
  connect(bar, &QScrollBar::valueChanged, canvas_, &TimelineCanvas::scroll_to);
  connect(canvas_, &TimelineCanvas::view_changed, bar, [this, bar] {
    const QSignalBlocker no_echo(bar);
    bar->setRange(0, canvas_->most_scroll());
    bar->setPageStep(canvas_->scene().area.height());
    bar->setValue(canvas_->scene().scroll);
    bar->setVisible(canvas_->most_scroll() > 0);
  });
}

}  // namespace gprof::gui
