#include "gui/widgets/splitter.h"

#include "gui/system/settings.h"

namespace gprof::gui {

Splitter::Splitter(const QString& name, Qt::Orientation orientation, QWidget* first,
                   QWidget* second, double share)
    : QSplitter(orientation), key_(QString(kLayoutSettings) + '/' + name), usual_share_(share) {
  setObjectName(name);
  addWidget(first);
  addWidget(second);
  setChildrenCollapsible(false);
  setHandleWidth(8);
  setFocusProxy(first);
  connect(this, &QSplitter::splitterMoved, this,
          [this] { remember(key_, 1.0 * sizes()[0] / std::max(sizes()[0] + sizes()[1], 1)); });
}

void Splitter::fit_first() {
  fits_first_ = true;
}

void Splitter::share_out() {
  const bool flat = orientation() == Qt::Horizontal;
  const int room = (flat ? width() : height()) - handleWidth();
  const double chosen = remembered(key_).toDouble();
  const bool has_chosen = chosen > 0 && chosen < 1;
  int first = qRound(room * (has_chosen ? chosen : usual_share_));
  if (fits_first_ && !has_chosen) {
    first = std::min(first, flat ? widget(0)->sizeHint().width() : widget(0)->sizeHint().height());
  }
  setSizes({first, room - first});
}

void Splitter::resizeEvent(QResizeEvent* event) {
  QSplitter::resizeEvent(event);
  share_out();
}

}  // namespace gprof::gui
