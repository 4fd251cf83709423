#include "gui/widgets/pane.h"

#include <QBoxLayout>

#include "gui/widgets/labels.h"

namespace gprof::gui {

Pane::Pane(const QString& title) : header_(new QHBoxLayout), body_(new QVBoxLayout(this)) {
  setAccessibleName(title);
  auto* label = new LineLabel(LineLabel::Tone::kStrong, title);
  label->setMinimumSize(label->sizeHint().width(), fontMetrics().height() + 10);
  header_->setContentsMargins(2, 0, 0, 2);
  header_->setSpacing(8);
  header_->addWidget(label);
  body_->setContentsMargins(0, 0, 0, 0);
  body_->setSpacing(0);
  body_->addLayout(header_);
}

}  // namespace gprof::gui
