#include "gui/widgets/text_model.h"

#include <QHeaderView>

#include "gui/widgets/plain_text.h"

namespace gprof::gui {

void TextModel::set(std::vector<TextColumn> columns, std::vector<TextRow> rows) {
  beginResetModel();
  columns_ = std::move(columns);
  rows_ = std::move(rows);
  endResetModel();
}

int TextModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(rows_.size());
}

int TextModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(columns_.size());
}

QVariant TextModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  constexpr qsizetype kAlwaysFits = 24;
  const TextCell& cell = rows_[index.row()][index.column()];
  switch (role) {
    case Qt::DisplayRole:
      return cell.text;
    case Qt::ToolTipRole:
      return cell.text.size() > kAlwaysFits ? literal_html(cell.text) : QVariant();
    case Qt::TextAlignmentRole:
      return cell_alignment(columns_[index.column()].is_text);
    case kToneRole:
      return static_cast<int>(cell.tone);
    case kHeatRole:
      return cell.heat;
    default:
      return {};
  }
}

QVariant TextModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || section < 0 || section >= std::ssize(columns_)) return {};
  if (role == Qt::DisplayRole) return columns_[section].title;
  return role == Qt::TextAlignmentRole ? cell_alignment(columns_[section].is_text) : QVariant();
}

TextTable::TextTable(const QString& name, int wide_column, int least_letters)
    : Table(name), rows_(new TextModel(this)) {
  horizontalHeader()->setSectionsClickable(false);
  set_model(rows_, wide_column, least_letters);
}

void TextTable::set(std::vector<TextColumn> columns, std::vector<TextRow> rows) {
  rows_->set(std::move(columns), std::move(rows));
  measure_columns();
  updateGeometry();
}

}  // namespace gprof::gui
