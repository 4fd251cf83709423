// The order of a report's page: what to fix first, then the pictures, then what is looked up.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "analyzer/html/figures.h"
#include "analyzer/html/html.h"
#include "analyzer/html/markup.h"
#include "analyzer/html/page.h"
#include "analyzer/html/timeline_figure.h"
#include "analyzer/present/step_wording.h"
#include "analyzer/queries/job_stacks.h"
#include "analyzer/report/report_parts.h"
#include "analyzer/text/safe_text.h"

namespace gprof::analyzer::html {
namespace {

constexpr std::size_t kPageColumns = 200;

Page page_about(const Trace& trace, std::string_view path) {
  std::string subject = elide_end(clipped(trace.command()), kPageColumns);
  if (!trace.gpus.empty() && !trace.gpus.front().info.name.empty())
    subject += (subject.empty() ? "" : " on ") + trace.gpus.front().info.name;
  const bool has_one_model = std::ranges::all_of(
      trace.gpus, [&](const Gpu& gpu) { return gpu.info.name == trace.gpus.front().info.name; });
  const std::filesystem::path whole(path);
  return {(whole.has_filename() ? whole : whole.parent_path()).filename().string(),
          has_one_model ? subject : subject + " and others"};
}

// The chart comes after the title, and in place of a first sentence that is the page's headline.
void add_steps(Page& page, const Job& job, const Document& words) {
  if (words.blocks().empty()) return;
  page.section(words.blocks().front().text);
  page.add(step_chart(job.trace, job.analysis));
  page.add(std::span(words.blocks()).subspan(leads_with_steps(job.analysis) ? 2 : 1), kPartRoom);
}

void add_picture(Page& page, std::string_view title, const std::string& picture) {
  if (picture.empty()) return;
  page.section(title);
  page.add(picture);
}

void add_titled(Page& page, std::string_view title, const Document& part) {
  const auto is_gap = [](const Block& block) { return block.kind == Block::Kind::kGap; };
  if (std::ranges::all_of(part.blocks(), is_gap)) return;
  page.section(title);
  page.add(part.blocks(), kPartRoom);
}

void add_flames(Page& page, const Job& job) {
  if (job.analysis.counts.gpu_ops == 0) return;
  if (const std::string why = why_no_stacks(job.trace); !why.empty()) {
    return add_picture(page, "Flame graph", note("Not measured: " + why + "."));
  }
  const bool steady = leads_with_steps(job.analysis);
  const bool several = job.analysis.times.used_gpus > 1;
  add_picture(page,
              fmt::format("Flame graph ({}{})",
                          steady             ? "a mean steady step"
                          : job.trace.chosen ? "the chosen stretch"
                                             : "the whole run",
                          !several ? ""
                          : steady ? "; the mean of the GPUs"
                                   : "; the sum of the GPUs"),
              flame_graphs(job_stacks(job, steady), &job.trace));
}

void add_roofline(Page& page, const Job& job) {
  const std::string chart = roofline_chart(job.trace, job.analysis);
  if (job.analysis.kernels.empty()) return;
  add_picture(page, "Roofline",
              !chart.empty() ? chart
                             : note("It is empty: no kernel is known to do floating-point "
                                    "arithmetic on a known number of bytes."));
}

// Each opens on a click, but for the only one.
std::string kernel_details(const std::vector<Document>& kernels) {
  const Fitted fitted = fit(kernels.size(), kKernelsRoom, [&](std::size_t position) {
    const std::span<const Block> blocks = kernels[position].blocks();
    const auto label = std::ranges::find_if(
        blocks, [](const Block& block) { return block.kind != Block::Kind::kGap; });
    return fmt::format("<details class=\"kernel-details\"{}><summary>{}</summary>\n{}</details>\n",
                       kernels.size() == 1 ? " open" : "", escaped(label->text),
                       lay_out({label + 1, blocks.end()}, kKernelsRoom / 4));
  });
  return fitted.markup + fitted.remark("kernel");
}

}  // namespace

void write_report(const Job& job, std::string_view path, std::ostream& out) {
  const Trace& trace = job.trace;
  const Analysis& analysis = job.analysis;
  const ReportParts parts = report_parts(trace, analysis, path, kPageColumns);
  const RankMap ranks = map_ranks(trace, analysis);
  Page page = page_about(trace, path);
  page.add(parts.alerts.blocks(), kPartRoom);
  page.add_headline(parts.headline.blocks());
  page.add(parts.next_command.blocks(), kPartRoom);

  if (const std::span history = parts.history.blocks(); !history.empty()) {
    page.section(history.front().text);
    page.add(history_chart(analysis));
    page.add(history.subspan(1), kPartRoom);
  }
  std::string timeline;
  if (leads_with_steps(analysis)) add_steps(page, job, parts.steps);
  {
    // It may hold a few ranks' events, which the flame graph does not need.
    const TimelineFigure figure(job, ranks);
    page.add(parts.findings.blocks(), kPartRoom);
    page.add(
        finding_cards(trace, analysis, [&](const Finding& one) { return figure.moment_of(one); }));
    timeline = figure.markup();
  }
  add_titled(page, "Top kernels", parts.kernel_table);
  add_titled(page, "Your lines", parts.host_lines);
  if (!leads_with_steps(analysis)) add_steps(page, job, parts.steps);
  add_picture(page, "Ranks", rank_chart(trace, analysis, ranks));
  page.add(parts.communication.blocks(), kPartRoom);
  add_picture(page, "Timeline", timeline);
  add_flames(page, job);
  add_roofline(page, job);
  page.add(parts.not_measured.blocks(), kPartRoom);

  page.begin_reference("Details");
  page.add(parts.time.blocks(), kPartRoom);
  page.add(parts.stalls.blocks(), kPartRoom);
  page.add(parts.all_kernels.blocks(), kTablesRoom);
  page.add(kernel_details(parts.kernels));
  page.add(parts.activity.blocks(), kTablesRoom);
  page.add(parts.run.blocks(), kPartRoom);
  page.write(out);
}

void write_kernel_report(const Job& job, std::string_view path, std::ostream& out) {
  const ReportParts parts = kernel_report_parts(job.trace, job.analysis);
  Page page = page_about(job.trace, path);
  page.add(parts.alerts.blocks(), kPartRoom);
  page.add(parts.kernel_table.blocks(), kTablesRoom);
  page.add(parts.findings.blocks(), kPartRoom);
  page.add(finding_cards(job.trace, job.analysis, [](const Finding&) { return std::nullopt; }));
  add_roofline(page, job);
  add_picture(page, "In depth", kernel_details(parts.kernels));
  page.add(parts.not_measured.blocks(), kPartRoom);
  page.write(out);
}

}  // namespace gprof::analyzer::html
