#include "gui/run/run_panel.h"

#include <unistd.h>

#include <QBoxLayout>
#include <QDir>
#include <QProgressBar>
#include <QPushButton>
#include <csignal>

#include "analyzer/text/units.h"
#include "collector/format/trace_header.h"
#include "gui/run/output_view.h"
#include "gui/run/run_dialog.h"
#include "gui/run/trial_dialog.h"
#include "gui/system/files.h"
#include "gui/system/settings.h"
#include "gui/widgets/labels.h"
#include "gui/widgets/plain_text.h"

namespace gprof::gui {
namespace {

constexpr int kTickMilliseconds = 100;
constexpr int kGraceMilliseconds = 3000;

std::uint64_t recorded_bytes(const std::filesystem::path& trace) {
  std::uint64_t bytes = QFileInfo(name_of_path(trace)).size();
  for (const QFileInfo& part :
       QDir(name_of_path(format::parts_folder(trace))).entryInfoList(QDir::Files)) {
    bytes += part.size();
  }
  return bytes;
}

// Notes `trace` as the program's last whole run, and returns the one before, if it is still there.
std::optional<std::filesystem::path> exchange_last_run(const RunRequest& request,
                                                       const std::filesystem::path& trace) {
  QVariantMap traces = remembered("run/last-traces").toMap();  // by program
  traces.removeIf(
      [](QVariantMap::iterator entry) { return !QFileInfo::exists(entry.value().toString()); });
  const QString program = QDir::cleanPath(QDir(request.folder).absoluteFilePath(request.program));
  const std::filesystem::path last = path_of(traces.value(program).toString());
  // The name of a trace that was deleted can be given out again, to another program's.
  traces.removeIf(
      [&](QVariantMap::iterator entry) { return path_of(entry.value().toString()) == trace; });
  traces[program] = name_of_path(trace);
  remember("run/last-traces", traces);
  return last.empty() || last == trace ? std::nullopt : std::optional(last);
}

// By the exit code of gprof-replay.
QString verdict_of_trial(int status) {
  if (status == 0) return "The outputs agree. Finished";
  return status == 1 ? "The outputs DIFFER. Finished" : "The outputs were not compared. Ended";
}

}  // namespace

RunPanel::RunPanel()
    : Pane("Run"),
      state_(new LineLabel(LineLabel::Tone::kNormal)),
      busy_(new QProgressBar),
      cancel_(new QPushButton("Cancel the run")),
      again_(new QPushButton("Run again")),
      hide_(new QPushButton("Hide")),
      output_(new OutputView) {
  busy_->setRange(0, 0);  // how long a program will run is not known
  busy_->setFixedSize(120, 10);
  state_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  header_->addWidget(state_, 1);
  header_->addWidget(busy_);
  for (QPushButton* button : {cancel_, again_, hide_}) header_->addWidget(button);
  body_->setContentsMargins(10, 0, 10, 10);
  body_->addWidget(output_, 1);

  process_.setProcessChannelMode(QProcess::MergedChannels);
  process_.setStandardInputFile(QProcess::nullDevice());
  // In a group of its own, so that cancelling reaches all that the program has started.
  process_.setChildProcessModifier([] { ::setsid(); });
  killer_.setInterval(kGraceMilliseconds);
  connect(&process_, &QProcess::finished, this, &RunPanel::finish);
  connect(&process_, &QProcess::errorOccurred, this, [this](QProcess::ProcessError error) {
    if (error != QProcess::FailedToStart) return;
    ticker_.stop();
    show_state("Cannot start " + process_.program() + ": " + process_.errorString());
  });
  connect(&ticker_, &QTimer::timeout, this, &RunPanel::show_progress);
  connect(&killer_, &QTimer::timeout, this, [this] {
    // gprof-collect replays after a first signal. A second stops that, and keeps the trace whole.
    signal_program(std::exchange(reminded_, true) ? SIGKILL : SIGTERM);
  });
  connect(cancel_, &QPushButton::clicked, this, &RunPanel::cancel);
  connect(again_, &QPushButton::clicked, this, &RunPanel::run_again);
  connect(hide_, &QPushButton::clicked, this, &QWidget::hide);
}

RunPanel::~RunPanel() {
  process_.disconnect(this);
  for (const int signal : {SIGTERM, SIGTERM, SIGKILL}) {
    if (!running()) break;
    signal_program(signal);
    process_.waitForFinished(kGraceMilliseconds / 2);
  }
}

void RunPanel::ask_and_run() {
  auto* dialog = new RunDialog(last_request(), window());
  connect(dialog, &QDialog::accepted, this, [this, dialog] { run(dialog->request()); });
  dialog->open();
}

// A trial's own trace leads to no launch file, or to that of the same trial.
void RunPanel::ask_and_try(const QString& launch, const QString& source) {
  const bool goes_on = !trial_.launch.isEmpty() && source == trial_.source &&
                       (launch == trial_.launch || !QFileInfo::exists(launch));
  auto* dialog = new TrialDialog(goes_on ? trial_ : TrialRequest{launch, source}, window());
  connect(dialog, &QDialog::accepted, this, [this, dialog] { run(dialog->request()); });
  dialog->open();
}

void RunPanel::run_again() {
  if (!before_.empty()) return run(TrialRequest(trial_));
  const RunRequest request = request_.program.isEmpty() ? last_request() : request_;
  request.program.isEmpty() ? ask_and_run() : run(request);
}

void RunPanel::cancel() {
  if (!running()) return;
  signal_program(std::exchange(cancelled_, true) ? SIGKILL : SIGTERM);
  killer_.start();
  show_progress();
}

void RunPanel::run(const RunRequest& request) {
  if (!start([&] { return command_for(request); })) return;
  remember_request(request_ = request);
  if (running()) show_progress();
}

void RunPanel::run(const TrialRequest& request) {
  if (!start([&] { return command_for(request); })) return;
  trial_ = request;
  if (running()) show_progress();
}

bool RunPanel::start(const std::function<RunCommand()>& make_command) {
  if (running()) return false;
  show();
  output_->start_afresh();
  RunCommand command;
  try {
    command = make_command();
  } catch (const BadRequest& problem) {
    show_state(problem.what());
    return false;
  }
  trace_ = path_of(command.trace);
  before_ = path_of(command.before);
  cancelled_ = reminded_ = false;
  process_.setWorkingDirectory(command.folder);
  process_.setProcessEnvironment(command.environment);
  clock_.start();
  ticker_.start(kTickMilliseconds);
  process_.start(command.program, command.arguments);
  return true;
}

void RunPanel::show_progress() {
  if (process_.bytesAvailable() > 0) output_->add(process_.readAll());
  const QString what = before_.empty() ? request_.program : QFileInfo(trial_.launch).fileName();
  show_state((cancelled_ ? "Stopping " : "Running ") + what + ": " +
             QString::number(static_cast<double>(clock_.elapsed()) / 1000, 'f', 1) + " s, " +
             shown(analyzer::format_bytes(recorded_bytes(trace_))) + " recorded");
}

void RunPanel::finish(int status, QProcess::ExitStatus how) {
  ticker_.stop();
  killer_.stop();
  output_->add(process_.readAll());
  const bool whole = !cancelled_ && how == QProcess::NormalExit && status == 0;
  QString text = "Exited with status " + QString::number(status);
  if (how == QProcess::CrashExit) text = "Ended by a signal";
  if (whole || cancelled_) text = whole ? "Finished" : "Cancelled";
  text += " after " + shown(analyzer::format_duration(clock_.nsecsElapsed())) + ". ";
  const bool has_trace = QFileInfo::exists(name_of_path(trace_));
  const bool has_verdict =
      !before_.empty() && has_trace && !cancelled_ && how == QProcess::NormalExit;
  if (has_verdict) text = verdict_of_trial(status) + text.mid(text.indexOf(" after "));
  show_state(text + (has_trace ? "The trace is " + name_of_path(trace_)
                               : "No trace was recorded; the output says why."));
  if (!has_trace) return;
  if (!before_.empty()) {
    emit recorded(trace_, has_verdict ? std::optional(before_) : std::nullopt);
  } else {
    emit recorded(trace_, whole ? exchange_last_run(request_, trace_) : std::nullopt);
  }
}

void RunPanel::show_state(const QString& text) {
  state_->setText(shown(text.toStdString()));
  busy_->setVisible(running());
  cancel_->setVisible(running());
  again_->setVisible(!running());
  hide_->setVisible(!running());
  emit state_changed();
}

void RunPanel::signal_program(int signal) {
  const auto leader = static_cast<pid_t>(process_.processId());
  // Just after the start, it has no group yet.
  if (leader > 0 && ::kill(-leader, signal) != 0) ::kill(leader, signal);
}

}  // namespace gprof::gui
