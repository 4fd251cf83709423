#pragma once

#include "gui/run/request_dialog.h"
#include "gui/run/run_request.h"

namespace gprof::gui {

// Asks which kept launch to run, and what to change in it.
class TrialDialog : public RequestDialog {
  Q_OBJECT

 public:
  TrialDialog(const TrialRequest& request, QWidget* parent);

  [[nodiscard]] TrialRequest request() const;

 private:
  void check() override { command_for(request()); }

  std::vector<std::pair<QLineEdit*, QString TrialRequest::*>> fields_;
};

}  // namespace gprof::gui
