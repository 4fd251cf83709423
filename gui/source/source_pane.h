#pragma once

#include <QFrame>

#include "analyzer/queries/code_profile.h"
#include "gui/document/selection.h"

class QCheckBox;
class QComboBox;
class QLabel;
class QToolButton;
class QVBoxLayout;

namespace gprof::gui {

class AccessDiagram;
class Callout;
class InstructionTable;
class ScrolledText;
class SourceView;
class TimelineCanvas;

// The selected finding's evidence and advice, over its source line and that line's machine code,
// or over the line on the host.
class SourcePane : public QFrame {
  Q_OBJECT

 public:
  // Only a wide one has instructions beside the source; in the others they stand in for it.
  enum class Room { kNarrow, kWide, kUnderTimeline };

  SourcePane(const Document& document, Selection& selection, Room room);

  [[nodiscard]] QSize minimumSizeHint() const override;

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  void lay_out();
  [[nodiscard]] int least_code_height() const;
  void share_height();
  void follow_selection();
  void show_selected();
  void show_finding(const analyzer::Finding& finding);
  void show_kernel(const analyzer::ShapeStats& shape);
  void show_nothing(const std::string& why);
  void show_example(const std::string& why_no_line);
  void add_example(const std::string& why_no_line);  // on a timeline, in place of the code
  void load_profile(const analyzer::ShapeStats* shape, Index sample, analyzer::CodeMeasure wanted);
  void show_measure();
  // `problem` says why there is no source, or why it may mislead.
  void show_code(const analyzer::Location& location, std::optional<Severity> severity,
                 const std::string& problem);
  void mark(const analyzer::Location& location, bool in_instructions);
  void ask_for_trial();

  // These are in source_pane_host.cpp.
  void add_host_controls();
  void show_host_card(const analyzer::HostPlace& line);
  void offer_host_code();  // in place of the kernel's, where that says less
  void show_host_code(const analyzer::HostPlace& line);
  void choose_host_line(std::uint32_t number);

  const Document& document_;
  Selection& selection_;
  Room room_;
  analyzer::CodeProfile profile_;
  analyzer::Location marked_;
  std::optional<bool> wants_host_;  // the user's choice, for this selection
  bool shows_host_ = false;
  bool keeps_scroll_ = false;
  QVBoxLayout* column_;
  Callout* card_;
  QLabel* title_;
  ScrolledText* words_;
  QLabel* evidence_;
  QLabel* advice_;
  QWidget* controls_;
  QLabel* place_;
  QComboBox* measure_;
  QCheckBox* with_sass_;
  QComboBox* period_;  // of the times beside host code
  QCheckBox* on_host_;
  QToolButton* try_fix_;
  QToolButton* to_timeline_;
  ScrolledText* caveats_;
  QLabel* caveat_;
  QWidget* code_;
  SourceView* view_;
  InstructionTable* instructions_;
  AccessDiagram* diagram_;
  QLabel* absence_;                    // in place of the code
  TimelineCanvas* example_ = nullptr;  // the same, for a finding that has no line
};

}  // namespace gprof::gui
