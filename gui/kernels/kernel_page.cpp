#include "gui/kernels/kernel_page.h"

#include <QComboBox>
#include <QGridLayout>
#include <QHBoxLayout>

#include "analyzer/present/explain.h"
#include "gui/charts/chart.h"
#include "gui/details/details_pane.h"
#include "gui/kernels/kernel_charts.h"
#include "gui/kernels/memory_diagram.h"
#include "gui/widgets/labels.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/splitter.h"
#include "gui/widgets/when_shown.h"

namespace gprof::gui {

KernelPage::KernelPage(const Document& document, Selection& selection)
    : Pane({}),
      document_(document),
      selection_(selection),
      name_(new LineLabel(LineLabel::Tone::kStrong)),
      verdict_(new LineLabel(LineLabel::Tone::kNormal)),
      shapes_(new QComboBox),
      durations_(new Chart("Durations")),
      peak_(new Chart("Against the peak")),
      stalls_(new Chart("Stalls")),
      occupancy_{new Chart("Occupancy by block size"), new Chart("Occupancy by registers"),
                 new Chart("Occupancy by shared memory")},
      roofline_(new Chart("Roofline")),
      level_(new QComboBox),
      memory_(new Chart("Memory")),
      entries_(roofline_entries(document)),
      counting_(document, this) {
  verdict_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  shapes_->setAccessibleName("Shape");
  shapes_->setToolTip("The grid and block that the verdict, the counters and the plots are about");
  shapes_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  header_->addSpacing(2);
  header_->addWidget(name_);
  header_->addWidget(verdict_, 1);
  header_->addWidget(shapes_);
  shapes_->hide();

  auto* charts = new QWidget;
  auto* grid = new QGridLayout(charts);
  grid->setContentsMargins(0, 0, 0, 0);
  grid->setSpacing(8);
  int place = 0;
  for (Chart* chart : {durations_, peak_, stalls_, occupancy_[0], occupancy_[1], occupancy_[2]}) {
    grid->addWidget(framed(chart), place / 3, place % 3);
    ++place;
  }
  grid->setRowStretch(0, 1);
  grid->setRowStretch(1, 1);
  auto* tabs = new TabbedPane;
  tabs->add_tab("Time and occupancy", charts);
  tabs->add_tab("Roofline and memory", roofline_and_memory(selection));
  body_->addWidget(
      new Splitter("kernel", Qt::Horizontal,
                   new DetailsPane(document, selection, DetailsPane::First::kKernel), tabs, 0.33),
      1);

  (new WhenShown(this, [this] { follow_selection(); }))
      ->after(selection, &Selection::changed)
      ->after(selection, &Selection::range_totals_changed);
  (new WhenShown(this, [this] { show_durations(); }))->after(selection, &Selection::range_changed);
  connect(shapes_, &QComboBox::activated, this, [this, &selection] {
    selection.select_shape(document_.stats_of(*kernel_).shapes[shapes_->currentData().toInt()]);
  });
  connect(durations_, &Chart::bar_clicked, this, [this, &selection](std::size_t bin) {
    if (histogram_.bins[bin].launches == 0) return;
    selection.select_event({TrackKind::kStream, histogram_.bins[bin].example},
                           Selection::Zoom::kToEvent);
  });
}

void KernelPage::set_scope_of_durations(const QString& scope) {
  durations_->set_scope(scope);
}

QWidget* KernelPage::roofline_and_memory(Selection& selection) {
  level_->addItems({"DRAM", "L2", "L1"});
  level_->setAccessibleName("Level");
  level_->setToolTip("The level of memory whose bytes the FLOPs are set against");
  roofline_->add_control(level_);
  connect(level_, &QComboBox::activated, roofline_, &Chart::refresh);
  connect(roofline_, &Chart::bar_clicked, this,
          [this, &selection](std::size_t item) { selection.select_shape(*entries_[item].shape); });
  auto* both = new QWidget;
  auto* row = new QHBoxLayout(both);
  row->setContentsMargins(0, 0, 0, 0);
  row->setSpacing(8);
  row->addWidget(framed(roofline_), 9);
  row->addWidget(framed(memory_), 10);
  return both;
}

void KernelPage::follow_selection() {
  const analyzer::ShapeStats* shape = selection_.shape_or_top();
  if (shape == nullptr) return show_no_kernel();
  const analyzer::KernelStats& stats = document_.kernel_with(*shape);
  name_->setText((selection_.kernel() ? "" : "Top kernel: ") +
                 shown(document_.trace.kernels[stats.kernel].label));
  if (std::exchange(kernel_, stats.kernel) != stats.kernel) show_durations();
  list_shapes(stats, *shape);
  show_shape(*shape);
}

void KernelPage::show_no_kernel() {
  kernel_.reset();
  counting_.cancel();
  name_->setText(selection_.range() ? "No kernel ran in the range" : "No kernel ran");
  verdict_->clear();
  shapes_->hide();
  for (Chart* chart : findChildren<Chart*>()) {
    chart->show_absence(chart->accessibleName(), "No kernel.");
  }
}

void KernelPage::list_shapes(const analyzer::KernelStats& stats,
                             const analyzer::ShapeStats& chosen) {
  constexpr int kMostShapesListed = 200;
  shapes_->clear();
  for (int at = 0; at < std::ssize(stats.shapes); ++at) {
    const analyzer::ShapeStats& shape = stats.shapes[at];
    if (at >= kMostShapesListed && &shape != &chosen) continue;
    shapes_->addItem(shown(analyzer::describe_shape(document_.trace.shapes[shape.shape]) + ": " +
                           analyzer::format_total(shape.timing) +
                           (selection_.range() ? " in the whole run" : "")),
                     at);
    if (&shape == &chosen) shapes_->setCurrentIndex(shapes_->count() - 1);
  }
  shapes_->setVisible(stats.shapes.size() > 1);
}

void KernelPage::show_durations() {
  constexpr std::size_t kMostBins = 40;
  if (!kernel_) return;
  if (document_.trace.has_only_totals()) return durations_->show_absence("Durations", kOnlyTotals);
  const analyzer::Launches& launches = document_.launches.by_kernel[*kernel_];
  const std::optional<Span> range = selection_.range();
  durations_->show_absence("Durations", "Counting...");
  counting_.start(
      launches.size(),
      [&trace = document_.trace, &launches, range](const Cancellation&) {
        return analyzer::duration_histogram(trace, launches, range, kMostBins);
      },
      [this, range](analyzer::Histogram histogram) {
        histogram_ = std::move(histogram);
        durations_->show_data([this, range](const Theme& theme) {
          return histogram_chart(histogram_, range.has_value(),
                                 theme.kernel(document_.kernel_ranks[*kernel_]));
        });
      });
}

void KernelPage::show_shape(const analyzer::ShapeStats& shape) {
  const Document& document = document_;
  const std::string verdict = analyzer::describe_verdict(document.trace, shape);
  verdict_->setText(shape.verdict.bound ? capitalised(verdict) : "Verdict " + shown(verdict));
  peak_->show_data([&](const Theme& theme) { return peak_chart(document, shape, theme); });
  roofline_->show_data([this, &shape](const Theme& theme) {
    return roofline_chart(document_, entries_, shape, level_->currentIndex(), theme);
  });
  memory_->show_data([&](const Theme&) { return memory_diagram(document, shape); });
  stalls_->show_data([&](const Theme& theme) { return stall_chart(document, shape, theme); });
  for (std::size_t what = 0; what < occupancy_.size(); ++what) {
    occupancy_[what]->show_data([&, what](const Theme&) {
      return occupancy_chart(document, shape, static_cast<analyzer::Varied>(what));
    });
  }
}

}  // namespace gprof::gui
