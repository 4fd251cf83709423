#pragma once

#include <QSplitter>

namespace gprof::gui {

inline constexpr const char* kLayoutSettings = "layout";

// Divides its room between two widgets, in the proportion that the user last gave it.
class Splitter : public QSplitter {
  Q_OBJECT

 public:
  // `name` is its key in the settings. `share` is the first widget's, until the user moves it.
  Splitter(const QString& name, Qt::Orientation orientation, QWidget* first, QWidget* second,
           double share);

  // While the user has not chosen, the first widget takes no more than its size hint.
  void fit_first();
  void share_out();

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  QString key_;
  double usual_share_;
  bool fits_first_ = false;
};

}  // namespace gprof::gui
