// Labels that show their text literally, and never make the window wider.
#pragma once

#include <QLabel>

namespace gprof::gui {

// One line. If it does not fit it is elided, and its tooltip has the rest.
class LineLabel : public QLabel {
 public:
  enum class Tone { kNormal, kStrong, kMuted };

  explicit LineLabel(Tone tone, const QString& text = {}, Qt::TextElideMode elide = Qt::ElideRight);

  [[nodiscard]] QSize minimumSizeHint() const override;

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

 private:
  Tone tone_;
  Qt::TextElideMode elide_;
};

LineLabel* heading_label(const QString& text, double scale);

// Wraps, and can be selected and copied.
QLabel* paragraph_label(const QString& text = {});

}  // namespace gprof::gui
