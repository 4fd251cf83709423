#include "gui/details/details_pane.h"

#include <QEvent>

#include "analyzer/report/explain.h"
#include "analyzer/report/kernel_details.h"
#include "analyzer/text/units.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/theme.h"
#include "gui/widgets/when_shown.h"

namespace gprof::gui {
namespace {

using analyzer::Detail;

struct Section {
  std::string title;
  std::vector<Detail> details;

  void add(const std::vector<Detail>& more) {
    details.insert(details.end(), more.begin(), more.end());
  }
};

Section run_section(const Document& document) {
  const analyzer::Trace& trace = document.trace;
  Section run{"Run", {}};
  if (!trace.launchers.empty()) {
    run.add({{"command", trace.command()}, {"mode", trace.launchers.front().info.mode}});
  }
  if (trace.imported) {
    run.add({{"imported from", trace.imported->kind}});
  } else {
    for (const analyzer::Process& process : trace.processes) run.add({{"process", process.label}});
    if (trace.has_whole_run())
      run.add({{"wall time", analyzer::format_duration(document.analysis.times.wall)}});
  }
  for (const analyzer::Gpu& gpu : trace.gpus) run.add({{"device", gpu.label}});
  return run;
}

Section shape_section(const Document& document, const analyzer::ShapeStats& shape,
                      bool with_times) {
  Section section{"One launch of " + analyzer::describe_shape(document.trace.shapes[shape.shape]),
                  {}};
  if (with_times) section.add(analyzer::timing_details(shape.timing));
  section.add({{"verdict", analyzer::describe_verdict(document.trace, shape)}});
  section.add(analyzer::shape_details(document.trace, shape));
  for (const analyzer::NotMeasured& entry : document.analysis.not_measured) {
    if (entry.shape == shape.shape) section.add({{"why no " + entry.what, entry.reason}});
  }
  return section;
}

void add_kernel_sections(const Document& document, Index kernel, std::vector<Section>& sections) {
  constexpr std::size_t kMostShapes = 8;  // a kernel can have thousands
  const analyzer::KernelStats& stats = document.stats_of(kernel);
  Section all{"All launches of " + document.trace.kernels[kernel].label,
              analyzer::timing_details(stats.timing)};
  all.add(analyzer::first_launch_details(stats));
  if (stats.shapes.size() > 1) {
    const bool cut = stats.shapes.size() > kMostShapes;
    all.add({{"shapes", analyzer::format_count(stats.shapes.size()) +
                            (cut ? "; those that take most time are below" : "")}});
  }
  sections.push_back(std::move(all));
  for (std::size_t shape = 0; shape < std::min(stats.shapes.size(), kMostShapes); ++shape) {
    sections.push_back(shape_section(document, stats.shapes[shape], stats.shapes.size() > 1));
  }
}

}  // namespace

DetailsPane::DetailsPane(const Document& document, const Selection& selection, First first)
    : document_(document), selection_(selection), first_(first) {
  setAccessibleName("Details");
  setReadOnly(true);
  QTextEdit::document()->setDocumentMargin(10);
  (new WhenShown(this, [this] { follow_selection(); }))->after(selection, &Selection::changed);
}

void DetailsPane::changeEvent(QEvent* event) {
  QTextEdit::changeEvent(event);
  if (event->type() == QEvent::PaletteChange) follow_selection();
}

void DetailsPane::follow_selection() {
  const std::optional<Index> kernel = selection_.kernel();
  std::vector<Section> sections;
  if (kernel) add_kernel_sections(document_, *kernel, sections);
  if (const std::optional<EventRef> event = selection_.event_ref()) {
    auto about = analyzer::describe_event(document_.trace, document_.analysis, *event);
    const bool after_kernel = kernel && first_ == First::kKernel;
    if (kernel) {  // its whole name comes last, where its length pushes nothing aside
      std::erase_if(about.details, [](const Detail& detail) { return detail.name == "kernel"; });
    }
    sections.insert(sections.begin() + (after_kernel ? 2 : 0),
                    {after_kernel ? "Selected launch" : about.name, std::move(about.details)});
  }
  if (kernel) sections.push_back({"Whole name", {{"", document_.trace.kernels[*kernel].name}}});
  if (sections.empty()) sections.push_back(run_section(document_));

  const QColor muted = Theme(palette()).muted;
  QString html;
  for (const Section& section : sections)
    html += details_html(section.title, section.details, muted);
  setHtml(html);
}

}  // namespace gprof::gui
