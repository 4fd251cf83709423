// Times the desktop app on a generated trace: opening against `gprof-analyze report`, and painting
// against 100,000 QCPItemRect. docs/overhead.md has the method. Exits 1 if a target is missed.
// With --ranks or --job it times only the opening of a job: a generated one, or any trace.
#include <qcustomplot.h>

#include <QApplication>
#include <QElapsedTimer>
#include <QScrollBar>
#include <numeric>

#include "gui/app/workspace.h"
#include "gui/kernels/event_table.h"
#include "gui/kernels/tables_pane.h"
#include "gui/system/settings.h"
#include "gui/timeline/timeline_canvas.h"
#include "gui/widgets/style.h"
#include "tests/benchmarks/child_usage.h"
#include "tests/benchmarks/training_loop.h"

namespace gprof::testing {
namespace {

constexpr double kMostOpeningRatio = 1.5;
constexpr double kMostJobOpeningRatio = 1;
constexpr double kMostJobGigabytes = 4;
constexpr double kMostBytesAnEvent = 64;
constexpr double kMostWholeRatio = 0.25;
constexpr double kMostZoomedRatio = 0.1;
constexpr double kMostTableRatio = 1;  // of the longest pause of the UI thread, to the baseline

constexpr QSize kPlotSize(1600, 900);
constexpr int kOpeningRounds = 3;
constexpr int kPaintingRounds = 15;

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// Of this thread's CPU time, which other jobs on the machine disturb least.
template <class Work>
double milliseconds_of(Work work) {
  const auto now = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
  };
  const double start = now();
  work();
  return now() - start;
}

class Scorecard {
 public:
  explicit Scorecard(const std::string& of) {
    fmt::print("{}\n{:<42} {:>22} {:>8} {:>7}\n", of, "", "CPU time", "figure", "target");
  }

  void add(const std::string& what, const std::string& figure, double value, double most) {
    fmt::print("{:<42} {:>22} {:>8.3f} {:>7} {}\n", what, figure, value, most,
               value <= most ? "" : "MISSED");
    std::fflush(stdout);
    met_ = met_ && value <= most;
  }
  [[nodiscard]] bool met() const { return met_; }

 private:
  bool met_ = true;
};

// The whole program, up to a painted view.
Usage time_app(const std::string& path, const char* view) {
  const ScratchFolder folder;
  return in_child([&] {
    return execl(GPROF_BIN_DIR "/gprof-gui", "gprof-gui", path.c_str(), "--view", view,
                 "--screenshot", (folder / "opened.png").c_str(), nullptr);
  });
}

// Returns the app's peak bytes.
double time_opening(const std::string& path, const char* view, double most, Scorecard& card) {
  std::vector<double> reports;
  std::vector<double> openings;
  double peak = 0;
  for (int round = 0; round < kOpeningRounds; ++round) {
    reports.push_back(time_report(path).seconds);
    const Usage usage = time_app(path, view);
    openings.push_back(usage.seconds);
    peak = std::max(peak, usage.peak_bytes);
  }
  card.add(fmt::format("opening the {}, over the report", view),
           fmt::format("{:.2f} s, {:.2f} s", median(openings), median(reports)),
           median(openings) / median(reports), most);
  return peak;
}

bool time_job(const std::string& path, const std::string& what) {
  Scorecard card(what);
  const double peak = time_opening(path, "overview", kMostJobOpeningRatio, card);
  card.add("peak GB", "", peak / 1e9, kMostJobGigabytes);
  // The timeline opens with one rank unfolded.
  const Usage unfolded = time_app(path, "timeline");
  card.add("peak GB, with a rank unfolded", fmt::format("{:.2f} s", unfolded.seconds),
           unfolded.peak_bytes / 1e9, kMostJobGigabytes);
  return card.met();
}

// Ten rows of boxes, as a timeline with an item for each event would have.
void fill_baseline(QCustomPlot& plot) {
  constexpr int kRows = 10;
  constexpr int kBoxesInRow = 10'000;
  plot.resize(kPlotSize);
  plot.xAxis->setRange(0, kBoxesInRow);
  plot.yAxis->setRange(0, kRows);
  for (int row = 0; row < kRows; ++row) {
    for (int column = 0; column < kBoxesInRow; ++column) {
      auto* box = new QCPItemRect(&plot);
      box->topLeft->setCoords(column, row + 0.8);
      box->bottomRight->setCoords(column + 0.7, row + 0.2);
      box->setAntialiased(false);
      box->setPen(Qt::NoPen);
      box->setBrush(QColor(Qt::blue));
    }
  }
  plot.show();
  QApplication::processEvents();
}

// Each round shows another place, so that the processor's caches don't hold the answer. Returns the
// baseline's time.
double time_painting(const gui::Document& document, Scorecard& card) {
  QCustomPlot baseline;
  fill_baseline(baseline);
  gui::Selection selection(document, nullptr);
  gui::TimelineCanvas canvas(document, selection);
  canvas.resize(kPlotSize);
  canvas.show();
  QCustomPlot& plot = *canvas.findChild<QCustomPlot*>();
  std::vector<double> all_baselines;
  for (const double zoom : {1.0, 1e2, 1e4, 1e5, 1e6}) {
    canvas.show_whole_run();
    canvas.zoom(zoom);
    std::vector<double> baselines;
    std::vector<double> replots;
    for (int round = 0; round < kPaintingRounds; ++round) {
      QApplication::processEvents();
      baselines.push_back(milliseconds_of([&] { baseline.replot(); }));
      replots.push_back(milliseconds_of([&] {
        canvas.pan(kPlotSize.width() * 1.1);
        plot.replot();
      }));
    }
    card.add(
        zoom == 1 ? "whole replot, over the baseline" : fmt::format("zoomed {:.0f} times", zoom),
        fmt::format("{:.1f} ms, {:.0f} ms", median(replots), median(baselines)),
        median(replots) / median(baselines), zoom == 1 ? kMostWholeRatio : kMostZoomedRatio);
    all_baselines.push_back(median(baselines));
  }
  return median(all_baselines);
}

// How long the UI thread is held at a stretch, from an action until its result is painted.
void time_table(gui::Workspace& workspace, double baseline, Scorecard& card) {
  constexpr double kRows = 10e6;
  const auto time = [&](const std::string& what, const std::function<void()>& action) {
    QElapsedTimer clock;
    clock.start();
    double longest = milliseconds_of(action);
    for (int quiet = 0; quiet < 3; quiet = gui::Task::any_busy() ? 0 : quiet + 1) {
      longest = std::max(longest, milliseconds_of([] { QApplication::processEvents(); }));
      if (gui::Task::any_busy()) usleep(1000);
    }
    longest = std::max(longest, milliseconds_of([&] { workspace.repaint(); }));
    card.add("  " + what, fmt::format("{:.0f} ms; all in {} ms", longest, clock.elapsed()),
             longest / baseline, kMostTableRatio);
  };
  workspace.show_view(gui::View::kKernels);
  const gui::Document& document = workspace.document();
  const double share = kRows / static_cast<double>(document.trace.ops.size());
  workspace.selection().select_range(analyzer::Span{
      0, std::llround(static_cast<double>(document.trace.duration) * std::min(share * 1.15, 1.0))});
  while (gui::Task::any_busy()) QApplication::processEvents(QEventLoop::WaitForMoreEvents);
  QApplication::processEvents();

  auto* tables = workspace.page()->findChild<gui::TablesPane*>();
  auto* table = tables->findChild<gui::EventTable*>();
  fmt::print("A table of launches: the longest pause, over the baseline\n");
  time("show it", [&] { tables->show_tab(table); });
  const std::string rows = fmt::format("{} rows", table->model()->rowCount());
  time("sort " + rows + " by duration",
       [&] { table->horizontalHeader()->setSortIndicator(2, Qt::DescendingOrder); });
  time("scroll to the end", [&] { table->scrollToBottom(); });
  const std::optional<gui::EventRef> before = workspace.selection().event_ref();
  time("choose the last row", [&] { table->selectRow(table->model()->rowCount() - 1); });
  if (workspace.selection().event_ref() == before ||
      table->currentIndex().row() + 1 != table->model()->rowCount() ||
      table->rowAt(table->viewport()->height() / 2) < table->model()->rowCount() - 100) {
    throw std::runtime_error("the table did not reach its last row");
  }
  time("select all", [&] { table->selectAll(); });
  time("filter by name", [&] { table->set_filter("kernel_1"); });
}

int run(int argc, char** argv) {
  const char* const usage =
      "usage: gui_speed [MILLIONS [RANKS]] | --ranks N [THOUSANDS_EACH] | --job TRACE";
  const auto number = [&](int position, std::uint64_t otherwise) {
    const std::uint64_t value =
        position < argc ? std::strtoull(argv[position], nullptr, 10) : otherwise;
    if (value == 0) throw std::runtime_error(usage);
    return value;
  };
  qputenv("QT_QPA_PLATFORM", "offscreen");
  const std::string mode = argc > 1 ? argv[1] : "";
  if (mode == "--job" && argc == 3) return time_job(argv[2], argv[2]) ? 0 : 1;
  GeneratedTrace trace;
  if (mode == "--ranks" && argc <= 4) {
    const std::uint64_t ranks = number(2, 0);
    const auto [path, events] = write_training_run(trace, ranks * number(3, 100) * 1000, ranks);
    return time_job(path, fmt::format("{} generated ranks, with {} events.", ranks, events)) ? 0
                                                                                             : 1;
  }
  if (argc > 3) throw std::runtime_error(usage);
  const auto [path, events] = write_training_run(trace, number(1, 100) * 1'000'000, number(2, 1));
  Scorecard card(fmt::format("A generated trace of {} events.", events));
  const double peak = time_opening(path, "timeline", kMostOpeningRatio, card);
  card.add("peak bytes an event", fmt::format("{:.2f} GB", peak / 1e9),
           peak / static_cast<double>(events), kMostBytesAnEvent);

  const QApplication application(argc, argv);
  gui::leave_settings_alone();
  gui::apply_look(gui::PaletteChoice::kLight);
  // With every rank unfolded, whatever the app's own limit.
  const auto job = gui::load_document(path)->job;
  std::vector<analyzer::Index> processes(job->trace.processes.size());
  std::iota(processes.begin(), processes.end(), 0);
  gui::Workspace workspace(gui::unfold_ranks(job, processes));
  workspace.resize(kPlotSize);
  workspace.show();
  time_table(workspace, time_painting(workspace.document(), card), card);
  return card.met() ? 0 : 1;
}

}  // namespace
}  // namespace gprof::testing

int main(int argc, char** argv) {
  try {
    return gprof::testing::run(argc, argv);
  } catch (const std::exception& error) {
    fmt::print(stderr, "gui_speed: {}\n", error.what());
    return 2;
  }
}
