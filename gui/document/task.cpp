#include "gui/document/task.h"

#include <QCoreApplication>
#include <QMetaMethod>
#include <QThreadPool>

#include "gui/system/messages.h"
#include "gui/widgets/plain_text.h"

namespace gprof::gui {
namespace {

int busy_tasks = 0;

// Apart from the loaders, and wide enough that an export or a comparison holds up no table.
QThreadPool& task_workers() {
  static QThreadPool* pool = [] {
    auto* made = new QThreadPool(QCoreApplication::instance());
    made->setMaxThreadCount(std::max(made->maxThreadCount(), 6));
    return made;
  }();
  return *pool;
}

}  // namespace

struct Task::State {
  Cancellation cancelled = false;
  std::atomic<bool> done = false;  // the worker owns the two below until this is set
  std::function<void()> finish;
  std::string error;

  void work(const Steps& steps) {
    try {
      if (!cancelled) finish = steps(cancelled);
    } catch (const std::bad_alloc&) {
      error = "there is not enough memory";
    } catch (const std::exception& other) {
      error = other.what();
    }
    done = true;
  }
};

Task::Task(const Document& document, QWidget* owner) : document_(document), owner_(owner) {
  connect(&timer_, &QTimer::timeout, this, &Task::poll);
}

Task::~Task() {
  cancel();
}

void Task::cancel() {
  if (!state_) return;
  state_->cancelled = true;
  state_.reset();
  timer_.stop();
  --busy_tasks;
}

bool Task::any_busy() {
  return busy_tasks > 0;
}

void Task::run(std::size_t events, const Steps& steps) {
  constexpr std::size_t kMostAtOnce = 100'000;  // a few milliseconds
  constexpr int kPollMilliseconds = 10;
  cancel();
  state_ = std::make_shared<State>();
  ++busy_tasks;
  if (events <= kMostAtOnce) {
    state_->work(steps);
    return poll();
  }
  timer_.start(kPollMilliseconds);
  task_workers().start(
      [state = state_, steps, kept = document_.shared_from_this()] { state->work(steps); });
}

void Task::poll() {
  if (!state_->done) return;
  const std::shared_ptr<State> state = state_;
  cancel();
  if (state->finish) return state->finish();
  if (isSignalConnected(QMetaMethod::fromSignal(&Task::failed))) {
    emit failed(shown(state->error));
  } else {
    tell(owner_, "That did not work", shown(state->error));
  }
}

}  // namespace gprof::gui
