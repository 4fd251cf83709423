#include "gui/app/workspace.h"

#include <QBoxLayout>
#include <QButtonGroup>
#include <QSplitter>
#include <QTabWidget>
#include <QToolButton>
#include <algorithm>
#include <utility>

#include "gui/app/banner.h"
#include "gui/details/details_pane.h"
#include "gui/findings/findings_pane.h"
#include "gui/kernels/kernel_pane.h"
#include "gui/source/source_pane.h"
#include "gui/timeline/timeline_pane.h"
#include "gui/widgets/labels.h"
#include "gui/widgets/plain_text.h"

namespace gprof::gui {
namespace {

enum InspectorPage { kSourcePage, kDetailsPage };

QSplitter* split(Qt::Orientation orientation, QWidget* first, QWidget* second) {
  auto* splitter = new QSplitter(orientation);
  splitter->addWidget(first);
  splitter->addWidget(second);
  splitter->setChildrenCollapsible(false);
  splitter->setHandleWidth(6);
  return splitter;
}

void divide(QSplitter* splitter, int total, int first) {
  splitter->setSizes({first, total - first - splitter->handleWidth()});
}

std::string command_and_gpu(const analyzer::Trace& trace) {
  std::string text = command_of(trace);
  if (trace.gpus.empty()) return text;
  if (!text.empty()) text += "  ·  ";
  if (trace.gpus.size() > 1) return text + std::to_string(trace.gpus.size()) + " GPUs";
  return text + trace.gpus.front().label;
}

}  // namespace

Workspace::Workspace(std::shared_ptr<const Document> document)
    : document_(std::move(document)),
      selection_(*document_),
      view_buttons_(new QButtonGroup(this)),
      timeline_(new TimelinePane(*document_, selection_)),
      findings_(new FindingsPane(*document_, selection_)),
      kernels_(new KernelPane(*document_, selection_)),
      inspector_(new QTabWidget),
      lists_(split(Qt::Vertical, findings_, kernels_)),
      lower_(split(Qt::Horizontal, lists_, inspector_)),
      whole_(split(Qt::Vertical, timeline_, lower_)) {
  inspector_->addTab(new SourcePane(*document_, selection_), "Source");
  inspector_->addTab(new DetailsPane(*document_, selection_), "Details");
  lists_->setStretchFactor(1, 1);
  whole_->setStretchFactor(1, 1);
  // Wrapped text in a pane must not dictate the window's height.
  whole_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);

  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(10, 6, 10, 10);
  layout->addLayout(make_heading());
  layout->addWidget(new Banner(*document_, this));
  layout->addWidget(whole_, 1);
  setFocusProxy(timeline_);

  connect(&selection_, &Selection::finding_chosen, this,
          [this] { inspector_->setCurrentIndex(kSourcePage); });
  connect(&selection_, &Selection::changed, this, [this] {
    if (selection_.event_ref() && !selection_.kernel()) inspector_->setCurrentIndex(kDetailsPage);
  });
  const analyzer::Analysis& analysis = document_->analysis;
  if (!analysis.findings.empty()) {
    selection_.select_finding(0, Selection::Zoom::kStay);
  } else if (!analysis.kernels.empty()) {
    selection_.select_kernel(analysis.kernels.front().kernel, Selection::Zoom::kStay);
  }
  show_view(View::kOverview);
}

Workspace::~Workspace() {
  delete whole_;  // the panes refer to members, which QWidget's destructor would outlive
}

void Workspace::show_view(View view) {
  view_ = view;
  view_buttons_->button(static_cast<int>(view))->setChecked(true);
  const auto in = [view](View own) { return view == own || view == View::kOverview; };
  timeline_->setVisible(in(View::kTimeline));
  findings_->setVisible(in(View::kFindings));
  kernels_->setVisible(in(View::kKernels));
  lists_->setVisible(view != View::kTimeline);
  whole_->setOrientation(view == View::kTimeline ? Qt::Horizontal : Qt::Vertical);
  const bool source = in(View::kFindings) && !document_->analysis.findings.empty();
  inspector_->setCurrentIndex(source ? kSourcePage : kDetailsPage);
  if (!isVisible()) return;
  share_out_space();
  QWidget* lead = timeline_;
  if (view == View::kKernels) lead = kernels_;
  if (view == View::kFindings) lead = findings_;
  lead->setFocus();
}

void Workspace::find_kernel() {
  if (kernels_->isHidden()) show_view(View::kKernels);
  kernels_->focus_filter();
}

void Workspace::showEvent(QShowEvent* /*event*/) {
  if (!std::exchange(shown_before_, true)) share_out_space();
}

QLayout* Workspace::make_heading() {
  const analyzer::Trace& trace = document_->trace;
  auto* headline = new LineLabel(LineLabel::Tone::kStrong, shown(document_->headline));
  QFont large = headline->font();
  large.setPointSizeF(QFontInfo(font()).pointSizeF() * 1.3);
  headline->setFont(large);

  auto* first_line = new QHBoxLayout;
  first_line->setSpacing(2);
  first_line->addWidget(headline, 1);
  for (int view = 0; view < std::ssize(kViews); ++view) {
    auto* button = new QToolButton;
    button->setText(kViews[view].title);
    button->setToolTip(QString("Ctrl+%1").arg(view + 1));
    button->setCheckable(true);
    button->setAutoRaise(true);
    view_buttons_->addButton(button, view);
    first_line->addWidget(button);
  }
  connect(view_buttons_, &QButtonGroup::idClicked, this,
          [this](int view) { show_view(static_cast<View>(view)); });

  auto* run =
      new LineLabel(LineLabel::Tone::kMuted, shown(command_and_gpu(trace)), Qt::ElideMiddle);
  run->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  run->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  auto* second_line = new QHBoxLayout;
  second_line->setSpacing(24);
  second_line->addWidget(new LineLabel(LineLabel::Tone::kMuted,
                                       shown(analyzer::time_remarks(trace, document_->analysis))));
  second_line->addWidget(run, 1);

  auto* heading = new QVBoxLayout;
  heading->setContentsMargins(2, 0, 0, 0);
  heading->setSpacing(2);
  heading->addLayout(first_line);
  heading->addLayout(second_line);
  return heading;
}

void Workspace::share_out_space() {
  layout()->activate();
  const int width = whole_->width();
  const int height = whole_->height();
  switch (view_) {
    case View::kOverview: {
      const int timeline =
          std::clamp(timeline_->sizeHint().height(), height / 4, height * 45 / 100);
      const int rest = height - timeline - whole_->handleWidth();
      divide(whole_, height, timeline);
      divide(lists_, rest, std::min(findings_->sizeHint().height(), rest * 45 / 100));
      return divide(lower_, width, width * 59 / 100);
    }
    case View::kTimeline:
      return divide(whole_, width, width * 72 / 100);
    case View::kKernels:
      return divide(lower_, width, width * 68 / 100);
    case View::kFindings:
      return divide(lower_, width, width * 38 / 100);
  }
}

}  // namespace gprof::gui
