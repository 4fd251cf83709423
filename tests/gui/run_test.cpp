// Running a program from the app, under a stand-in for gprof-collect that copies a recording.
#include <QApplication>
#include <QPlainTextEdit>
#include <QTest>

#include "gui/run/output_view.h"
#include "gui/run/run_panel.h"
#include "tests/gui/app_driver.h"
#include "tests/support/scratch_folder.h"

namespace gprof::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* kStandIn = R"sh(#!/bin/sh
trace=$2
echo "mode $4 in $(pwd -P)"
shift 5
[ -x "$1" ] || { echo "gprof-collect: $1: no such file" >&2; exit 127; }
cp next-recording "$trace"
exec "$@"
)sh";

class Running : public AppDriver {
 protected:
  Running() {
    write_script("gprof-collect", kStandIn);
    qputenv("PATH", folder_.path().c_str() + (':' + usual_path_));
    will_record("transpose-naive");
  }
  ~Running() override { qputenv("PATH", usual_path_); }

  void write_script(const std::string& name, const std::string& text) {
    write_file(folder_ / name, text);
    std::filesystem::permissions(folder_ / name, std::filesystem::perms::owner_all);
  }
  void will_record(const std::string& name) {
    write_file(folder_ / "next-recording", read_file(recording("gallery/" + name + ".gprof")));
  }

  void fill(const QString& field, const QString& text) {
    QTest::keyClick(&find<QLineEdit>(field), Qt::Key_A, Qt::ControlModifier);
    QTest::keyClicks(&find<QLineEdit>(field), text);
  }
  void prepare(const std::string& script) {
    write_script("app", "#!/bin/sh\n" + script);
    click_button("Profile a program");
    fill("Program", "./app");
    fill("Folder", folder_.path().c_str());
  }
  void wait_for_end() {
    ASSERT_TRUE(QTest::qWaitFor([&] { return !find<gui::RunPanel>().running(); }, 60'000));
    if (window_.current_tab() != nullptr) wait_for_tab();
  }
  void wait_for_output(const QString& text) {
    ASSERT_TRUE(QTest::qWaitFor(
        [&] { return find<gui::OutputView>().toPlainText().contains(text); }, 60'000));
  }

  ScratchFolder folder_;
  QByteArray usual_path_ = qgetenv("PATH");
};

TEST_F(Running, PassesEveryFieldAsItWasTypedThenComparesTheNextRun) {
  prepare("printf '[%s]' \"$@\" \"$GREETING\"");
  fill("Arguments", "'a b' $HOME ;touch <b>x");
  QTest::keyClicks(&find<QPlainTextEdit>("Environment"), "GREETING=x=1 $y");
  choose("Mode", "stalls");
  QTest::keyClick(&find<QLineEdit>("Program"), Qt::Key_Return);
  wait_for_end();
  EXPECT_THAT(visible_text(),
              AllOf(HasSubstr("mode stalls in " + canonical(folder_.path()).string()),
                    HasSubstr("[a b][$HOME][;touch][<b>x][x=1 $y]"), HasSubstr("Finished after")));
  EXPECT_EQ(document().path, folder_ / "app-1.gprof");
  EXPECT_THAT(marked_line(), HasSubstr("// fault: uncoalesced-global"));

  will_record("transpose-padded");
  press(Qt::Key_R, Qt::ControlModifier);
  wait_for_end();
  EXPECT_THAT(visible_text(), HasSubstr("Before: app-1.gprof     After: app-2.gprof"));
  EXPECT_EQ(column("Outcome", "Totals").at(0), "better");
}

TEST_F(Running, TriesAFixFromTheSourceViewAndAgain) {
  write_script("gprof-replay", R"sh(#!/bin/sh
printf '[%s]' "$@"
cp first.gprof "$3.before.gprof"
cp next-recording "$3.after.gprof"
exit "$(cat status)"
)sh");
  copy_file(folder_ / "next-recording", folder_ / "first.gprof");
  will_record("transpose-padded");
  write_file(folder_ / "status", "1");
  write_file(folder_ / "my edit.cu", "");
  open(folder_ / "first.gprof", gui::View::kSource);
  click_button("Try a fix");
  const std::filesystem::path launch = folder_ / "transpose_naive.launch";
  EXPECT_EQ(find<QLineEdit>("Launch").text().toStdString(), launch);
  EXPECT_TRUE(find<QLineEdit>("Edited file").text().endsWith("/transpose.cu"));
  fill("Edited file", (folder_ / "my edit.cu").c_str());
  fill("Block", "32,8");
  fill("nvcc flags", "-DA='1 2' $HOME");
  QTest::keyClick(&find<QLineEdit>("Block"), Qt::Key_Return);
  EXPECT_THAT(visible_text(), HasSubstr("gprof-collect --keep-launch"));

  write_file(launch, "");
  QTest::keyClick(&find<QLineEdit>("Block"), Qt::Key_Return);
  wait_for_end();
  EXPECT_THAT(visible_text(), AllOf(HasSubstr("my edit.cu][--block=32,8][--][-DA=1 2][$HOME]"),
                                    HasSubstr("The outputs DIFFER"),
                                    HasSubstr("Before: transpose_naive-1.before.gprof")));

  write_file(folder_ / "status", "0");
  press(Qt::Key_R, Qt::ControlModifier);
  wait_for_end();
  EXPECT_THAT(visible_text(), AllOf(HasSubstr("The outputs agree"),
                                    HasSubstr("After: transpose_naive-2.after.gprof")));
}

TEST_F(Running, ComparesWithTheLastRunOfTheSameProgram) {
  prepare("");
  write_script("other", "#!/bin/sh\n");
  click_button("Run");
  wait_for_end();
  for (const char* program : {"./other", "./app"}) {
    find<gui::RunPanel>().ask_and_run();
    settle();
    fill("Program", program);
    QTest::keyClick(&find<QLineEdit>("Program"), Qt::Key_Return);
    wait_for_end();
  }
  EXPECT_THAT(visible_text(), HasSubstr("Before: app-1.gprof     After: app-2.gprof"));
}

TEST_F(Running, ShowsProgressAndCancelsAllThatTheProgramStarted) {
  prepare(
      "(trap 'echo ended >child; exit' TERM; echo ready; sleep 60 & wait) &\n"
      "trap 'wait; exit 1' TERM\nwait");
  click_button("Run");
  wait_for_output("ready");
  EXPECT_THAT(visible_text(), AllOf(HasSubstr("Running ./app: "), HasSubstr("KiB recorded")));
  click_button("Cancel the run");
  wait_for_end();
  EXPECT_THAT(visible_text(), HasSubstr("Cancelled after"));
  EXPECT_EQ(read_file(folder_ / "child"), "ended\n");
}

TEST_F(Running, ASecondCancelKillsAProgramThatIgnoresTheFirst) {
  find<gui::RunPanel>().set_grace(std::chrono::hours(1));
  prepare("trap 'echo ignored' TERM; echo ready; while :; do sleep 1; done");
  click_button("Run");
  wait_for_output("ready");
  click_button("Cancel the run");
  wait_for_output("ignored");
  EXPECT_THAT(visible_text(), HasSubstr("Stopping ./app"));
  click_button("Cancel the run");
  wait_for_end();
  EXPECT_THAT(visible_text(), HasSubstr("Cancelled after"));
}

TEST_F(Running, OneCancelKillsAProgramThatIgnoresItOnceTheGraceIsOver) {
  find<gui::RunPanel>().set_grace(std::chrono::milliseconds(1));
  prepare("trap '' TERM; echo ready; sleep 600");
  click_button("Run");
  wait_for_output("ready");
  click_button("Cancel the run");
  wait_for_end();
  EXPECT_THAT(visible_text(), HasSubstr("Cancelled after"));
}

TEST_F(Running, ASecondSignalThatStopsReplaysComesBeforeTheKill) {
  find<gui::RunPanel>().set_grace(std::chrono::milliseconds(500));
  prepare(
      R"(trap 'trap "echo stopped; exit" TERM' TERM; echo ready; while :; do sleep 0.05; done)");
  click_button("Run");
  wait_for_output("ready");
  click_button("Cancel the run");
  wait_for_end();
  EXPECT_THAT(visible_text(), HasSubstr("stopped\n"));
}

TEST_F(Running, ThePanelLeavesTheSourceLineInView) {
  window_.resize(1280, 720);
  prepare("");
  click_button("Run");
  wait_for_end();
  open(recording("addresses/tour_joined.gprof"), gui::View::kOverview);
  ASSERT_TRUE(find<gui::RunPanel>().isVisible());
  EXPECT_THAT(marked_line(), HasSubstr("// fault: bank-conflict"));
}

TEST_F(Running, BadRequestsKeepTheDialogOpenAndFailuresSayWhy) {
  prepare("");
  const auto refusal = [&] {
    click_button("Run");
    return QApplication::activeModalWidget() != nullptr ? visible_text() : "it ran";
  };
  fill("Arguments", "\"open");
  EXPECT_THAT(refusal(), HasSubstr("not closed"));
  fill("Arguments", " ");
  fill("Folder", (folder_ / "gone").c_str());
  EXPECT_THAT(refusal(), HasSubstr("There is no folder"));
  fill("Folder", folder_.path().c_str());
  find<QPlainTextEdit>("Environment").setPlainText("export A=1");
  EXPECT_THAT(refusal(), HasSubstr("must be NAME=value, and one is: export A=1"));
  find<QPlainTextEdit>("Environment").clear();
  const QByteArray path = qgetenv("PATH");
  qputenv("PATH", (folder_ / "gone").c_str());
  EXPECT_THAT(refusal(), HasSubstr("gprof-collect is neither beside"));
  qputenv("PATH", path);

  fill("Program", "./missing");
  click_button("Run");
  wait_for_end();
  EXPECT_THAT(visible_text(), AllOf(HasSubstr("status 127"), HasSubstr("No trace was recorded"),
                                    HasSubstr("./missing: no such file")));
  EXPECT_EQ(window_.current_tab(), nullptr);
}

TEST(RunText, ArgumentsSplitAtBlanksOutsideQuotes) {
  EXPECT_THAT(gui::split_arguments(R"( a  "b c"'d' '' e\ f "g\"\n" 'h\' *)"),
              ElementsAre("a", "b cd", "", "e f", R"(g"\n)", R"(h\)", "*"));
}

TEST(RunText, OutputLosesTerminalCodesAndJoinsSplitLetters) {
  gui::OutputView output;
  for (const char* piece : {"\033[3", "1mred\033[0m \xc3", "\xa9\r\n10%\r", "99%", "\r\n<b>"}) {
    output.add(piece);
  }
  EXPECT_EQ(output.toPlainText().toStdString(), "red \xc3\xa9\n99%\n<b>");
  output.add(QByteArray(70'000, 'x'));
  EXPECT_TRUE(output.toPlainText().contains("[4464 bytes are not shown]"));  // 70,000 - 2^16
}

}  // namespace
}  // namespace gprof::testing
