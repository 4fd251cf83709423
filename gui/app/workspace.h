#pragma once

#include <QWidget>
#include <memory>

#include "gui/app/view.h"
#include "gui/document/selection.h"

class QButtonGroup;
class QLayout;
class QSplitter;
class QTabWidget;

namespace gprof::gui {

class FindingsPane;
class KernelPane;
class TimelinePane;

// All the panes of one document, and how each View arranges them.
class Workspace : public QWidget {
  Q_OBJECT

 public:
  explicit Workspace(std::shared_ptr<const Document> document);
  ~Workspace() override;

  [[nodiscard]] const Document& document() const { return *document_; }
  [[nodiscard]] Selection& selection() { return selection_; }

  void show_view(View view);
  void find_kernel();

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  QLayout* make_heading();
  void share_out_space();

  std::shared_ptr<const Document> document_;
  Selection selection_;
  View view_ = View::kOverview;
  bool shown_before_ = false;
  QButtonGroup* view_buttons_;
  TimelinePane* timeline_;
  FindingsPane* findings_;
  KernelPane* kernels_;
  QTabWidget* inspector_;  // the source and the details
  QSplitter* lists_;       // findings over kernels
  QSplitter* lower_;       // those beside the inspector
  QSplitter* whole_;       // the timeline over all that
};

}  // namespace gprof::gui
