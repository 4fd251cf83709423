#include "gui/document/load_job.h"

#include <QCoreApplication>
#include <QThreadPool>
#include <atomic>
#include <utility>

#include "gui/widgets/plain_text.h"

namespace gprof::gui {

struct LoadJob::State {
  std::atomic<double> share = 0;
  std::atomic<bool> cancelled = false;
  std::atomic<bool> done = false;  // the worker owns the two below until this is set
  std::shared_ptr<const Document> document;
  std::string error;

  void load(const std::filesystem::path& path) {
    try {
      document = load_document(path, [this](double reached) {
        share = reached;
        return !cancelled;
      });
    } catch (const format::TraceError& unreadable) {
      error = unreadable.what();
    } catch (const std::bad_alloc&) {
      error = "there is not enough memory to open " + path.string();
    } catch (const std::exception& other) {
      error = "cannot open " + path.string() + ": " + other.what();
    }
    done = true;
  }
};

LoadJob::LoadJob(const std::filesystem::path& path) : state_(std::make_shared<State>()) {
  constexpr int kPollMilliseconds = 15;
  connect(&timer_, &QTimer::timeout, this, &LoadJob::poll);
  timer_.start(kPollMilliseconds);
  workers().start([state = state_, path] { state->load(path); });
}

LoadJob::~LoadJob() {
  state_->cancelled = true;
}

QThreadPool& LoadJob::workers() {
  static auto* pool = new QThreadPool(QCoreApplication::instance());
  return *pool;
}

void LoadJob::poll() {
  if (!state_->done) {
    emit progressed(state_->share);
    return;
  }
  timer_.stop();
  if (state_->document) {
    emit loaded(std::exchange(state_->document, nullptr));
  } else {
    emit failed(shown(state_->error));
  }
}

}  // namespace gprof::gui
