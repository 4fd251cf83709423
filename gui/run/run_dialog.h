#pragma once

#include <QDialog>

#include "gui/run/run_request.h"

class QComboBox;
class QLabel;
class QLineEdit;
class QPlainTextEdit;

namespace gprof::gui {

class Callout;

// Asks what to profile. It stays open, with the reason, until the request makes a command.
class RunDialog : public QDialog {
  Q_OBJECT

 public:
  RunDialog(const RunRequest& request, QWidget* parent);

  [[nodiscard]] RunRequest request() const;
  void accept() override;

 private:
  QLineEdit* program_;
  QLineEdit* arguments_;
  QLineEdit* folder_;
  QPlainTextEdit* environment_;
  QComboBox* mode_;
  Callout* problem_card_;
  QLabel* problem_;
};

}  // namespace gprof::gui
