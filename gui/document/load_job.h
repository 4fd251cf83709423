#pragma once

#include <QObject>
#include <QTimer>
#include <filesystem>
#include <memory>

#include "gui/document/document.h"

class QThreadPool;

namespace gprof::gui {

// Loads a document on a worker thread. Destroying the job cancels it, without waiting.
class LoadJob : public QObject {
  Q_OBJECT

 public:
  explicit LoadJob(const std::filesystem::path& path);
  ~LoadJob() override;

  // Not Qt's global pool: painting waits for that one, so loads in it would freeze the window.
  static QThreadPool& workers();

 signals:
  void progressed(double share);
  void loaded(const std::shared_ptr<const gprof::gui::Document>& document);
  void failed(const QString& message);

 private:
  struct State;

  void poll();

  // The worker shares only this, so it can outlive the job.
  std::shared_ptr<State> state_;
  QTimer timer_;
};

}  // namespace gprof::gui
