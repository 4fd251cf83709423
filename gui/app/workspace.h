#pragma once

#include <QWidget>
#include <array>
#include <memory>
#include <optional>

#include "gui/app/exporter.h"
#include "gui/charts/picture.h"
#include "gui/document/selection.h"
#include "gui/document/unfolder.h"
#include "gui/document/view.h"

class QLayout;
class QPushButton;
class QStackedWidget;

namespace gprof::gui {

class TabStrip;
class UnfoldStatus;

// The views of one file. Each is made when it is first shown.
class Workspace : public QWidget {
  Q_OBJECT

 public:
  explicit Workspace(std::shared_ptr<const Document> document);
  ~Workspace() override;

  // Folding or unfolding a rank replaces these two, and the pages.
  [[nodiscard]] const Document& document() const { return *document_; }
  [[nodiscard]] Selection& selection() { return *selection_; }
  [[nodiscard]] View view() const { return view_; }
  [[nodiscard]] QWidget* page() const { return pages_[static_cast<std::size_t>(view_)]; }

  void show_view(View view);
  bool show_tab(const QString& title);  // false if no pane of the view has one with that title
  void focus_search();  // the timeline's or the flame graph's, or else the tables' filter
  void compare_with(const std::filesystem::path& before);
  void export_as(const analyzer::ExportFormat& format) { exporter_.export_as(format); }
  void save_timeline(PictureFormat format);

 signals:
  void trial_wanted(const QString& launch, const QString& source);

 private:
  QLayout* make_heading();
  void make_selection();
  void show_range();
  QWidget* add_page(View view);
  void unfold_a_first_rank();
  void reveal_wanted_rank();
  void replace_document(const std::shared_ptr<const Document>& next);

  std::shared_ptr<const Document> first_;  // as it was opened
  std::shared_ptr<const Document> document_;
  std::unique_ptr<Selection> selection_;
  Unfolder unfolder_;
  Exporter exporter_;
  std::optional<Index> wanted_rank_;  // to scroll to, once the timeline has it
  View view_ = View::kOverview;
  TabStrip* titles_;
  QPushButton* range_button_;
  UnfoldStatus* status_;
  QStackedWidget* stack_;
  std::array<QWidget*, kViews.size()> pages_{};
};

}  // namespace gprof::gui
