#pragma once

#include "gui/run/request_dialog.h"
#include "gui/run/run_request.h"

class QComboBox;
class QPlainTextEdit;

namespace gprof::gui {

// Asks what to profile.
class RunDialog : public RequestDialog {
  Q_OBJECT

 public:
  RunDialog(const RunRequest& request, QWidget* parent);

  [[nodiscard]] RunRequest request() const;

 private:
  void check() override { command_for(request()); }

  QLineEdit* program_;
  QLineEdit* arguments_;
  QLineEdit* folder_;
  QPlainTextEdit* environment_;
  QComboBox* mode_;
  QLineEdit* kept_;
};

}  // namespace gprof::gui
