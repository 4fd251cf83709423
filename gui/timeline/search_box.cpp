#include "gui/timeline/search_box.h"

#include <QBoxLayout>
#include <QKeyEvent>
#include <QLineEdit>
#include <QToolButton>

#include "analyzer/text/units.h"
#include "gui/timeline/timeline_canvas.h"
#include "gui/widgets/labels.h"
#include "gui/widgets/plain_text.h"

namespace gprof::gui {

SearchBox::SearchBox(const Document& document, Selection& selection, TimelineCanvas& canvas)
    : document_(document),
      selection_(selection),
      canvas_(canvas),
      text_(new QLineEdit),
      count_(new LineLabel(LineLabel::Tone::kMuted)),
      searching_(document, this) {
  text_->setPlaceholderText("Search the timeline");
  text_->setAccessibleName(text_->placeholderText());
  text_->setClearButtonEnabled(true);
  text_->setFixedWidth(fontMetrics().averageCharWidth() * 24);
  text_->installEventFilter(this);
  setFocusProxy(text_);
  connect(text_, &QLineEdit::textChanged, this, [this] { search(Step::kNone); });

  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(0, 0, 8, 0);
  row->setSpacing(0);
  row->addWidget(count_);
  row->addSpacing(8);
  row->addWidget(text_);
  for (const Step step : {Step::kPrevious, Step::kNext}) {
    const bool next = step == Step::kNext;
    auto* button = new QToolButton;
    button->setArrowType(next ? Qt::DownArrow : Qt::UpArrow);
    button->setText(next ? "Later match" : "Earlier match");
    button->setToolTip(button->text() + (next ? " (Enter, F3)" : " (Shift+Enter, Shift+F3)"));
    button->setShortcut(next ? QKeySequence(Qt::Key_F3) : QKeySequence(Qt::SHIFT | Qt::Key_F3));
    button->setAutoRaise(true);
    button->setFocusPolicy(Qt::NoFocus);
    connect(button, &QToolButton::pressed, this, [this, step] { search(step); });
    row->addWidget(button);
  }
}

bool SearchBox::eventFilter(QObject* /*watched*/, QEvent* event) {
  if (event->type() == QEvent::FocusIn) text_->selectAll();
  if (event->type() != QEvent::KeyPress) return false;
  const auto& press = *static_cast<QKeyEvent*>(event);
  if (press.key() == Qt::Key_Escape) {
    text_->clear();
    canvas_.setFocus();
    return true;
  }
  if (press.key() != Qt::Key_Return && press.key() != Qt::Key_Enter) return false;
  search(press.modifiers().testFlag(Qt::ShiftModifier) ? Step::kPrevious : Step::kNext);
  return true;
}

void SearchBox::search(Step step) {
  const std::string text = text_->text().trimmed().toStdString();
  if (text.empty()) {
    searching_.cancel();
    count_->clear();
    return canvas_.set_search(nullptr);
  }
  const auto filter = std::make_shared<const analyzer::NameFilter>(document_.tables, text);
  canvas_.set_search(filter);
  count_->setText("searching...");
  searching_.start(
      document_.events(),
      [&tables = document_.tables, filter, from = selection_.event_ref(),
       step](const Cancellation&) {
        return analyzer::find_event(tables, *filter, from, step == Step::kPrevious);
      },
      [this, step](const analyzer::SearchResult& result) { show_result(result, step); });
}

void SearchBox::show_result(const analyzer::SearchResult& result, Step step) {
  const QString scope = document_.is_partial() ? " (" + document_.scope() + ")" : "";
  if (!result.event) return count_->setText("no match" + scope);
  if (step == Step::kNone) {
    return count_->setText(shown(analyzer::counted(result.matches, "match", "matches")) + scope);
  }
  count_->setText(shown(analyzer::format_count(result.number) + " of " +
                        analyzer::format_count(result.matches)) +
                  scope);
  // The zoom is kept for as long as it shows the match well.
  constexpr double kReadableWidth = 4;
  const TimeScale& scale = canvas_.scene().scale;
  const double width = scale.width_of(analyzer::span_of(document_.tables, *result.event));
  const bool shows_well = width >= kReadableWidth && width <= scale.width;
  selection_.select_event(*result.event,
                          shows_well ? Selection::Zoom::kStay : Selection::Zoom::kToEvent);
  canvas_.bring_selection_into_view();
}

}  // namespace gprof::gui
