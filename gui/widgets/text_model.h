#pragma once

#include <QAbstractTableModel>
#include <vector>

#include "gui/widgets/table.h"

namespace gprof::gui {

struct TextColumn {
  QString title;
  bool is_text = false;
};

struct TextCell {
  QString text;
  CellTone tone = CellTone::kNormal;
  double heat = 0;
};

using TextRow = std::vector<TextCell>;

// Rows that are worded beforehand. A long cell's tooltip is its text.
class TextModel : public QAbstractTableModel {
 public:
  using QAbstractTableModel::QAbstractTableModel;

  void set(std::vector<TextColumn> columns, std::vector<TextRow> rows);

  [[nodiscard]] int rowCount(const QModelIndex& parent) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
  [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation,
                                    int role) const override;

 private:
  std::vector<TextColumn> columns_;
  std::vector<TextRow> rows_;
};

class TextTable : public Table {
  Q_OBJECT

 public:
  explicit TextTable(const QString& name, int wide_column = 0, int least_letters = 22);

  void set(std::vector<TextColumn> columns, std::vector<TextRow> rows);

 private:
  TextModel* rows_;
};

}  // namespace gprof::gui
