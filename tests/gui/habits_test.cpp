// What any desktop app should do: open, remember, export and save.
#include <QApplication>
#include <QDropEvent>
#include <QMessageBox>
#include <QMimeData>
#include <QSplitter>
#include <QTest>
#include <QToolButton>

#include "gui/system/settings.h"
#include "tests/gui/app_driver.h"
#include "tests/support/run_program.h"
#include "tests/support/scratch_folder.h"

namespace gprof::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class Habits : public AppDriver {
 protected:
  // Returns the question.
  std::string answer(QMessageBox::StandardButton button) {
    auto* box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
    if (box == nullptr) return {};
    std::string text = box->text().toStdString();
    QTest::mouseClick(box->button(button), Qt::LeftButton);
    settle();
    return text;
  }

  bool drop(const QUrl& url) {
    QMimeData data;
    data.setUrls({url});
    const QPoint point(300, 300);
    QDragEnterEvent enter(point, Qt::CopyAction | Qt::MoveAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(window_.windowHandle(), &enter);
    if (!enter.isAccepted()) return false;
    QDropEvent release(point, Qt::CopyAction | Qt::MoveAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(window_.windowHandle(), &release);
    return release.dropAction() == Qt::CopyAction;
  }

  ScratchFolder folder_;
  const std::filesystem::path tour_ = std::filesystem::canonical(recording("tour.gprof"));
};

TEST_F(Habits, TheFirstScreenOpensTheExample) {
  click_button("See the example");
  wait_for_tab();
  EXPECT_EQ(read_file(document().path), read_file(tour_.parent_path() / "tour_with_stacks.gprof"));
  EXPECT_THAT(marked_line(), HasSubstr("// fault: "));
  EXPECT_TRUE(gui::recent_files().empty());
}

TEST_F(Habits, FilesThatOpenedAreOfferedAgain) {
  const std::filesystem::path odd = std::filesystem::canonical(folder_.path()) / "a&b \xff.gprof";
  std::filesystem::copy_file(tour_, odd);
  write_file(folder_ / "empty.gprof", "");
  answer_file_dialog(tour_);
  click_button("Open a trace");
  wait_for_tab();
  open(odd, gui::View::kOverview);
  open(folder_ / "empty.gprof");
  EXPECT_THAT(gui::recent_files(), ElementsAre(odd, tour_));
  for (int tab = 0; tab < 3; ++tab) press(Qt::Key_W, Qt::ControlModifier);

  click_button("a&b \\xff.gprof");
  wait_for_tab();
  EXPECT_EQ(document().path, odd);
  use_menu({"File", "Open recent", tour_.c_str()});
  wait_for_tab();
  EXPECT_EQ(document().path, tour_);
  std::filesystem::remove(odd);
  EXPECT_THAT(gui::recent_files(), ElementsAre(tour_));
}

TEST_F(Habits, ADroppedFileOpensWhateverItsName) {
  EXPECT_FALSE(drop(QUrl("about:blank")));
  std::filesystem::copy_file(tour_, folder_ / "100% #1.log");
  ASSERT_TRUE(drop(QUrl::fromLocalFile((folder_ / "100% #1.log").c_str())));
  wait_for_tab();
  EXPECT_EQ(column("Kernel").size(), 6U);
}

TEST_F(Habits, TheLayoutAndTheWindowAreRemembered) {
  const auto splitter = [&] { return window_.findChild<QSplitter*>("source"); };
  open(tour_, gui::View::kSource);
  const int usual = splitter()->sizes().first();
  drag(*splitter()->handle(1), {4, 200}, {154, 200});
  press(Qt::Key_W, Qt::ControlModifier);
  open(recording("ranks.gprof"), gui::View::kSource);
  EXPECT_NEAR(splitter()->sizes().first(), usual + 150, 2);
  use_menu({"View", "Reset the layout"});
  EXPECT_EQ(splitter()->sizes().first(), usual);

  window_.resize(700, 500);
  window_.close();
  gui::MainWindow next;
  EXPECT_TRUE(next.restore_geometry());
  EXPECT_EQ(next.size(), QSize(700, 500));
}

TEST_F(Habits, EveryExportFormatWritesWhatTheCommandDoes) {
  open(tour_, gui::View::kOverview);
  for (const analyzer::ExportFormat& format : analyzer::export_formats()) {
    const std::string name(format.name);
    answer_file_dialog(folder_ / name);
    use_menu({"File", "Export", QString::fromStdString(name + "...")});
    const std::string message = dismiss_message();
    const ProgramResult command =
        run_program({kAnalyzerProgram, "export", tour_, "--format", name});
    ASSERT_EQ(command.exit_code, 0) << name;
    EXPECT_EQ(read_file(folder_ / (name + std::string(format.extension))), command.out) << name;
    EXPECT_EQ(message.empty(), command.err.empty()) << message;
  }
}

TEST_F(Habits, AnExportThatFailsSaysWhy) {
  open(tour_, gui::View::kOverview);
  std::filesystem::copy_file(tour_, folder_ / "run0.gprof");
  answer_file_dialog(folder_ / "run%d.gprof");
  use_menu({"File", "Export", "legacy-csv"});
  answer(QMessageBox::Yes);
  EXPECT_THAT(dismiss_message(), HasSubstr("never overwrites"));
  EXPECT_EQ(read_file(folder_ / "run0.gprof"), read_file(tour_));
}

TEST_F(Habits, AnExportAsksBeforeItReplacesAFileAndLeavesTheFoldersNameAlone) {
  open(recording("ranks.gprof"), gui::View::kOverview);
  const std::filesystem::path folder = folder_ / "100%done %%";
  std::filesystem::create_directory(folder);
  write_file(folder / "log-1.csv", "mine");
  const auto export_and = [&](QMessageBox::StandardButton button) {
    answer_file_dialog(folder / "log-%d.csv");
    use_menu({"File", "Export", "legacy-csv"});
    EXPECT_THAT(answer(button), HasSubstr("log-1.csv"));
    dismiss_message();
  };
  export_and(QMessageBox::No);
  EXPECT_EQ(read_file(folder / "log-1.csv"), "mine");
  EXPECT_FALSE(std::filesystem::exists(folder / "log-0.csv"));
  export_and(QMessageBox::Yes);
  for (const char* name : {"log-0.csv", "log-1.csv"}) {
    EXPECT_THAT(read_file(folder / name), StartsWith("# CUDA_PROFILE_LOG_VERSION"));
  }
}

TEST_F(Habits, AnExportNamesRealFilesAndNoOptionOfTheCommandLine) {
  const auto message_of = [&](std::string_view format, const std::string& name) {
    answer_file_dialog(folder_ / name);
    use_menu({"File", "Export", QString::fromStdString(std::string(format) + "...")});
    return dismiss_message();
  };
  write_file(folder_ / "totals.csv",
             "==7== Profiling result:\n"
             "\"Type\",\"Time(%)\",\"Time\",\"Calls\",\"Avg\",\"Min\",\"Max\",\"Name\"\n"
             ",%,us,,us,us,us,\n"
             "\"GPU activities\",100.0,400.0,40,10.0,9.0,11.0,\"scale(float*)\"\n");
  for (const std::filesystem::path& trace : {folder_ / "totals.csv", recording("ranks.gprof")}) {
    open(trace, gui::View::kOverview);
    for (const analyzer::ExportFormat& format : analyzer::export_formats()) {
      EXPECT_THAT(message_of(format.name, trace.stem().string() + std::string(format.name)),
                  AllOf(Not(HasSubstr(" --")), Not(HasSubstr(" -o"))));
    }
  }
  EXPECT_THAT(message_of("legacy-csv", "one.csv"),
              HasSubstr("%d in the file's name.\n  context 1: "));
  EXPECT_THAT(message_of("legacy-csv", "a-%d.csv"),
              AllOf(StartsWith("Exported 2 files to " + folder_.path().string() + '\n'),
                    HasSubstr("a-1.csv"), Not(HasSubstr("%d"))));
}

TEST_F(Habits, TheHelpHasEachControlOnOneLine) {
  open(tour_);
  press(Qt::Key_F1);
  gui::Table& controls = table("Timeline controls");
  for (const std::string& action : column("Action", "Timeline controls")) {
    EXPECT_LT(controls.fontMetrics().horizontalAdvance(action.c_str()), controls.columnWidth(1));
  }
  const QModelIndex last = controls.model()->index(controls.model()->rowCount() - 1, 1);
  EXPECT_TRUE(controls.viewport()->rect().contains(controls.visualRect(last).center()));
  click_button("Close");
  EXPECT_EQ(QApplication::activeModalWidget(), nullptr);
}

TEST_F(Habits, PlotsSaveAsPngAndPdf) {
  open(tour_, gui::View::kPlots);
  gui::Chart& plot = chart("GPU time of each call");
  const auto save = [&](const char* item, const char* name) {
    auto& button = *plot.findChild<QToolButton*>();
    click(button, button.rect().center());
    answer_file_dialog(folder_ / name);
    pick_from_popup(item);
  };
  const QSize size = plot.size();
  save("Save as PNG", "calls");
  const QImage picture((folder_ / "calls.png").c_str());
  ASSERT_EQ(picture.size(), size * 2);
  const QRect tallest = plot.plot().area_of(4);
  EXPECT_EQ(picture.pixelColor(tallest.center() * 2), plot.plot().data.bars[4].colour);

  save("Save as PDF", "calls");
  const std::string drawing = read_file(folder_ / "calls.pdf");
  EXPECT_THAT(drawing, StartsWith("%PDF-"));
  EXPECT_NE(drawing.find("/Type /Font"), std::string::npos) << "its text is no text";
  save("Save as PNG", "calls.gprof");
  EXPECT_THAT(dismiss_message(), HasSubstr("ends in .png"));

  answer_file_dialog(folder_ / "timeline.png");
  use_menu({"File", "Export", "The timeline as PNG"});
  EXPECT_EQ(QImage((folder_ / "timeline.png").c_str()).width(), canvas().width() * 2);
}

}  // namespace
}  // namespace gprof::testing
