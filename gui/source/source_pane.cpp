#include "gui/source/source_pane.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QToolButton>

#include "analyzer/present/explain.h"
#include "analyzer/queries/counter_plots.h"
#include "analyzer/stats/judged_time.h"
#include "analyzer/stats/statistics.h"
#include "analyzer/text/kernel_names.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"
#include "gui/source/access_diagram.h"
#include "gui/source/instruction_table.h"
#include "gui/source/source_view.h"
#include "gui/system/files.h"
#include "gui/system/settings.h"
#include "gui/timeline/timeline_canvas.h"
#include "gui/widgets/callout.h"
#include "gui/widgets/labels.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/scrolled_text.h"
#include "gui/widgets/splitter.h"
#include "gui/widgets/when_shown.h"

namespace gprof::gui {
namespace {

constexpr const char* kSassSetting = "layout/sass";

void set_or_hide(QLabel* label, const QString& text) {
  label->setText(text);
  label->setVisible(!text.isEmpty());
}

// Says which shape the figures are of, if its kernel has others.
std::string name_shape(const Document& document, Index shape) {
  if (shape == analyzer::kNone) return {};
  const analyzer::Shape& named = document.trace.shapes[shape];
  const std::size_t shapes = document.stats_of(named.kernel).shapes.size();
  if (shapes == 1) return {};
  return "This is about " + analyzer::describe_shape(named) + ", one of the kernel's " +
         analyzer::counted(shapes, "shape") + ". ";
}

std::string what_counts_show(const Document& document, const analyzer::ShapeStats& shape) {
  const std::vector<analyzer::NotMeasured>& gaps = document.analysis.not_measured;
  const auto gap = std::ranges::find_if(gaps, [&](const analyzer::NotMeasured& entry) {
    return entry.shape == shape.shape && is_about_source(entry);
  });
  if (gap == gaps.end()) return "Measured, with no findings.";
  const std::string reason = analyzer::safe_text(gap->reason) + ".";
  if (shape.source_samples.empty()) {
    return "Findings are unknown. Its source counts were not measured: " + reason;
  }
  const auto share = analyzer::share_of(shape.source_time, basis_of(shape).work().value_or(0));
  return "No findings in launches that take " + analyzer::format_or(share, analyzer::format_share) +
         " of its time. The others were not measured: " + reason;
}

std::string kernel_remark(const Document& document, const analyzer::ShapeStats& shape) {
  std::string text = what_counts_show(document, shape);
  if (const auto* fault = document.trace.fault_of(document.trace.shapes[shape.shape].kernel)) {
    text = (fault->suspects.size() == 1 ? "It faulted with " : "It may have faulted with ") +
           analyzer::safe_text(fault->error) + ". " + text;
  }
  if (!shape.stalls) return text;
  return text + " Warps were " +
         analyzer::describe_stall(document.trace, *shape.stalls, shape.stalls->reasons.front()) +
         ".";
}

}  // namespace

SourcePane::SourcePane(const Document& document, Selection& selection, Room room)
    : document_(document),
      selection_(selection),
      room_(room),
      column_(new QVBoxLayout(this)),
      card_(new Callout),
      title_(new LineLabel(LineLabel::Tone::kStrong)),
      words_(new ScrolledText),
      evidence_(words_->add_paragraph()),
      advice_(words_->add_paragraph()),
      controls_(new QWidget),
      place_(new LineLabel(LineLabel::Tone::kMuted, {}, Qt::ElideLeft)),
      measure_(new QComboBox),
      with_sass_(new QCheckBox("Machine code")),
      period_(new QComboBox),
      on_host_(new QCheckBox("Host line")),
      try_fix_(new QToolButton),
      to_timeline_(new QToolButton),
      caveats_(new ScrolledText),
      caveat_(caveats_->add_paragraph()),
      view_(new SourceView(document)),
      instructions_(new InstructionTable(document)),
      diagram_(new AccessDiagram),
      absence_(paragraph_label()) {
  code_ = new Splitter("code", Qt::Horizontal, view_, instructions_, 0.54);
  lay_out();
  add_host_controls();
  (new WhenShown(this, [this] { follow_selection(); }))
      ->after(selection, &Selection::changed)
      ->after(selection, &Selection::range_changed);
  connect(view_, &SourceView::flag_clicked, this, [&selection](Index finding) {
    selection.select_finding(finding, Selection::Zoom::kToEvent);
  });
  connect(view_, &SourceView::line_clicked, this, [this](const analyzer::Location& location) {
    shows_host_ ? choose_host_line(location.line) : mark(location, true);
  });
  connect(instructions_, &Table::chosen, this, [this](const QModelIndex& index) {
    const analyzer::Location& location = instructions_->location_at(index.row());
    if (document_.has_text(location) && view_->isVisible())
      view_->show_line(location, std::nullopt);
    mark(location, false);
  });
  connect(to_timeline_, &QToolButton::clicked, this, [&selection] {
    emit selection.view_wanted(View::kTimeline);
    emit selection.zoom_wanted();
  });
  connect(try_fix_, &QToolButton::clicked, this, &SourcePane::ask_for_trial);
  connect(measure_, &QComboBox::activated, this, &SourcePane::show_measure);
  connect(with_sass_, &QCheckBox::clicked, this, [this](bool wanted) {
    remember(kSassSetting, wanted);
    follow_selection();
  });
}

void SourcePane::lay_out() {
  setFrameShape(QFrame::StyledPanel);
  setBackgroundRole(QPalette::Base);
  setAutoFillBackground(true);
  auto* card_lines = new QVBoxLayout(card_);
  card_lines->setContentsMargins(0, 0, 0, 0);
  card_lines->setSpacing(5);
  card_lines->addWidget(title_);
  card_lines->addWidget(words_);

  measure_->setAccessibleName("Counts in the margin");
  measure_->setToolTip("What the margin counts, for one launch");
  measure_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  with_sass_->setChecked(remembered(kSassSetting, true).toBool());
  place_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  auto* controls = new QHBoxLayout(controls_);
  controls->setContentsMargins(0, 0, 0, 0);
  controls->setSpacing(12);
  controls->addWidget(measure_);
  controls->addWidget(period_);
  controls->addWidget(place_, 1);
  controls->addWidget(on_host_);
  controls->addWidget(with_sass_);
  try_fix_->setText("Try a fix...");
  try_fix_->setToolTip("Run your edited kernel on the inputs of a kept launch, and compare");
  controls->addWidget(try_fix_);
  controls->addWidget(to_timeline_);

  absence_->setAlignment(Qt::AlignCenter);
  for (QWidget* filler : {code_, static_cast<QWidget*>(absence_)}) {
    filler->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  }
  column_->setContentsMargins(6, 6, 6, 6);
  column_->setSpacing(5);
  column_->addWidget(card_);
  column_->addWidget(controls_);
  column_->addWidget(caveats_);
  column_->addWidget(code_, 1);
  column_->addWidget(absence_, 1);
  column_->addWidget(diagram_);
}

// Not what it holds now, which gives way in share_height().
QSize SourcePane::minimumSizeHint() const {
  const QMargins margins = contentsMargins() + column_->contentsMargins();
  return {controls_->minimumSizeHint().width() + margins.left() + margins.right(),
          least_code_height() + margins.top() + margins.bottom()};
}

void SourcePane::resizeEvent(QResizeEvent* event) {
  QFrame::resizeEvent(event);
  const bool narrow = width() < fontMetrics().averageCharWidth() * 60;
  to_timeline_->setText(narrow ? "Timeline" : "Show on the timeline");
  share_height();
}

int SourcePane::least_code_height() const {
  return 3 * view_->fontMetrics().lineSpacing() + 12;
}

// The code's few lines come first. Then each of the rest takes from what is left.
void SourcePane::share_height() {
  const QRect room = contentsRect().marginsRemoved(column_->contentsMargins());
  const int gap = column_->spacing();
  int left = room.height() - least_code_height();
  const auto give = [&](QWidget* widget, bool wanted, int height) {
    widget->setVisible(wanted && height + gap <= left);
    if (!widget->isHidden()) left -= height + gap;
  };
  const auto give_text = [&](ScrolledText* text, int width, int most) {
    if (const int taken = text->fit(width, most - gap); taken > 0) left -= taken + gap;
  };
  const QMargins edge = card_->contentsMargins();
  give(card_, selection_.finding() || selection_.kernel() || selection_.host_line(),
       edge.top() + title_->sizeHint().height() + edge.bottom());
  give(controls_, true, controls_->sizeHint().height());
  give_text(caveats_, room.width(), std::max(left / 3, std::min(left, 2 * fontMetrics().height())));
  give_text(words_, room.width() - edge.left() - edge.right(), card_->isHidden() ? 0 : left);
  diagram_->fit(room.width(), left - gap);
}

void SourcePane::follow_selection() {
  wants_host_.reset();
  show_selected();
}

void SourcePane::show_selected() {
  to_timeline_->setVisible(selection_.event_ref() && room_ != Room::kUnderTimeline);
  if (example_ != nullptr) example_->hide();
  words_->scroll_to_top();
  if (selection_.finding()) {
    show_finding(document_.analysis.findings[*selection_.finding()]);
  } else if (selection_.kernel()) {
    show_kernel(*selection_.shape());
  } else if (selection_.host_line()) {
    show_host_card(*selection_.host_line());
  } else {
    show_nothing("Select a finding or a kernel to see its source.");
  }
  offer_host_code();
  try_fix_->setVisible(room_ == Room::kWide && selection_.kernel() && !shows_host_ &&
                       marked_.source != analyzer::kNone);
  share_height();
}

// gprof-collect keeps a launch beside its trace, under the kernel's own name.
void SourcePane::ask_for_trial() {
  const std::string name =
      analyzer::qualified_name(document_.trace.kernels[selection_.kernel().value()].name);
  const std::string file = name.substr(name.rfind(':') + 1) + ".launch";
  const std::string source =
      marked_.source != analyzer::kNone ? document_.trace.sources[marked_.source].path : "";
  emit selection_.trial_wanted(name_of_path(document_.trace.path.parent_path() / file),
                               name_of_path(source));
}

void SourcePane::show_finding(const analyzer::Finding& finding) {
  card_->set_severity(finding.severity);
  title_->setText(capitalised(finding.title));
  std::string evidence = name_shape(document_, finding.shape) + finding.message;
  for (const analyzer::Location& call : finding.inlined_at)
    evidence +=
        " Inlined at " + place_of(document_.trace, analyzer::Finding{.location = call}) + ".";
  if (finding.time_at_stake) {
    evidence += (selection_.range() ? " At stake in the whole run: up to " : " At stake: up to ") +
                analyzer::format_duration(*finding.time_at_stake) + ".";
    if (finding.likely_gain)
      evidence +=
          " A fix is likely to save " + analyzer::format_duration(*finding.likely_gain) + ".";
  }
  evidence_->setText(shown(evidence));
  set_or_hide(advice_, shown(finding.advice));
  if (finding.kernel == analyzer::kNone) {
    return show_example("This finding is about the whole run, and has no line.");
  }
  if (finding.scope == analyzer::Scope::kKernel) {
    return show_nothing("This finding is about the whole kernel: the file holds no lines.");
  }
  if (finding.scope != analyzer::Scope::kLine && finding.location.source == analyzer::kNone) {
    return show_example("This finding is about a launch, and has no line.");
  }
  const std::vector<analyzer::ShapeStats>& shapes = document_.stats_of(finding.kernel).shapes;
  const auto shape = std::ranges::find(shapes, finding.shape, &analyzer::ShapeStats::shape);
  load_profile(shape == shapes.end() ? nullptr : &*shape, finding.sample,
               analyzer::measure_behind(finding));
  show_code(finding.location, finding.severity,
            analyzer::source_problem_of(document_.trace, finding));
}

void SourcePane::show_kernel(const analyzer::ShapeStats& shape) {
  const analyzer::KernelStats& stats = document_.kernel_with(shape);
  const Index kernel = stats.kernel;
  card_->set_severity(std::nullopt);
  title_->setText(shown(document_.trace.kernels[kernel].label));
  evidence_->setText(shown(name_shape(document_, shape.shape) + kernel_remark(document_, shape)));
  advice_->hide();

  std::optional<analyzer::Location> location = analyzer::location_of(document_.trace, stats);
  if (shape.stalls) location = shape.stalls->lines.front().location;
  if (!location && shape.source_samples.empty()) {
    return show_nothing(!document_.trace.coverage.measurements
                            ? "An imported file holds no source."
                            : "A trace holds the source of measured kernels only.");
  }
  load_profile(&shape, analyzer::kNone, analyzer::CodeMeasure::kStalls);
  // The words for a place in the source come with a finding, so borrow an empty one.
  const analyzer::Finding at{.location = location.value_or(analyzer::Location{}), .kernel = kernel};
  show_code(at.location, std::nullopt, analyzer::source_problem_of(document_.trace, at));
}

void SourcePane::show_nothing(const std::string& why) {
  load_profile(nullptr, analyzer::kNone, {});
  show_code({}, std::nullopt, why);
}

void SourcePane::show_example(const std::string& why_no_line) {
  show_nothing(why_no_line);
  if (selection_.host_line()) return;  // which takes its place
  add_example(why_no_line);
}

void SourcePane::add_example(const std::string& why_no_line) {
  if (!selection_.event_ref() || room_ == Room::kUnderTimeline) return;
  if (example_ == nullptr) {
    example_ = new TimelineCanvas(document_, selection_);
    example_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    column_->insertWidget(column_->indexOf(absence_), example_, 1);
  }
  absence_->hide();
  place_->setText(shown(why_no_line) + " An example:");
  example_->show();
  // Later, since it has yet to get its size and to follow the selection itself.
  QMetaObject::invokeMethod(example_, &TimelineCanvas::show_neighbours, Qt::QueuedConnection);
}

void SourcePane::load_profile(const analyzer::ShapeStats* shape, Index sample,
                              analyzer::CodeMeasure wanted) {
  profile_ = shape == nullptr ? analyzer::CodeProfile()
                              : analyzer::code_profile(document_.trace, *shape, sample);
  measure_->clear();
  for (const analyzer::CodeMeasure measure : profile_.measures) {
    QString name = capitalised(name_of(measure));
    if (profile_.launches > 1) name += QString(", in %1 graph nodes").arg(profile_.launches);
    measure_->addItem(name, static_cast<int>(measure));
  }
  measure_->setCurrentIndex(std::max(measure_->findData(static_cast<int>(wanted)), 0));
  measure_->setVisible(measure_->count() > 0);
}

void SourcePane::show_measure() {
  const auto measure = profile_.measures.empty() ? analyzer::CodeMeasure::kSectors
                                                 : profile_.measures[measure_->currentIndex()];
  view_->show_counts(profile_, measure);
  if (instructions_->isHidden()) return;
  instructions_->show_profile(profile_, measure);
  instructions_->show_location(marked_);
}

void SourcePane::show_code(const analyzer::Location& location, std::optional<Severity> severity,
                           const std::string& problem) {
  const bool has_text = document_.has_text(location);
  const bool lacks_sass = !profile_.has_sass && !profile_.instructions.empty();
  const bool has_room = has_text && room_ == Room::kWide;
  const bool offers_sass = has_room && profile_.has_sass;
  const bool has_code = has_text || !profile_.instructions.empty();
  with_sass_->setVisible(offers_sass);
  view_->setVisible(has_text);
  instructions_->setVisible(has_text ? offers_sass && with_sass_->isChecked() : has_code);
  code_->setVisible(has_code);
  QString caveat = has_code ? capitalised(problem) : QString();
  if (lacks_sass && (has_room || !has_text)) {
    if (!caveat.isEmpty()) caveat += ". ";
    caveat += shown(analyzer::why_no_sass(profile_));
  }
  set_or_hide(caveat_, caveat);
  set_or_hide(absence_, has_code ? QString() : capitalised(problem));
  mark(location, false);
  show_measure();
  if (has_text) view_->show_line(location, severity, !keeps_scroll_);
}

void SourcePane::mark(const analyzer::Location& location, bool in_instructions) {
  marked_ = location;
  const bool known = location.source != analyzer::kNone || location.function != 0;
  const analyzer::Finding at{.location = location, .kernel = selection_.kernel().value_or(0)};
  place_->setText(known ? shown(analyzer::place_of(document_.trace, at, /*whole_path=*/true)) : "");
  if (in_instructions && instructions_->isVisible()) instructions_->show_location(location);
  if (room_ == Room::kUnderTimeline) return;  // too low for it
  diagram_->show_pattern(analyzer::pattern_near(document_.trace, profile_, location));
  share_height();
}

}  // namespace gprof::gui
