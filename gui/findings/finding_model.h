#pragma once

#include <QAbstractListModel>

#include "gui/document/selection.h"

namespace gprof::gui {

// A row for each of Analysis::findings, in their order. The display text is the title.
class FindingModel : public QAbstractListModel {
 public:
  enum Role { kSeverityRole = Qt::UserRole, kKernelRole, kPlaceRole, kStakeRole };

  FindingModel(const Document& document, const Selection& selection, QObject* parent);

  [[nodiscard]] int rowCount(const QModelIndex& parent) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;

 private:
  const Document& document_;
  const Selection& selection_;
};

}  // namespace gprof::gui
