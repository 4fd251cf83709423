#pragma once

#include <QObject>
#include <QTimer>
#include <atomic>
#include <functional>
#include <memory>

#include "gui/document/document.h"

namespace gprof::gui {

using Cancellation = std::atomic<bool>;

// Work on a document that may take too long for the UI thread. Starting again, or destroying the
// task, drops the work that is under way, without waiting for it.
class Task : public QObject {
  Q_OBJECT

 public:
  static constexpr std::size_t kAlwaysLong = SIZE_MAX;

  // Unless failed() is connected, a failure is told in a box over `owner`.
  Task(const Document& document, QWidget* owner);
  ~Task() override;

  // `work` takes a Cancellation, and may use only the document and what it has captured by value.
  // `done` gets its result on the UI thread: at once, if there are few `events` to go through.
  template <class Work, class Done>
  void start(std::size_t events, Work work, Done done) {
    run(events, [work, done](const Cancellation& cancelled) -> std::function<void()> {
      auto result = std::make_shared<decltype(work(cancelled))>(work(cancelled));
      return [done, result] { done(std::move(*result)); };
    });
  }
  void cancel();

  [[nodiscard]] bool busy() const { return state_ != nullptr; }
  [[nodiscard]] static bool any_busy();

 signals:
  void failed(const QString& message);

 private:
  struct State;
  using Steps = std::function<std::function<void()>(const Cancellation&)>;

  void run(std::size_t events, const Steps& steps);
  void poll();

  const Document& document_;
  QWidget* owner_;
  std::shared_ptr<State> state_;
  QTimer timer_;
};

}  // namespace gprof::gui
