#include "gui/details/details_pane.h"

#include <QEvent>
#include <algorithm>

#include "analyzer/present/details/kernel_details.h"
#include "analyzer/present/details/run_details.h"
#include "analyzer/present/explain.h"
#include "analyzer/queries/host_code.h"
#include "analyzer/stats/host/place_wording.h"
#include "analyzer/text/units.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/theme.h"
#include "gui/widgets/when_shown.h"

namespace gprof::gui {
namespace {

using analyzer::Detail;

constexpr std::size_t kMostShapes = 8;  // a kernel can have thousands

struct Section {
  std::string title;
  std::vector<Detail> details;

  void add(const std::vector<Detail>& more) {
    details.insert(details.end(), more.begin(), more.end());
  }
};

Section run_section(const Document& document) {
  const std::string& source = document.trace.coverage.source;
  Section run{"Run", {}};
  if (!source.empty()) run.add({{"imported from", source}});
  run.add(analyzer::run_details(document.trace, document.analysis));
  return run;
}

Section shape_section(const Document& document, const std::string& lead,
                      const analyzer::ShapeStats& shape) {
  Section section{lead + analyzer::describe_shape(document.trace.shapes[shape.shape]), {}};
  if (document.kernel_with(shape).shapes.size() > 1) {
    section.add(analyzer::timing_details(shape.timing));
  }
  section.add({{"verdict", analyzer::describe_verdict(document.trace, shape)}});
  section.add(analyzer::shape_details(document.trace, shape));
  std::vector<analyzer::NotMeasured> unknown;
  std::ranges::copy_if(document.analysis.not_measured, std::back_inserter(unknown),
                       [&](const auto& entry) { return entry.shape == shape.shape; });
  for (const auto& group : analyzer::group_by_reason(document.trace, {}, unknown)) {
    section.add({{std::string(analyzer::kNotMeasured), group.what + ": " + group.reason}});
  }
  return section;
}

Section kernel_section(const Document& document, const analyzer::KernelStats& stats,
                       bool has_range) {
  Section all{"All launches of " + document.trace.kernels[stats.kernel].label +
                  (has_range ? " in the whole run" : ""),
              analyzer::timing_details(stats.timing)};
  all.add(analyzer::first_launch_details(stats));
  if (stats.shapes.size() > 1) {
    const bool cut = stats.shapes.size() > kMostShapes;
    all.add({{"shapes", analyzer::format_count(stats.shapes.size()) +
                            (cut ? "; below are this one and those that take most time" : "")}});
  }
  return all;
}

// The kernel as a whole, the chosen shape, and then its other shapes.
std::vector<Section> kernel_sections(const Document& document, const analyzer::ShapeStats& chosen,
                                     bool has_range) {
  const analyzer::KernelStats& stats = document.kernel_with(chosen);
  std::vector<Section> sections = {kernel_section(document, stats, has_range),
                                   shape_section(document, "One launch of ", chosen)};
  for (const analyzer::ShapeStats& shape : stats.shapes) {
    if (sections.size() > kMostShapes) break;
    if (&shape == &chosen) continue;
    sections.push_back(shape_section(document, "Another shape: ", shape));
  }
  return sections;
}

}  // namespace

DetailsPane::DetailsPane(const Document& document, const Selection& selection, First first)
    : document_(document), selection_(selection), first_(first) {
  setAccessibleName("Details");
  setReadOnly(true);
  QTextEdit::document()->setDocumentMargin(10);
  (new WhenShown(this, [this] { follow_selection(); }))
      ->after(selection, &Selection::changed)
      ->after(selection, &Selection::range_totals_changed);
}

void DetailsPane::changeEvent(QEvent* event) {
  QTextEdit::changeEvent(event);
  if (event->type() == QEvent::PaletteChange) follow_selection();
}

void DetailsPane::follow_selection() {
  const analyzer::ShapeStats* shape =
      first_ == First::kKernel ? selection_.shape_or_top() : selection_.shape();
  std::vector<Section> sections;
  if (shape != nullptr) {
    sections = kernel_sections(document_, *shape, selection_.range().has_value());
  }
  // An event has no place among the figures of a kernel that only stands in.
  if (const std::optional<EventRef> event = selection_.event_ref();
      event && shape == selection_.shape()) {
    auto about = analyzer::describe_event(document_.tables, *event);
    const bool after_kernel = shape != nullptr && first_ == First::kKernel;
    // Its whole name comes last, where its length pushes nothing aside.
    if (shape != nullptr && about.whole_name) {
      about.details.erase(about.details.begin() + *about.whole_name);
    }
    sections.insert(sections.begin() + (after_kernel ? 2 : 0),
                    {after_kernel ? "Selected launch" : about.name, std::move(about.details)});
  }
  if (shape != nullptr) {
    const Index kernel = document_.kernel_with(*shape).kernel;
    sections.push_back({"Whole name", {{"", document_.trace.kernels[kernel].name}}});
  }
  if (const auto& line = selection_.host_line(); line && sections.empty()) {
    sections.push_back({analyzer::place_in_words(*line),
                        {{"", analyzer::describe_line(document_.analysis, *line)}}});
  }
  if (sections.empty()) sections.push_back(run_section(document_));

  const QColor muted = Theme(palette()).muted;
  // The values of all sections line up, unless a name is longer still.
  const int name_width =
      shape != nullptr ? fontMetrics().horizontalAdvance("theoretical occupancy") : 0;
  QString html;
  for (const Section& section : sections) {
    const bool has_names = !section.details.empty() && !section.details.front().name.empty();
    html += details_html(section.title, section.details, muted, has_names ? name_width : 0);
  }
  setHtml(html);
}

}  // namespace gprof::gui
