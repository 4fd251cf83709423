#include "gui/findings/findings_pane.h"

#include <QBoxLayout>
#include <QListView>
#include <QPainter>
#include <QScopedValueRollback>
#include <algorithm>

#include "analyzer/text/units.h"
#include "gui/findings/finding_model.h"
#include "gui/widgets/labels.h"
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
    paint_right(second, FindingModel::kShareRole);
    paint_text(painter, second, text(Qt::DisplayRole), theme.text);
    QFont bold = painter.font();
    bold.setBold(true);
    painter.setFont(bold);
    paint_text(painter, first, text(FindingModel::kKernelRole), theme.text, Qt::AlignLeft,
               Qt::ElideMiddle);
  }
};

std::string count_by_severity(const std::vector<analyzer::Finding>& findings) {
  std::string text;
  for (const Severity severity : {Severity::kWarning, Severity::kNote}) {
    const auto count = std::ranges::count(findings, severity, &analyzer::Finding::severity);
    if (count == 0) continue;
    text += (text.empty() ? "" : ", ") + analyzer::counted(count, analyzer::name_of(severity));
  }
  return text;
}

}  // namespace

FindingsPane::FindingsPane(const Document& document, Selection& selection)
    : Pane("Findings"), selection_(selection), list_(new QListView) {
  const analyzer::Analysis& analysis = document.analysis;
  header_->addWidget(
      new LineLabel(LineLabel::Tone::kMuted, shown(count_by_severity(analysis.findings))), 1);
  body_->addWidget(list_);
  setFocusProxy(list_);
  list_->setAccessibleName("Findings");
  list_->setModel(new FindingModel(document, this));
  list_->setItemDelegate(new FindingDelegate(list_));
  list_->setUniformItemSizes(true);
  list_->setMinimumHeight(finding_height(fontMetrics()));
  list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  if (analysis.findings.empty()) {
    QLabel* remark = paragraph_label(shown(analyzer::no_findings_remark(analysis)));
    remark->setAlignment(Qt::AlignCenter);
    (new QVBoxLayout(list_->viewport()))->addWidget(remark);
  }

  connect(list_, &QListView::clicked, this, &FindingsPane::choose);
  connect(list_, &QListView::activated, this, &FindingsPane::choose);
  // The arrow keys choose as a click does.
  connect(list_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [this](const QItemSelection& rows) {
            if (!following_ && !rows.isEmpty()) choose(rows.first().topLeft());
          });
  connect(&selection, &Selection::changed, this, &FindingsPane::follow_selection);
}

QSize FindingsPane::sizeHint() const {
  const int rows = std::clamp(list_->model()->rowCount(), 1, 4);
  return {Pane::sizeHint().width(), header_->sizeHint().height() + 2 * list_->frameWidth() +
                                        rows * finding_height(fontMetrics())};
}

void FindingsPane::choose(const QModelIndex& index) {
  selection_.select_finding(index.row(), Selection::Zoom::kToEvent);
}

void FindingsPane::follow_selection() {
  const QScopedValueRollback following(following_, true);
  if (const std::optional<Index> finding = selection_.finding()) {
    list_->selectionModel()->setCurrentIndex(list_->model()->index(static_cast<int>(*finding), 0),
                                             QItemSelectionModel::ClearAndSelect);
  } else {
    list_->clearSelection();
  }
}

}  // namespace gprof::gui
