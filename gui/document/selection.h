#pragma once

#include <QObject>
#include <optional>

#include "gui/document/document.h"

namespace gprof::gui {

// What is selected in one document. Panes talk to this, and never to each other. A finding, its
// kernel and one launch of it are selected together, whichever of them was chosen.
class Selection : public QObject {
  Q_OBJECT

 public:
  enum class Zoom { kStay, kToEvent };

  explicit Selection(const Document& document) : document_(document) {}

  [[nodiscard]] std::optional<Index> finding() const { return finding_; }
  [[nodiscard]] std::optional<Index> kernel() const { return kernel_; }
  [[nodiscard]] std::optional<EventRef> event_ref() const { return event_; }

  void select_finding(Index finding, Zoom zoom);
  void select_kernel(Index kernel, Zoom zoom);
  void select_event(EventRef event, Zoom zoom);
  void clear();

 signals:
  void changed();
  // These two follow changed().
  void zoom_wanted();
  void finding_chosen();

 private:
  void set_launch(std::optional<Index> launch);
  void announce(Zoom zoom);

  const Document& document_;
  std::optional<Index> finding_;
  std::optional<Index> kernel_;
  std::optional<EventRef> event_;
};

}  // namespace gprof::gui
