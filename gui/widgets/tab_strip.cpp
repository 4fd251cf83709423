#include "gui/widgets/tab_strip.h"

#include <QAbstractButton>
#include <QBoxLayout>
#include <QButtonGroup>
#include <QPainter>

#include "gui/widgets/theme.h"

namespace gprof::gui {
namespace {

class TabButton : public QAbstractButton {
 public:
  TabButton(const QString& title, QSize padding) : padding_(padding) {
    setText(title);
    setCheckable(true);
    setAttribute(Qt::WA_Hover);
    setFocusPolicy(Qt::TabFocus);
    setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Preferred);
  }

  [[nodiscard]] QSize sizeHint() const override {
    return QFontMetrics(in_bold(font())).size(0, text()) + padding_;
  }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    const Theme theme(palette());
    QPainter painter(this);
    painter.setFont(isChecked() ? in_bold(font()) : font());
    painter.setPen(isChecked() || underMouse() ? theme.text : blend(theme.muted, theme.text, 0.3));
    painter.drawText(rect(), Qt::AlignCenter, text());
    if (isChecked() || underMouse() || hasFocus()) {
      painter.fillRect(0, height() - 2, width(), 2, isChecked() ? theme.accent : theme.border);
    }
  }

 private:
  QSize padding_;
};

}  // namespace

TabStrip::TabStrip(Size size) : size_(size), buttons_(new QButtonGroup(this)) {
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(0, 0, 0, 0);
  row->setSpacing(2);
  connect(buttons_, &QButtonGroup::idClicked, this, &TabStrip::chosen);
}

void TabStrip::add_tab(const QString& title, const QString& tooltip) {
  auto* button = new TabButton(title, size_ == Size::kWindow ? QSize(24, 18) : QSize(12, 12));
  button->setToolTip(tooltip);
  buttons_->addButton(button, layout()->count());
  layout()->addWidget(button);
}

void TabStrip::set_current(int tab) {
  buttons_->button(tab)->setChecked(true);
}

}  // namespace gprof::gui
