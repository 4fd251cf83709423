#pragma once

#include <QEvent>
#include <QWidget>
#include <functional>
#include <utility>

namespace gprof::gui {

// Puts off a widget's refresh while nobody can see it. The first is due from the start.
class WhenShown : public QObject {
 public:
  WhenShown(QWidget* widget, std::function<void()> refresh)
      : QObject(widget), widget_(widget), refresh_(std::move(refresh)) {
    widget->installEventFilter(this);
  }

  void request() {
    due_ = !widget_->isVisible();
    if (!due_) refresh_();
  }

  template <class Sender, class Signal>
  WhenShown* after(const Sender& sender, Signal signal) {
    connect(&sender, signal, this, &WhenShown::request);
    return this;
  }

 protected:
  bool eventFilter(QObject* /*watched*/, QEvent* event) override {
    if (event->type() == QEvent::Show && std::exchange(due_, false)) refresh_();
    return false;
  }

 private:
  QWidget* widget_;
  std::function<void()> refresh_;
  bool due_ = true;
};

}  // namespace gprof::gui
