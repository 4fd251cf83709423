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

// Two lines: the kernel and its share, then the evidence and the place.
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
    const auto paint_right = [&](QRect& row, int role) {
      const int used = paint_text(painter, row.adjusted(row.width() * 3 / 5, 0, 0, 0), text(role),
                                  theme.muted, Qt::AlignRight, Qt::ElideMiddle);
      row.setRight(row.right() - used - kGap);
    };
    paint_right(first, FindingModel::kPlaceRole);
    const int needed = painter.fontMetrics().horizontalAdvance(text(Qt::DisplayRole) +
                                                               text(FindingModel::kShareRole));
    if (needed + kGap < second.width()) paint_right(second, FindingModel::kShareRole);
    paint_text(painter, second, text(Qt::DisplayRole), theme.text);
    painter.setFont(in_bold(painter.font()));
    paint_text(painter, first, text(FindingModel::kKernelRole), theme.text, Qt::AlignLeft,
               Qt::ElideMiddle);
  }
};

// `totals` are of the selected range, if there is one.
bool is_in_range(const analyzer::Finding& finding, const analyzer::WindowTotals* totals) {
  return totals == nullptr || finding.kernel == analyzer::kNone ||
         totals->kernels[finding.kernel].timing.launches > 0;
}

std::string count_by_severity(const std::vector<analyzer::Finding>& findings,
                              const analyzer::WindowTotals* totals) {
  std::string text;
  for (const Severity severity : {Severity::kWarning, Severity::kNote}) {
    const auto count = std::ranges::count(findings, severity, &analyzer::Finding::severity);
    if (count == 0) continue;
    const auto listed = std::ranges::count_if(findings, [&](const analyzer::Finding& finding) {
      return finding.severity == severity && is_in_range(finding, totals);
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
  setModel(new FindingModel(document, this));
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
  painter.setPen(Theme(palette()).muted);
  painter.drawText(viewport()->rect().adjusted(8, 0, -8, 0), Qt::AlignCenter | Qt::TextWordWrap,
                   accessibleDescription());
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
  const analyzer::WindowTotals* totals = selection_.range_totals();
  const std::vector<analyzer::Finding>& findings = document_.analysis.findings;
  bool any = false;
  for (int row = 0; row < std::ssize(findings); ++row) {
    const bool ran = is_in_range(findings[row], totals);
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
    return shown(count_by_severity(document.analysis.findings, selection.range_totals()));
  };
  QLabel* remark = pane->add_remark(counts());
  QObject::connect(&selection, &Selection::range_totals_changed, remark,
                   [remark, counts] { remark->setText(counts()); });
  return pane;
}

}  // namespace gprof::gui
