#include "gui/widgets/pane.h"

#include <QBoxLayout>
#include <QStackedWidget>

#include "gui/widgets/labels.h"
#include "gui/widgets/tab_strip.h"

namespace gprof::gui {

Pane::Pane(const QString& title, QWidget* content)
    : header_(new QHBoxLayout), body_(new QVBoxLayout(this)) {
  setAccessibleName(title);
  header_->setContentsMargins(title.isEmpty() ? 0 : 2, 0, 0, 2);
  header_->setSpacing(8);
  header_->addStrut(fontMetrics().height() + 12);
  if (!title.isEmpty()) {
    auto* label = new LineLabel(LineLabel::Tone::kStrong, title);
    label->setMinimumWidth(label->sizeHint().width());
    header_->addWidget(label);
  }
  body_->setContentsMargins(0, 0, 0, 0);
  body_->setSpacing(0);
  body_->addLayout(header_);
  if (content == nullptr) return;
  body_->addWidget(content, 1);
  setFocusProxy(content);
}

QLabel* Pane::add_remark(const QString& text) {
  auto* label = new LineLabel(LineLabel::Tone::kMuted, text);
  header_->addWidget(label, 1);
  return label;
}

TabbedPane::TabbedPane()
    : Pane({}), titles_(new TabStrip(TabStrip::Size::kPane)), contents_(new QStackedWidget) {
  header_->addWidget(titles_, 0, Qt::AlignLeft);
  body_->addWidget(contents_, 1);
  connect(titles_, &TabStrip::chosen, this, [this](int tab) {
    contents_->setCurrentIndex(tab);
    contents_->currentWidget()->setFocus();
  });
  connect(contents_, &QStackedWidget::currentChanged, this, [this](int tab) {
    if (tab >= 0) titles_->set_current(tab);
  });
}

void TabbedPane::add_tab(const QString& title, QWidget* content) {
  titles_->add_tab(title);
  contents_->addWidget(content);
}

void TabbedPane::show_tab(QWidget* content) {
  contents_->setCurrentWidget(content);
}

QWidget* framed(QWidget* content, int margin) {
  auto* frame = new QFrame;
  frame->setFrameShape(QFrame::StyledPanel);
  frame->setBackgroundRole(QPalette::Base);
  frame->setAutoFillBackground(true);
  frame->setFocusProxy(content);
  auto* layout = new QVBoxLayout(frame);
  layout->setContentsMargins(margin, margin, margin, margin);
  layout->addWidget(content);
  return frame;
}

}  // namespace gprof::gui
