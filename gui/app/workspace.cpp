#include "gui/app/workspace.h"

#include <QBoxLayout>
#include <QPushButton>
#include <QStackedWidget>
#include <utility>

#include "analyzer/queries/range_wording.h"
#include "analyzer/text/units.h"
#include "gui/app/banner.h"
#include "gui/app/page_state.h"
#include "gui/app/pages.h"
#include "gui/app/unfold_status.h"
#include "gui/compare/compare_page.h"
#include "gui/flame/run_flames.h"
#include "gui/kernels/tables_pane.h"
#include "gui/timeline/timeline_canvas.h"
#include "gui/timeline/timeline_pane.h"
#include "gui/widgets/labels.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/tab_strip.h"

namespace gprof::gui {
namespace {

std::string command_and_gpu(const analyzer::Trace& trace) {
  std::string text = trace.command();
  if (trace.gpus.empty()) return text;
  if (!text.empty()) text += "  ·  ";
  if (trace.gpus.size() > 1) return text + analyzer::counted(trace.gpus.size(), "GPU");
  return text + trace.gpus.front().label;
}

bool shows_events(View view) {
  return view == View::kTimeline || view == View::kKernels || view == View::kPlots ||
         view == View::kFlame;
}

}  // namespace

Workspace::Workspace(std::shared_ptr<const Document> document)
    : first_(std::move(document)),
      document_(first_),
      unfolder_(*first_, this),
      exporter_(*first_, this),
      titles_(new TabStrip(TabStrip::Size::kWindow)),
      range_button_(new QPushButton(this)),
      status_(new UnfoldStatus(unfolder_)),
      stack_(new QStackedWidget) {
  // Wrapped text in a pane must not dictate the window's height.
  stack_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(10, 0, 10, 10);
  layout->setSpacing(4);
  layout->addLayout(make_heading());
  layout->addWidget(new Banner(*document_, this));
  layout->addWidget(stack_, 1);

  connect(&unfolder_, &Unfolder::loaded, this, &Workspace::replace_document);
  connect(&unfolder_, &Unfolder::changed, this, [this] { status_->show_state(*document_); });
  connect(&unfolder_, &Unfolder::cancelled, this, [this] { selection_->stop_waiting(); });
  status_->show_state(*document_);
  make_selection();
  selection_->select_first();
  show_view(View::kOverview);
}

Workspace::~Workspace() {
  delete stack_;  // the panes refer to members, which QWidget's destructor would outlive
}

void Workspace::show_view(View view) {
  view_ = view;
  titles_->set_current(static_cast<int>(view));
  if (page() == nullptr) {
    add_page(view);
    if (shows_events(view)) unfold_a_first_rank();
  }
  stack_->setCurrentWidget(page());
  setFocusProxy(page());
  if (isVisible()) page()->setFocus();
  reveal_wanted_rank();
}

bool Workspace::show_tab(const QString& title) {
  bool found = false;
  for (const TabStrip* strip : page()->findChildren<TabStrip*>()) {
    for (QAbstractButton* tab : strip->findChildren<QAbstractButton*>()) {
      if (tab->text().compare(title, Qt::CaseInsensitive) != 0) continue;
      tab->click();
      found = true;
    }
  }
  return found;
}

void Workspace::focus_search() {
  if (view_ == View::kTimeline) return page()->findChild<TimelinePane*>()->focus_search();
  if (view_ == View::kFlame) return page()->findChild<RunFlames*>()->focus_search();
  show_view(View::kKernels);
  page()->findChild<TablesPane*>()->focus_filter();
}

void Workspace::compare_with(const std::filesystem::path& before) {
  show_view(View::kCompare);
  qobject_cast<ComparePage*>(page())->compare_with(before);
}

void Workspace::save_timeline(PictureFormat format) {
  show_view(View::kTimeline);
  page()->findChild<TimelinePane*>()->save_picture(format);
}

QLayout* Workspace::make_heading() {
  for (int view = 0; view < std::ssize(kViews); ++view) {
    titles_->add_tab(kViews[view].title, QString("Ctrl+%1").arg(view + 1));
  }
  connect(titles_, &TabStrip::chosen, this,
          [this](int view) { show_view(static_cast<View>(view)); });
  range_button_->setToolTip(
      "Tables and plots hold only what ran in this range. Click to show it all.");
  range_button_->hide();
  connect(range_button_, &QPushButton::clicked, this,
          [this] { selection_->select_range(std::nullopt); });
  auto* run = new LineLabel(LineLabel::Tone::kMuted, shown(command_and_gpu(document_->trace)),
                            Qt::ElideMiddle);
  run->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  run->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  auto* row = new QHBoxLayout;
  row->setSpacing(16);
  row->addWidget(titles_);
  row->addWidget(range_button_);
  row->addWidget(status_);
  row->addWidget(run, 1);

  auto* rule = new QFrame;
  rule->setFrameShape(QFrame::StyledPanel);
  rule->setFixedHeight(1);
  auto* heading = new QVBoxLayout;
  heading->setSpacing(0);
  heading->addLayout(row);
  heading->addWidget(rule);
  return heading;
}

void Workspace::make_selection() {
  selection_ = std::make_unique<Selection>(*document_, this);
  connect(selection_.get(), &Selection::view_wanted, this, &Workspace::show_view);
  connect(selection_.get(), &Selection::trial_wanted, this, &Workspace::trial_wanted);
  connect(selection_.get(), &Selection::range_changed, this, &Workspace::show_range);
  connect(selection_.get(), &Selection::rank_wanted, this, [this](Index process) {
    wanted_rank_ = process;
    unfolder_.unfold(process);
    reveal_wanted_rank();
  });
}

// It shows in every view, so that a filtered table is never taken for the whole run.
void Workspace::show_range() {
  const std::optional<Span> range = selection_->range();
  range_button_->setVisible(range.has_value());
  if (range) range_button_->setText(shown("Only " + analyzer::describe_ends(*range) + "   ×"));
}

QWidget* Workspace::add_page(View view) {
  // A comparison is of the whole job, so its page stays as ranks come and go.
  QWidget* added =
      make_page(view, view == View::kCompare ? *first_ : *document_, *selection_, unfolder_);
  added->resize(stack_->size());
  stack_->addWidget(added);
  return pages_[static_cast<std::size_t>(view)] = added;
}

// So that a view of events does not open empty.
void Workspace::unfold_a_first_rank() {
  if (!document_->is_partial() || !document_->unfolded.empty() || unfolder_.busy()) return;
  const analyzer::RankMap& map = document_->job->ranks;
  unfolder_.unfold(map.rows[map.most_unusual(0, map.rows.size())].process);
}

void Workspace::reveal_wanted_rank() {
  QWidget* timeline = pages_[static_cast<std::size_t>(View::kTimeline)];
  if (!wanted_rank_ || timeline == nullptr || !document_->has_events_of(*wanted_rank_)) return;
  timeline->findChild<TimelinePane*>()->canvas().show_process(*wanted_rank_);
  wanted_rank_.reset();
}

// Panes keep positions in their document's events, so each is made anew.
void Workspace::replace_document(const std::shared_ptr<const Document>& next) {
  const std::shared_ptr<const Document> old_document = std::exchange(document_, next);
  const std::unique_ptr<Selection> old_selection = std::move(selection_);
  make_selection();
  selection_->take_over(*old_selection);
  show_range();
  for (std::size_t view = 0; view < pages_.size(); ++view) {
    if (pages_[view] == nullptr || static_cast<View>(view) == View::kCompare) continue;
    const std::unique_ptr<QWidget> old_page(pages_[view]);
    QWidget* added = add_page(static_cast<View>(view));
    carry_over(*old_page, *added);
    if (added != page()) continue;
    const QWidget* focused = window()->focusWidget();
    stack_->setCurrentWidget(added);
    setFocusProxy(added);
    if (focused != nullptr && old_page->isAncestorOf(focused)) focus_like(*focused, *added);
  }
  reveal_wanted_rank();
}

}  // namespace gprof::gui
