#include "gui/widgets/scrolled_text.h"

#include <QBoxLayout>
#include <QScrollBar>
#include <algorithm>

#include "gui/widgets/labels.h"

namespace gprof::gui {

ScrolledText::ScrolledText() {
  auto* paragraphs = new QWidget;
  auto* column = new QVBoxLayout(paragraphs);
  column->setContentsMargins(0, 0, 0, 0);
  column->setSpacing(5);
  setWidget(paragraphs);
  setWidgetResizable(true);
  setFrameShape(QFrame::NoFrame);
  setFocusPolicy(Qt::NoFocus);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  paragraphs->setAutoFillBackground(false);
  viewport()->setAutoFillBackground(false);
}

QLabel* ScrolledText::add_paragraph() {
  QLabel* label = paragraph_label();
  label->setAlignment(Qt::AlignTop);
  widget()->layout()->addWidget(label);
  return label;
}

void ScrolledText::scroll_to_top() {
  verticalScrollBar()->setValue(0);
}

int ScrolledText::fit(int width, int most) {
  const int line = fontMetrics().lineSpacing();
  const int needed = std::max(widget()->layout()->totalHeightForWidth(width), 0);
  const int taken = needed <= most ? needed : std::max(most, 0) / line * line;
  // Left to itself, a bar that is there would wrap the text so that it stays needed.
  setVerticalScrollBarPolicy(taken < needed ? Qt::ScrollBarAlwaysOn : Qt::ScrollBarAlwaysOff);
  setFixedHeight(taken);
  setVisible(taken > 0);
  return taken;
}

}  // namespace gprof::gui
