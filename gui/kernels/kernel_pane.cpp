#include "gui/kernels/kernel_pane.h"

#include <QBoxLayout>
#include <QEvent>
#include <QLineEdit>
#include <QPainter>
#include <QScopedValueRollback>
#include <QTableView>
#include <utility>

#include "analyzer/text/units.h"
#include "gui/kernels/kernel_model.h"
#include "gui/widgets/flat_header.h"
#include "gui/widgets/labels.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/row_delegate.h"

namespace gprof::gui {
namespace {

// A name comes after its colour on the timeline and its flag; a share has a bar behind it.
class KernelDelegate : public RowDelegate {
 public:
  KernelDelegate(const Document& document, QObject* parent)
      : RowDelegate(parent), document_(document) {}

  [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& option,
                               const QModelIndex& index) const override {
    const QFontMetrics& metrics = option.fontMetrics;
    int width = metrics.horizontalAdvance(index.data().toString()) + 2 * kCellPadding + 2;
    if (index.column() == KernelModel::kNameColumn) width += metrics.height() + 2 * kCellPadding;
    if (index.column() == KernelModel::kShareColumn) width += metrics.height();
    return {width, metrics.height()};
  }

 protected:
  void paint_content(QPainter& painter, const QRect& area, const QModelIndex& index,
                     const Theme& theme) const override {
    const Index kernel = index.data(KernelModel::kKernelRole).toUInt();
    const QColor colour = theme.kernel(document_.kernel_ranks[kernel]);
    const QString text = index.data().toString();
    QRect inside = area.adjusted(kCellPadding, 0, -kCellPadding, 0);
    if (index.column() == KernelModel::kNameColumn) {
      const int side = painter.fontMetrics().height();
      painter.fillRect(area.left() + 2, area.top() + 3, 4, area.height() - 7, colour);
      if (const std::optional<Severity> flag = document_.analysis.kernel_flags[kernel]) {
        paint_flag(
            painter,
            QRectF(inside.left() + 5, area.center().y() - side / 2.0 + 1, side - 1, side - 1),
            *flag, theme);
      }
      inside.setLeft(inside.left() + side + 2 * kCellPadding - 2);
      paint_text(painter, inside, text, theme.text, Qt::AlignLeft, Qt::ElideMiddle);
      return;
    }
    const QVariant number = index.data(KernelModel::kNumberRole);
    if (index.column() == KernelModel::kShareColumn && number.isValid()) {
      QRect bar = area.adjusted(kCellPadding, 3, -2, -4);
      bar.setWidth(qRound(bar.width() * number.toDouble()));
      painter.fillRect(bar, blend(theme.base, colour, 0.45));
    }
    paint_text(painter, inside, text, number.isValid() ? theme.text : theme.muted, Qt::AlignRight);
  }

 private:
  const Document& document_;
};

}  // namespace

KernelPane::KernelPane(const Document& document, Selection& selection)
    : Pane("Kernels"),
      document_(document),
      selection_(selection),
      order_(new KernelOrder(new KernelModel(document, this), this)),
      table_(new QTableView),
      filter_(new QLineEdit),
      count_(new LineLabel(LineLabel::Tone::kMuted)) {
  filter_->setPlaceholderText("Filter by name");
  filter_->setAccessibleName("Filter kernels");
  filter_->setClearButtonEnabled(true);
  filter_->setMaximumWidth(fontMetrics().averageCharWidth() * 32);
  header_->addWidget(count_, 1);
  header_->addWidget(filter_, 1);
  body_->addWidget(table_);
  setFocusProxy(table_);
  set_up_table();
  filter({});

  connect(filter_, &QLineEdit::textChanged, this, &KernelPane::filter);
  connect(filter_, &QLineEdit::returnPressed, this, [this] { choose(order_->index(0, 0)); });
  connect(table_, &QTableView::clicked, this, &KernelPane::choose);
  connect(table_, &QTableView::activated, this, &KernelPane::choose);
  // The arrow keys choose as a click does.
  connect(table_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [this](const QItemSelection& rows) {
            if (!following_ && !rows.isEmpty()) choose(rows.first().topLeft());
          });
  connect(&selection, &Selection::changed, this, &KernelPane::follow_selection);
}

void KernelPane::focus_filter() {
  filter_->setFocus();
  filter_->selectAll();
}

void KernelPane::set_up_table() {
  table_->setAccessibleName("Kernels");
  auto* header = new FlatHeader;
  table_->setHorizontalHeader(header);
  table_->setModel(order_);
  table_->setItemDelegate(new KernelDelegate(document_, table_));
  table_->setSelectionBehavior(QAbstractItemView::SelectRows);
  table_->setSelectionMode(QAbstractItemView::SingleSelection);
  table_->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
  table_->setVerticalScrollMode(QAbstractItemView::ScrollPerItem);
  table_->setTabKeyNavigation(false);
  table_->setShowGrid(false);
  table_->verticalHeader()->hide();
  table_->verticalHeader()->setMinimumSectionSize(1);
  table_->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 8);

  header->setResizeContentsPrecision(200);
  table_->resizeColumnsToContents();
  const int widest_name = fontMetrics().averageCharWidth() * 46;
  name_width_ = std::min(header->sectionSize(KernelModel::kNameColumn), widest_name);
  header->setSortIndicator(KernelModel::kTotalColumn, Qt::DescendingOrder);
  table_->setSortingEnabled(true);
  table_->viewport()->installEventFilter(this);
}

bool KernelPane::eventFilter(QObject* watched, QEvent* event) {
  // Later, since the table is in the middle of laying itself out.
  if (event->type() == QEvent::Resize) {
    QMetaObject::invokeMethod(this, &KernelPane::fit_table, Qt::QueuedConnection);
  }
  return Pane::eventFilter(watched, event);
}

// The names take up the slack, so that the edge does not cut 131,072 down to 131.
void KernelPane::fit_table() {
  QHeaderView& header = *table_->horizontalHeader();
  const int room = table_->viewport()->width();
  const int before = std::exchange(fitted_width_, room);
  if (before == room) return;
  if (before == 0) {  // a row was selected, and scrolled to, before the table had its size
    table_->scrollToTop();
    table_->scrollTo(table_->currentIndex());
  }
  int slack = room - name_width_;
  for (int column = 1; column < header.count() && header.sectionSize(column) <= slack; ++column) {
    slack -= header.sectionSize(column);
  }
  header.resizeSection(KernelModel::kNameColumn, name_width_ + std::max(slack, 0));
}

void KernelPane::choose(const QModelIndex& index) {
  if (!index.isValid()) return;
  selection_.select_kernel(index.data(KernelModel::kKernelRole).toUInt(),
                           Selection::Zoom::kToEvent);
}

void KernelPane::filter(const QString& text) {
  {
    const QScopedValueRollback following(following_, true);
    order_->setFilterFixedString(text.trimmed());
  }
  follow_selection();
  const std::size_t all = document_.analysis.kernels.size();
  const std::size_t matching = order_->rowCount();
  std::string count = all == 0 ? "none recorded" : analyzer::format_count(all);
  if (matching < all) count = analyzer::format_count(matching) + " of " + count;
  count_->setText(shown(count));
}

void KernelPane::follow_selection() {
  const QScopedValueRollback following(following_, true);
  QModelIndex index;
  if (const std::optional<Index> kernel = selection_.kernel()) {
    const auto rank = static_cast<int>(document_.kernel_ranks[*kernel]);
    index = order_->mapFromSource(order_->sourceModel()->index(rank, 0));
  }
  if (index.isValid()) {
    table_->selectRow(index.row());
  } else {
    table_->clearSelection();
  }
}

}  // namespace gprof::gui
