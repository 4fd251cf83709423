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
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  connect(dialog, &QDialog::accepted, this, [this, dialog] { run(dialog->request()); });
  dialog->open();
}

void RunPanel::run_again() {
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
  if (running()) return;
  show();
  output_->start_afresh();
  RunCommand command;
  try {
    command = command_for(request);
  } catch (const BadRequest& problem) {
    return show_state(problem.what());
  }
  remember_request(request_ = request);
  trace_ = path_of(command.trace);
  cancelled_ = reminded_ = false;
  process_.setWorkingDirectory(command.folder);
  process_.setProcessEnvironment(command.environment);
  clock_.start();
  ticker_.start(kTickMilliseconds);
  process_.start(command.collector, command.arguments);
  if (running()) show_progress();
}

void RunPanel::show_progress() {
  if (process_.bytesAvailable() > 0) output_->add(process_.readAll());
  show_state((cancelled_ ? "Stopping " : "Running ") + request_.program + ": " +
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
  show_state(text + (has_trace ? "The trace is " + name_of_path(trace_)
                               : "No trace was recorded; the output says why."));
  if (has_trace) emit recorded(trace_, whole ? exchange_last_run(request_, trace_) : std::nullopt);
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
