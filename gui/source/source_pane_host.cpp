// The part of SourcePane that shows the user's code on the host, with its times in the margin.
#include <QCheckBox>
#include <QComboBox>
#include <QScopedValueRollback>

#include "analyzer/present/step_wording.h"
#include "analyzer/queries/host_code.h"
#include "analyzer/stats/host/place_wording.h"
#include "gui/source/source_pane.h"
#include "gui/source/source_view.h"
#include "gui/widgets/callout.h"
#include "gui/widgets/labels.h"
#include "gui/widgets/plain_text.h"

namespace gprof::gui {

void SourcePane::add_host_controls() {
  period_->setAccessibleName("Times in the margin");
  period_->addItems({"A mean steady step", "The whole run"});
  period_->setCurrentIndex(analyzer::leads_with_steps(document_.analysis) ? 0 : 1);
  on_host_->setToolTip("Show the line that launched the kernel, and not the kernel's own code");
  connect(period_, &QComboBox::activated, this, &SourcePane::show_selected);
  connect(on_host_, &QCheckBox::clicked, this, [this](bool wanted) {
    wants_host_ = wanted;
    show_selected();
  });
}

void SourcePane::show_host_card(const analyzer::HostPlace& line) {
  card_->set_severity(std::nullopt);
  title_->setText(
      shown(analyzer::place_in_words(line) + (line.line == 0 ? "" : " in " + line.function)));
  evidence_->setText(shown(analyzer::describe_line(document_.analysis, line)));
  advice_->hide();
  show_nothing({});
}

void SourcePane::offer_host_code() {
  const std::optional<analyzer::HostPlace>& line = selection_.host_line();
  const bool has_device_code = !code_->isHidden();
  const bool is_about_run =
      selection_.finding() &&
      document_.analysis.findings[*selection_.finding()].scope == analyzer::Scope::kRun;
  const bool says_more = line && (view_->isHidden() || is_about_run) &&
                         document_.has_text(analyzer::host_source(document_.trace, *line).location);
  shows_host_ = line && (!has_device_code || wants_host_.value_or(says_more));
  on_host_->setVisible(line && has_device_code);
  on_host_->setChecked(shows_host_);
  period_->setVisible(shows_host_ && !document_.analysis.steps.loops.empty());
  if (shows_host_) show_host_code(*line);
}

void SourcePane::show_host_code(const analyzer::HostPlace& line) {
  const analyzer::HostSource source = analyzer::host_source(document_.trace, line);
  std::string problem = source.problem;
  std::optional<Severity> severity;
  if (selection_.finding()) {
    const analyzer::Finding& finding = document_.analysis.findings[*selection_.finding()];
    if (finding.host == line) severity = finding.severity;
    if (problem.empty() && analyzer::can_get_lines(document_.trace, finding)) {
      problem = "this line launched the kernel; build that with -lineinfo to see its own";
    }
  }
  load_profile(nullptr, analyzer::kNone, {});
  show_code(source.location, severity, problem);
  view_->show_costs(analyzer::costs_in_file(document_.analysis, line.file,
                                            !period_->isHidden() && period_->currentIndex() == 0));
  place_->setText(shown(analyzer::place_in_words(line, /*whole_path=*/true)));
  if (!view_->isHidden()) return;
  period_->hide();
  add_example(analyzer::place_in_words(line) + ": " + problem + ".");
}

void SourcePane::choose_host_line(std::uint32_t number) {
  const analyzer::HostPlace shown_line = *selection_.host_line();
  place_->setText(shown(shown_line.file + ":" + std::to_string(number)));
  if (number == shown_line.line) return;
  for (const analyzer::HostLine& line : document_.analysis.host.lines) {
    if (line.place.line != number || line.place.file != shown_line.file) continue;
    const QScopedValueRollback keeping(keeps_scroll_, true);
    return selection_.select_line(line.place, analyzer::example_of(document_.tables, line.place));
  }
}

}  // namespace gprof::gui
