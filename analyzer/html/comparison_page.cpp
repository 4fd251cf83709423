// The page of `diff` and `check`.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <functional>

#include "analyzer/compare/change_wording.h"
#include "analyzer/html/figures.h"
#include "analyzer/html/html.h"
#include "analyzer/html/markup.h"
#include "analyzer/html/page.h"
#include "analyzer/queries/job_stacks.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer::html {
namespace {

using compare::KernelChange;
using compare::KernelSnapshot;

constexpr std::size_t kComparisonRoom = kTimelineRoom / 2;  // this page has no timeline
constexpr std::size_t kKernelsCharted = 10;

// Only a judged change has one.
std::string_view colour_of_outcome(compare::Outcome outcome, std::string_view otherwise) {
  if (outcome == compare::Outcome::kRegression) return "bad";
  return outcome == compare::Outcome::kBetter ? "good" : otherwise;
}

Time time_of(const KernelSnapshot* kernel) {
  return kernel == nullptr ? 0 : kernel->timing.work().value_or(0);
}

// Two bars for each of the costliest kernels.
std::string kernel_bars(const compare::Comparison& comparison) {
  const auto longer_time = [](const KernelChange* kernel) {
    return std::max(time_of(kernel->before), time_of(kernel->after));
  };
  std::vector<const KernelChange*> kernels;
  for (const KernelChange& kernel : comparison.kernels) {
    if (longer_time(&kernel) > 0) kernels.push_back(&kernel);
  }
  if (kernels.empty()) return {};
  std::ranges::stable_sort(kernels, std::greater(), longer_time);
  const auto widest = 1.2 * static_cast<double>(longer_time(kernels.front()));  // with its label
  const auto bar = [&](const KernelSnapshot* kernel, std::string_view colour, int top) {
    return fmt::format(
        R"(<rect class="{0}" y="{1}" width="{2}" height="13"/><text x="{2}" y="{1}" dx="5" dy="11">{3}</text>)",
        colour, top, percent(static_cast<double>(time_of(kernel)), widest),
        kernel == nullptr ? "not run" : format_total(kernel->timing));
  };
  const std::size_t shown = std::min(kernels.size(), kKernelsCharted);
  const Fitted rows = fit(shown, kStepsRoom, [&](std::size_t position) {
    const KernelChange& kernel = *kernels[position];

    const std::string label = compare::label_of(kernel);
    return fmt::format("<code>{}</code><svg height=\"30\"{}>{}{}</svg>\n",
                       escaped(elide_middle(label, 60)),
                       tooltip(label, {{"judged", describe_with_outcome(kernel.time)}}),
                       bar(kernel.before, "other", 0),
                       bar(kernel.after, colour_of_outcome(kernel.time.outcome, "busy"), 15));
  });
  const std::size_t more = comparison.kernels.size() - shown + rows.left_out;
  return fmt::format(
      "<figure><div class=\"rows pairs\">{}</div>{}{}</figure>\n", rows.markup,
      legend({{"other", "before"},
              {"busy", "after"},
              {"good", "after, and better"},
              {"bad", "after, and a regression"}}),
      note(fmt::format("A bar is the time of all of a kernel's launches that are compared.{}",
                       more == 0 ? "" : " Without " + counted(more, "lesser kernel") + ".")));
}

}  // namespace

void write_comparison(const compare::Comparison& comparison, const compare::ComparisonWords& words,
                      const Job& before, const Job& after, std::ostream& out) {
  const auto name = [](const Job& job) { return job.trace.path.filename().string(); };
  Page page(name(before) + " to " + name(after), "");
  const std::span<const Block> blocks = words.document.blocks();
  page.colour_of = [&](const Block& block, std::size_t row) {
    const auto found = words.outcomes.find({&block - blocks.data(), row});
    return found == words.outcomes.end() ? "" : colour_of_outcome(found->second, "");
  };
  page.add_headline(blocks.first(1));
  page.add(blocks.subspan(1, words.opening - 1), kComparisonRoom, Block::Kind::kHeading);
  if (const std::string bars = kernel_bars(comparison); !bars.empty()) {
    page.section("Kernels");
    page.add(bars);
  }
  page.add(blocks.subspan(words.opening), kComparisonRoom, Block::Kind::kHeading);
  // Two kernels of one run have the same stacks on both sides.
  if (before.trace.path != after.trace.path) {
    const StackDifference stacks = difference_of_jobs(before, after);
    const std::string flames =
        stacks.times ? flame_graphs(*stacks.times, nullptr) : note(stacks.words);
    if (!flames.empty())
      page.section(stacks.times ? "Flame graph (" + stacks.words + ")" : "Flame graph");
    page.add(flames);
  }
  page.write(out);
}

}  // namespace gprof::analyzer::html
