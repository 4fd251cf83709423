#pragma once

#include <QWidget>

class QHBoxLayout;
class QVBoxLayout;

namespace gprof::gui {

// A titled part of the window: a row of controls over its content.
class Pane : public QWidget {
 public:
  explicit Pane(const QString& title);

 protected:
  QHBoxLayout* header_;
  QVBoxLayout* body_;
};

}  // namespace gprof::gui
