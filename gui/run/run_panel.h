#pragma once

#include <QElapsedTimer>
#include <QProcess>
#include <QTimer>
#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>

#include "gui/run/run_request.h"
#include "gui/widgets/pane.h"

class QLabel;
class QProgressBar;
class QPushButton;

namespace gprof::gui {

class OutputView;

// Runs gprof-collect or gprof-replay, and shows its output and how far it has come.
class RunPanel : public Pane {
  Q_OBJECT

 public:
  RunPanel();
  ~RunPanel() override;

  [[nodiscard]] bool running() const { return process_.state() != QProcess::NotRunning; }

  void ask_and_run();
  void ask_and_try(const QString& launch, const QString& source);
  void run_again();  // asks, if there has been no run
  void cancel();     // asks the program to end, and kills it if it does not
  // How long a cancelled program has to end.
  void set_grace(std::chrono::milliseconds grace) { killer_.setInterval(grace); }

 signals:
  void state_changed();
  // `before` is the last whole run of the same program, if this one is whole too.
  void recorded(const std::filesystem::path& trace,
                const std::optional<std::filesystem::path>& before);

 private:
  void run(const RunRequest& request);
  void run(const TrialRequest& request);
  // False if there is no such command, or another runs.
  bool start(const std::function<RunCommand()>& make_command);
  void show_progress();
  void finish(int status, QProcess::ExitStatus how);
  void show_state(const QString& text);
  void signal_program(int signal);

  QLabel* state_;
  QProgressBar* busy_;
  QPushButton* cancel_;
  QPushButton* again_;
  QPushButton* hide_;
  OutputView* output_;
  QProcess process_;
  QTimer ticker_;
  QTimer killer_;
  QElapsedTimer clock_;
  RunRequest request_;
  TrialRequest trial_;
  std::filesystem::path trace_;
  std::filesystem::path before_;  // not empty if the last run was a trial
  bool cancelled_ = false;
  bool reminded_ = false;  // it has had a second SIGTERM
};

}  // namespace gprof::gui
