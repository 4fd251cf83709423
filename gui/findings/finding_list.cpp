#include "gui/findings/finding_list.h"

#include <QApplication>
#include <QClipboard>
#include <QKeyEvent>
#include <QLabel>
#include <QPainter>
#include <QScopedValueRollback>
#include <algorithm>

#include "analyzer/text/units.h"
#include "gui/findings/finding_model.h"
#include "gui/widgets/pane.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/row_delegate.h"

namespace gprof::gui {
namespace {

int finding_height(const QFontMetrics& metrics) {
  return 2 * metrics.height() + 12;
}

// Two lines: the kernel and the place, then the evidence and what is at stake.
class FindingDelegate : public RowDelegate {
 public:
  using RowDelegate::RowDelegate;

  [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& option,
                               const QModelIndex& /*index*/) const override {
    return {1, finding_height(option.fontMetrics)};
  }

 protected:
  void paint_content(QPainter& painter, const QRect& area, const QModelIndex& index,
                     const Theme& theme) const override {
    constexpr int kGap = 9;
    const auto text = [&](int role) { return index.data(role).toString(); };
    const int line = painter.fontMetrics().height();
    const auto severity = static_cast<Severity>(index.data(FindingModel::kSeverityRole).toInt());
    paint_flag(painter, QRectF(area.left() + kGap, area.top() + 5, line, line), severity, theme);

    QRect first(area.left() + line + 2 * kGap, area.top() + 5, area.width() - line - 3 * kGap,
                line);
    QRect second = first.translated(0, line + 1);
    first.setRight(first.right() - kGap -
                   paint_text(painter, first.adjusted(first.width() * 3 / 5, 0, 0, 0),
                              text(FindingModel::kPlaceRole), theme.muted, Qt::AlignRight,
                              Qt::ElideMiddle));
    // It is shown whole or not at all, and leaves the evidence at least half the line.
    const QString stake = text(FindingModel::kStakeRole);
    if (painter.fontMetrics().horizontalAdvance(stake) < second.width() / 2) {
      second.setRight(second.right() - kGap -
                      paint_text(painter, second, stake, theme.muted, Qt::AlignRight));
    }
    paint_text(painter, second, text(Qt::DisplayRole), theme.text);
    painter.setFont(in_bold(painter.font()));
    paint_text(painter, first, text(FindingModel::kKernelRole), theme.text, Qt::AlignLeft,
               Qt::ElideMiddle);
  }
};

std::string count_by_severity(const std::vector<analyzer::Finding>& findings,
                              const Selection& selection) {
  std::string text;
  for (const Severity severity : {Severity::kWarning, Severity::kNote}) {
    const auto count = std::ranges::count(findings, severity, &analyzer::Finding::severity);
    if (count == 0) continue;
    const auto listed = std::ranges::count_if(findings, [&](const analyzer::Finding& finding) {
      return finding.severity == severity && selection.lists(finding);
    });
    if (!text.empty()) text += ", ";
    if (listed < count) text += std::to_string(listed) + " of ";
    text += analyzer::counted(count, analyzer::name_of(severity));
  }
  return text;
}

}  // namespace

FindingList::FindingList(const Document& document, Selection& selection)
    : document_(document), selection_(selection) {
  setAccessibleName("Findings");
  setModel(new FindingModel(document, selection, this));
  setItemDelegate(new FindingDelegate(this));
  setUniformItemSizes(true);
  setMinimumHeight(finding_height(fontMetrics()));
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);

  connect(this, &QListView::clicked, this, &FindingList::choose);
  connect(this, &QListView::activated, this, &FindingList::choose);
  // The arrow keys choose as a click does.
  connect(selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [this](const QItemSelection& rows) {
            if (!following_ && !rows.isEmpty()) choose(rows.first().topLeft());
          });
  connect(&selection, &Selection::changed, this, &FindingList::follow_selection);
  connect(&selection, &Selection::range_totals_changed, this, &FindingList::follow_range);
  follow_range();
  follow_selection();
}

QSize FindingList::sizeHint() const {
  const int rows = std::clamp(model()->rowCount(), 1, 4);
  return {QListView::sizeHint().width(), 2 * frameWidth() + rows * finding_height(fontMetrics())};
}

void FindingList::keyPressEvent(QKeyEvent* event) {
  if (!event->matches(QKeySequence::Copy) || !selection_.finding()) {
    return QListView::keyPressEvent(event);
  }
  const analyzer::Finding& finding = document_.analysis.findings[*selection_.finding()];
  QApplication::clipboard()->setText(
      currentIndex().data(Qt::AccessibleTextRole).toString() + '\n' +
      shown(analyzer::place_of(document_.trace, finding, /*whole_path=*/true)) + '\n' +
      shown(finding.message) + '\n' + shown(finding.advice) + '\n');
}

void FindingList::paintEvent(QPaintEvent* event) {
  QListView::paintEvent(event);
  QPainter painter(viewport());
  paint_paragraph(painter, viewport()->rect().adjusted(8, 0, -8, 0), accessibleDescription(),
                  Theme(palette()).muted);
}

void FindingList::choose(const QModelIndex& index) {
  selection_.select_finding(index.row(), Selection::Zoom::kToEvent);
}

void FindingList::follow_selection() {
  const QScopedValueRollback following(following_, true);
  if (const std::optional<Index> finding = selection_.finding()) {
    selectionModel()->setCurrentIndex(model()->index(static_cast<int>(*finding), 0),
                                      QItemSelectionModel::ClearAndSelect);
  } else {
    clearSelection();
  }
}

void FindingList::follow_range() {
  const std::vector<analyzer::Finding>& findings = document_.analysis.findings;
  bool any = false;
  for (int row = 0; row < std::ssize(findings); ++row) {
    const bool ran = selection_.lists(findings[row]);
    setRowHidden(row, !ran);
    any = any || ran;
  }
  const std::string remark = findings.empty() ? analyzer::no_findings_remark(document_.analysis)
                                              : "No kernel with a finding ran in the range.";
  setAccessibleDescription(any ? QString() : shown(remark));
}

QWidget* findings_pane(const Document& document, Selection& selection) {
  auto* pane = new Pane("Findings", new FindingList(document, selection));
  const auto counts = [&document, &selection] {
    return shown(count_by_severity(document.analysis.findings, selection));
  };
  QLabel* remark = pane->add_remark(counts());
  QObject::connect(&selection, &Selection::range_totals_changed, remark,
                   [remark, counts] { remark->setText(counts()); });
  return pane;
}

}  // namespace gprof::gui
