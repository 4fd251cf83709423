#include "gui/source/source_pane.h"

#include <QBoxLayout>
#include <QStackedWidget>

#include "analyzer/text/units.h"
#include "gui/source/source_view.h"
#include "gui/widgets/callout.h"
#include "gui/widgets/labels.h"
#include "gui/widgets/plain_text.h"

namespace gprof::gui {
namespace {

QString capitalised(std::string_view text) {
  QString result = shown(text);
  if (!result.isEmpty()) result[0] = result[0].toUpper();
  return result;
}

void set_or_hide(QLabel* label, const QString& text) {
  label->setText(text);
  label->setVisible(!text.isEmpty());
}

std::string why_no_source_counts(const Document& document, const analyzer::KernelStats& kernel) {
  for (const analyzer::NotMeasured& entry : document.analysis.not_measured) {
    if (entry.shape == kernel.main_shape().shape && entry.what == format::kWhatSource) {
      return "Its source counts were not measured: " + entry.reason;
    }
  }
  return "Its source counts were not measured.";
}

}  // namespace

SourcePane::SourcePane(const Document& document, Selection& selection)
    : document_(document),
      selection_(selection),
      card_(new Callout),
      title_(new LineLabel(LineLabel::Tone::kStrong)),
      evidence_(paragraph_label()),
      advice_(paragraph_label()),
      place_(new LineLabel(LineLabel::Tone::kMuted, {}, Qt::ElideLeft)),
      caveat_(paragraph_label()),
      pages_(new QStackedWidget),
      view_(new SourceView(document)),
      absence_(paragraph_label()) {
  setBackgroundRole(QPalette::Base);
  setAutoFillBackground(true);
  auto* card_lines = new QVBoxLayout(card_);
  card_lines->setContentsMargins(0, 0, 0, 0);
  card_lines->setSpacing(5);
  card_lines->addWidget(title_);
  card_lines->addWidget(evidence_);
  card_lines->addWidget(advice_);

  absence_->setAlignment(Qt::AlignCenter);
  pages_->addWidget(view_);
  pages_->addWidget(absence_);
  pages_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(6, 6, 6, 6);
  layout->setSpacing(5);
  layout->addWidget(card_);
  layout->addWidget(place_);
  layout->addWidget(caveat_);
  layout->addWidget(pages_, 1);

  connect(&selection, &Selection::changed, this, &SourcePane::follow_selection);
  connect(view_, &SourceView::flag_clicked, this, [&selection](Index finding) {
    selection.select_finding(finding, Selection::Zoom::kToEvent);
  });
  follow_selection();
}

void SourcePane::follow_selection() {
  card_->setVisible(selection_.finding() || selection_.kernel());
  if (selection_.finding()) {
    show_finding(document_.analysis.findings[*selection_.finding()]);
  } else if (selection_.kernel()) {
    show_kernel(*selection_.kernel());
  } else {
    show_source({}, std::nullopt, "Select a finding or a kernel to see its source.");
  }
}

void SourcePane::show_finding(const analyzer::Finding& finding) {
  card_->set_severity(finding.severity);
  title_->setText(capitalised(finding.title));
  std::string evidence = finding.message;
  if (finding.time_at_stake) {
    evidence += " At stake: up to " + analyzer::format_duration(*finding.time_at_stake) + ".";
  }
  evidence_->setText(shown(evidence));
  set_or_hide(advice_, shown(finding.advice));
  if (finding.kernel == analyzer::kNone) {
    return show_source({}, std::nullopt, "This finding is about the whole run, and has no line.");
  }
  if (finding.scope != analyzer::Scope::kLine && finding.location.source == analyzer::kNone) {
    return show_source({}, std::nullopt, "This finding is about a launch, and has no line.");
  }
  show_source(finding.location, finding.severity,
              analyzer::source_problem_of(document_.trace, finding));
  set_or_hide(place_, shown(analyzer::place_of(document_.trace, finding, /*whole_path=*/true)));
}

void SourcePane::show_kernel(Index kernel) {
  const analyzer::KernelStats& stats = document_.stats_of(kernel);
  const bool measured = !stats.main_shape().source_samples.empty();
  card_->set_severity(std::nullopt);
  title_->setText(shown(document_.trace.kernels[kernel].label));
  evidence_->setText(
      shown(measured ? "Measured, with no findings."
                     : "Findings are unknown. " + why_no_source_counts(document_, stats)));
  advice_->hide();

  // The words for a place in the source come with a finding, so borrow an empty one.
  const std::optional<analyzer::Location> location = analyzer::location_of(document_.trace, stats);
  const analyzer::Finding at{.location = location.value_or(analyzer::Location{}), .kernel = kernel};
  show_source(at.location, std::nullopt,
              measured || location ? analyzer::source_problem_of(document_.trace, at)
                                   : "A trace holds the source of measured kernels only.");
  if (location) {
    set_or_hide(place_, shown(analyzer::place_of(document_.trace, at, /*whole_path=*/true)));
  }
}

void SourcePane::show_source(const analyzer::Location& location, std::optional<Severity> severity,
                             const std::string& problem) {
  const bool has_text =
      location.source != analyzer::kNone && !document_.trace.sources[location.source].text.empty();
  place_->hide();
  set_or_hide(caveat_, has_text ? capitalised(problem) : QString());
  if (has_text) {
    pages_->setCurrentWidget(view_);
    view_->show_line(location, severity);
  } else {
    pages_->setCurrentWidget(absence_);
    absence_->setText(capitalised(problem));
  }
}

}  // namespace gprof::gui
