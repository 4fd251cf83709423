#pragma once

#include <map>
#include <vector>

#include "analyzer/queries/graph_totals.h"
#include "gui/document/selection.h"
#include "gui/widgets/text_model.h"

namespace gprof::gui {

// Each CUDA graph that ran in the selected range, over its nodes.
class GraphTable : public TextTable {
 public:
  GraphTable(const Document& document, Selection& selection);

  void set_filter(const QString& text) override;

 protected:
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void fold_or_unfold(int row);
  void count();
  void list_rows();

  const Document& document_;
  const Selection& selection_;
  std::vector<analyzer::GraphTotal> graphs_;
  std::vector<EventRef> examples_;       // one for each row
  std::map<int, std::size_t> headings_;  // the graph, by its row
  std::vector<bool> is_unfolded_;        // for each graph
  bool by_time_ = false;
  QString filter_;
  Task counting_;
};

}  // namespace gprof::gui
