#pragma once

#include <QAbstractTableModel>
#include <QSortFilterProxyModel>

#include "gui/document/document.h"

namespace gprof::gui {

// A row for each of Analysis::kernels.
class KernelModel : public QAbstractTableModel {
 public:
  static constexpr int kNameColumn = 0;
  static constexpr int kTotalColumn = 1;
  static constexpr int kShareColumn = 2;

  enum Role {
    kNumberRole = Qt::UserRole,  // the value behind a cell; invalid where there is none
    kKernelRole,                 // the position in Trace::kernels
    kSearchRole,                 // every name of the kernel
  };

  KernelModel(const Document& document, QObject* parent);

  [[nodiscard]] int rowCount(const QModelIndex& parent) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
  [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation,
                                    int role) const override;

 private:
  const Document& document_;
};

// Filters by any part of a name. What is unknown sorts last in both directions.
class KernelOrder : public QSortFilterProxyModel {
 public:
  KernelOrder(KernelModel* kernels, QObject* parent);

 protected:
  [[nodiscard]] bool lessThan(const QModelIndex& left, const QModelIndex& right) const override;
};

}  // namespace gprof::gui
