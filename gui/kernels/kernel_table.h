#pragma once

#include "gui/document/selection.h"
#include "gui/widgets/table.h"

namespace gprof::gui {

class KernelOrder;

// A row for each kernel that ran in the selected range.
class KernelTable : public Table {
  Q_OBJECT

 public:
  KernelTable(const Document& document, Selection& selection);

  void set_filter(const QString& text) override;

 private:
  void follow_selection();

  const Document& document_;
  const Selection& selection_;
  KernelOrder* order_;
  QString filter_;
};

// "28", or "3 of 28".
QString count_of_all(std::uint64_t count, std::uint64_t all);

// What an empty table says. `what` is a plural.
QString why_empty(const QString& what, std::uint64_t all, bool filtered, bool in_range);

}  // namespace gprof::gui
