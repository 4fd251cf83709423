#include "gui/kernels/kernel_page.h"

#include <QComboBox>
#include <QGridLayout>

#include "analyzer/report/explain.h"
#include "gui/charts/chart.h"
#include "gui/details/details_pane.h"
#include "gui/kernels/kernel_charts.h"
#include "gui/widgets/labels.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/splitter.h"
#include "gui/widgets/when_shown.h"

namespace gprof::gui {

KernelPage::KernelPage(const Document& document, Selection& selection)
    : Pane({}),
      document_(document),
      selection_(selection),
      name_(new LineLabel(LineLabel::Tone::kStrong, "No kernel is selected")),
      verdict_(new LineLabel(LineLabel::Tone::kNormal)),
      shapes_(new QComboBox),
      durations_(new Chart("Durations")),
      peak_(new Chart("Against the peak")),
      stalls_(new Chart("Stalls")),
      occupancy_{new Chart("Occupancy by block size"), new Chart("Occupancy by registers"),
                 new Chart("Occupancy by shared memory")},
      counting_(document, this) {
  verdict_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  shapes_->setAccessibleName("Shape");
  shapes_->setToolTip("The grid and block that the verdict and the plots are about");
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
    chart->show_absence(chart->accessibleName(), "Select a kernel.");
    grid->addWidget(framed(chart), place / 3, place % 3);
    ++place;
  }
  grid->setRowStretch(0, 1);
  grid->setRowStretch(1, 1);
  body_->addWidget(
      new Splitter("kernel", Qt::Horizontal,
                   new DetailsPane(document, selection, DetailsPane::First::kKernel), charts, 0.33),
      1);

  (new WhenShown(this, [this] { follow_selection(); }))->after(selection, &Selection::changed);
  (new WhenShown(this, [this] { show_durations(); }))->after(selection, &Selection::range_changed);
  connect(shapes_, &QComboBox::activated, this, &KernelPage::show_shape);
  connect(durations_, &Chart::bar_clicked, this, [this, &selection](std::size_t bin) {
    if (histogram_.bins[bin].launches == 0) return;
    selection.select_event({TrackKind::kStream, histogram_.bins[bin].example},
                           Selection::Zoom::kToEvent);
  });
}

// A copy or a call leaves the last kernel's plots up, so that walking a table does not flicker.
void KernelPage::follow_selection() {
  constexpr std::size_t kMostShapesListed = 200;
  if (!selection_.kernel()) return;
  const analyzer::Trace& trace = document_.trace;
  const analyzer::KernelStats& stats = document_.stats_of(*selection_.kernel());
  if (std::exchange(kernel_, stats.kernel) != stats.kernel) {
    name_->setText(shown(trace.kernels[stats.kernel].label));
    shapes_->clear();
    for (std::size_t at = 0; at < std::min(stats.shapes.size(), kMostShapesListed); ++at) {
      const analyzer::ShapeStats& shape = stats.shapes[at];
      shapes_->addItem(shown(analyzer::describe_shape(trace.shapes[shape.shape]) + ": " +
                             analyzer::format_total(shape.timing)),
                       shape.shape);
    }
    shapes_->setVisible(stats.shapes.size() > 1);
    show_durations();
  }
  if (const std::optional<EventRef> launch = selection_.event_ref();
      launch && document_.kernel_of(*launch)) {
    shapes_->setCurrentIndex(
        std::max(shapes_->findData(trace.shape_of(trace.ops[launch->row])), 0));
  }
  show_shape();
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

void KernelPage::show_shape() {
  const Document& document = document_;
  const analyzer::ShapeStats& shape = document.stats_of(*kernel_).shapes[shapes_->currentIndex()];
  const std::string verdict = analyzer::describe_verdict(document.trace, shape);
  verdict_->setText(shape.verdict.bound ? capitalised(verdict) : "Verdict " + shown(verdict));
  peak_->show_data([&](const Theme& theme) { return peak_chart(document, shape, theme); });
  stalls_->show_data([&](const Theme& theme) { return stall_chart(document, shape, theme); });
  for (std::size_t what = 0; what < occupancy_.size(); ++what) {
    occupancy_[what]->show_data([&, what](const Theme&) {
      return occupancy_chart(document, shape, static_cast<analyzer::Varied>(what));
    });
  }
}

}  // namespace gprof::gui
