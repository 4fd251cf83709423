#include "gui/compare/compare_page.h"

#include <QBoxLayout>
#include <QMenu>
#include <QPushButton>
#include <QStackedWidget>

#include "analyzer/compare/compare.h"
#include "analyzer/queries/job_stacks.h"
#include "gui/compare/comparison_view.h"
#include "gui/flame/flame_pane.h"
#include "gui/system/files.h"
#include "gui/system/settings.h"
#include "gui/widgets/labels.h"
#include "gui/widgets/message_page.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/tab_strip.h"

namespace gprof::gui {
namespace {

// The comparison points into the snapshots.
struct ComparedRuns {
  analyzer::compare::Snapshot own;
  analyzer::compare::Snapshot other;
  analyzer::compare::Comparison comparison;
  analyzer::StackDifference stacks;
};

std::unique_ptr<ComparedRuns> compare_documents(const Document& own,
                                                const std::filesystem::path& other_path,
                                                bool other_is_before,
                                                const Cancellation& cancelled) {
  using analyzer::compare::compare_runs;
  using analyzer::compare::take_snapshot;
  auto runs = std::make_unique<ComparedRuns>();
  const auto goes_on = [&](double) { return !cancelled; };
  {
    const analyzer::Job other = analyzer::analyze_job(other_path, goes_on);
    runs->other = take_snapshot(other_path, other, goes_on);
    if (own.job->loaded.empty()) own.job->check_file();
    runs->stacks = other_is_before ? analyzer::difference_of_jobs(other, *own.job, goes_on)
                                   : analyzer::difference_of_jobs(*own.job, other, goes_on);
  }
  runs->own = take_snapshot(own.path, *own.job, goes_on);
  runs->comparison =
      compare_runs(other_is_before ? runs->other : runs->own,
                   other_is_before ? runs->own : runs->other, {}, {}, {.finds_obvious = true});
  return runs;
}

}  // namespace

ComparePage::ComparePage(const Document& document)
    : document_(document),
      menu_(new QMenu(this)),
      header_(new QWidget),
      runs_(new LineLabel(LineLabel::Tone::kStrong, {}, Qt::ElideMiddle)),
      pages_(new QStackedWidget),
      message_(new MessagePage),
      view_(new ComparisonView),
      flames_(new FlamePane),
      results_(new QStackedWidget),
      comparing_(document, this) {
  auto* swap = new QPushButton("Swap before and after");
  auto* choose = new QPushButton("Compare with");
  choose->setMenu(menu_);
  auto* row = new QHBoxLayout(header_);
  row->setContentsMargins(2, 0, 0, 0);
  auto* titles = new TabStrip(TabStrip::Size::kPane);
  titles->add_tab("Figures");
  titles->add_tab("Stacks");
  titles->set_current(0);
  connect(titles, &TabStrip::chosen, results_, &QStackedWidget::setCurrentIndex);
  results_->addWidget(view_);
  results_->addWidget(flames_);
  row->addWidget(titles);
  row->addSpacing(12);
  row->addWidget(runs_, 1);
  row->addWidget(swap);
  row->addWidget(choose);
  pages_->addWidget(message_);
  pages_->addWidget(results_);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(0, 8, 0, 0);
  layout->addWidget(header_);
  layout->addWidget(pages_, 1);

  connect(menu_, &QMenu::aboutToShow, this, &ComparePage::fill_menu);
  connect(swap, &QPushButton::clicked, this, [this] {
    other_is_before_ = !other_is_before_;
    start();
  });
  connect(message_, &MessagePage::button_clicked, this, [this] {
    if (!comparing_.busy()) return menu_->popup(QCursor::pos());
    comparing_.cancel();
    invite("Comparing was cancelled", shown(other_.string()));
  });
  connect(&comparing_, &Task::failed, this, [this](const QString& error) {
    error_ = error;
    invite("These runs cannot be compared", error);
  });
  invite("Did it get faster?",
         "Choose an earlier run, to see what changed in its times, counts and findings.");
}

void ComparePage::compare_with(const std::filesystem::path& before) {
  other_ = before;
  other_is_before_ = true;
  start();
}

void ComparePage::fill_menu() {
  menu_->clear();
  for (const std::filesystem::path& path : recent_files()) {
    std::error_code gone;
    if (std::filesystem::equivalent(path, document_.path, gone)) continue;
    menu_->addAction(without_mnemonics(shown(path.string())), this,
                     [this, path] { compare_with(path); });
  }
  menu_->addSeparator();
  menu_->addAction("&Another file...", this, &ComparePage::ask_for_file);
  menu_->addAction("A &folder of ranks...", this, [this] {
    if (const auto folder = ask_for_folder(this, "Compare with")) {
      add_recent_file(*folder);
      compare_with(*folder);
    }
  });
}

void ComparePage::ask_for_file() {
  for (const std::filesystem::path& path : ask_for_traces(this, "Compare with", /*many=*/false)) {
    add_recent_file(path);
    compare_with(path);
  }
}

void ComparePage::start() {
  const bool namesakes = other_.filename() == document_.path.filename();
  const auto name = [namesakes](const std::filesystem::path& path) {
    return shown(namesakes ? path.string() : path.filename().string());
  };
  runs_->setText("Before: " + name(other_is_before_ ? other_ : document_.path) +
                 "     After: " + name(other_is_before_ ? document_.path : other_));
  error_.clear();
  message_->show_message("Comparing", shown(other_.string()), "Cancel");
  pages_->setCurrentWidget(message_);
  comparing_.start(
      Task::kAlwaysLong,
      [&own = document_, other = other_, first = other_is_before_](const Cancellation& cancelled) {
        return compare_documents(own, other, first, cancelled);
      },
      [this](const std::unique_ptr<ComparedRuns>& runs) {
        header_->show();
        pages_->setCurrentWidget(results_);
        view_->show_comparison(runs->comparison);
        const auto& [times, words] = runs->stacks;
        flames_->set_remark(times ? shown(words) : QString());
        flames_->show_times(times, times ? "Neither run has such time." : shown(words));
      });
}

void ComparePage::invite(const QString& title, const QString& text) {
  header_->hide();
  message_->show_message(title, text, "Choose a run...");
  pages_->setCurrentWidget(message_);
}

}  // namespace gprof::gui
