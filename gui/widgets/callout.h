#pragma once

#include <QWidget>
#include <optional>

#include "analyzer/rules/finding.h"

namespace gprof::gui {

// A tinted box with a flag at its left. Its contents margins leave room for the flag.
class Callout : public QWidget {
 public:
  Callout();

  // With none, the box is neutral.
  void set_severity(std::optional<analyzer::Severity> severity);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  std::optional<analyzer::Severity> severity_;
};

}  // namespace gprof::gui
