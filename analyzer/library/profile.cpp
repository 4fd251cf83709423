#include "analyzer/library/profile.h"

#include <algorithm>

#include "analyzer/compare/compare.h"
#include "analyzer/compare/write_comparison.h"
#include "analyzer/export/export.h"
#include "analyzer/job/job.h"
#include "analyzer/present/tables/host_tables.h"
#include "analyzer/report/report.h"
#include "analyzer/text/safe_text.h"

namespace gprof_cuda {
namespace {

namespace analyzer = gprof::analyzer;
namespace compare = analyzer::compare;

// One row of a table.
struct Fields {
  const analyzer::Table& table;
  std::size_t row = 0;

  [[nodiscard]] std::string text(std::string_view key) const { return table.cell(row, key).utf8(); }

  template <class T>
  [[nodiscard]] std::optional<T> known(std::string_view key) const {
    const analyzer::Value value = table.cell(row, key);
    if (!value.is_known()) return std::nullopt;
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(value.as_unsigned());
    } else if constexpr (std::is_floating_point_v<T>) {
      return value.number();
    } else {
      return value.utf8();
    }
  }
};

template <class Item>
std::vector<Item> items_of(const analyzer::Table& table, Item (*item_from)(const Fields&)) {
  std::vector<Item> items;
  items.reserve(table.size());
  for (std::size_t row = 0; row < table.size(); ++row) items.push_back(item_from({table, row}));
  return items;
}

Kernel kernel_from(const Fields& fields) {
  Kernel kernel{.name = fields.text("name"),
                .mangled_name = fields.known<std::string>("mangled_name"),
                .label = fields.text("label"),
                .launches = *fields.known<std::uint64_t>("launches"),
                .timed_launches = *fields.known<std::uint64_t>("timed_launches"),
                .total_ns = fields.known<std::int64_t>("total_ns"),
                .median_ns = fields.known<std::int64_t>("median_ns")};
  for (const analyzer::Column* column : fields.table.columns()) {
    if (const std::optional<double> number = fields.table.cell(fields.row, *column).number()) {
      kernel.figures.emplace(column->key, *number);
    }
  }
  return kernel;
}

HostPlace host_place_from(const Fields& fields) {
  return {fields.text("file"), fields.known<std::uint32_t>("line"),
          fields.known<std::string>("function"), fields.known<std::string>("source")};
}

HostLine host_line_from(const Fields& fields) {
  return {host_place_from(fields), fields.known<std::uint64_t>("launches"),
          fields.known<std::int64_t>("gpu_ns"), fields.known<std::int64_t>("wait_ns"),
          fields.known<std::int64_t>("idle_ns")};
}

Finding finding_from(const Fields& fields) {
  const analyzer::Value host = fields.table.cell(fields.row, "host");
  return {.rule = fields.text("rule"),
          .severity = fields.text("severity"),
          .kernel = fields.known<std::string>("kernel"),
          .file = fields.known<std::string>("file"),
          .line = fields.known<std::uint32_t>("line"),
          .ratio = fields.known<double>("ratio"),
          .stride_bytes = fields.known<std::int64_t>("stride_bytes"),
          .time_at_stake_ns = fields.known<std::int64_t>("time_at_stake_ns"),
          .title = fields.text("title"),
          .message = fields.text("message"),
          .advice = fields.text("advice"),
          .kernel_label = fields.known<std::string>("kernel_label"),
          .host = host.is_known() ? std::optional(host_place_from({host.table()})) : std::nullopt,
          .rank = fields.known<int>("rank")};
}

Notice notice_from(const Fields& fields) {
  return {fields.text("code"), fields.text("message")};
}

NotMeasured not_measured_from(const Fields& fields) {
  return {fields.text("kernel"), fields.text("what"), fields.text("code"), fields.text("reason"),
          fields.text("kernel_label")};
}

compare::Limits limits_of(const CheckOptions& options) {
  compare::Limits limits;
  for (const auto& [id, limit] : options.limits) {
    const auto* const figure = std::ranges::find(compare::kFigures, id, &compare::Figure::id);
    if (figure == compare::kFigures.end()) throw Error("there is no figure '" + id + "' to limit");
    limits.set(**figure, limit);
  }
  return limits;
}

// The analyzer's own exceptions have types that the caller can't name.
template <class Work>
auto throwing_error(const Work& work) {
  try {
    return work();
  } catch (const std::runtime_error& error) {
    throw Error(printable(error.what()));
  }
}

void finish(std::ostream& out) {
  if (!out.flush()) throw Error("cannot write the output");
}

}  // namespace

struct Profile::State : analyzer::Job {
  explicit State(const std::filesystem::path& file)
      : Job(analyzer::analyze_job(file)),
        path(file),
        notices(items_of(analyzer::notice_table(trace, analysis), notice_from)),
        kernels(items_of(analyzer::kernel_table(trace, analysis).reaching(analyzer::Reach::kData),
                         kernel_from)),
        findings(items_of(analyzer::finding_table(trace, analysis), finding_from)),
        host_lines(items_of(analyzer::host_line_table(trace, analysis), host_line_from)),
        not_measured(items_of(analyzer::not_measured_table(trace, analysis), not_measured_from)) {}

  [[nodiscard]] compare::Snapshot snapshot() const { return compare::take_snapshot(path, *this); }

  [[nodiscard]] analyzer::Caveats write_export(const analyzer::ExportFormat& format,
                                               std::ostream& out) const {
    if (loaded.size() == trace.processes.size()) {
      return analyzer::export_trace(trace, analysis, format, {}, out);
    }
    // Exports list single events, which a job of many GPUs does not keep.
    const Job whole = analyzer::load_whole_job(trace.path);
    return analyzer::export_trace(whole.trace, whole.analysis, format, {}, out);
  }

  std::string path;
  std::vector<Notice> notices;
  std::vector<Kernel> kernels;
  std::vector<Finding> findings;
  std::vector<HostLine> host_lines;
  std::vector<NotMeasured> not_measured;
};

Profile::Profile(const std::filesystem::path& path)
    : state_(throwing_error([&] { return std::make_shared<const State>(path); })) {}

bool Profile::complete() const {
  return state_->trace.complete();
}

const std::vector<Notice>& Profile::notices() const {
  return state_->notices;
}

const std::vector<Kernel>& Profile::kernels() const {
  return state_->kernels;
}

const std::vector<Finding>& Profile::findings() const {
  return state_->findings;
}

const std::vector<HostLine>& Profile::host_lines() const {
  return state_->host_lines;
}

const std::vector<NotMeasured>& Profile::not_measured() const {
  return state_->not_measured;
}

void Profile::write_report(std::ostream& out) const {
  analyzer::write_text_report(state_->trace, state_->analysis, state_->path, out);
  finish(out);
}

void Profile::write_json(std::ostream& out) const {
  analyzer::write_json_report(state_->trace, state_->analysis, out);
  finish(out);
}

std::vector<std::string> Profile::write_export(std::string_view format, std::ostream& out) const {
  return throwing_error([&] {
    analyzer::Caveats caveats = state_->write_export(analyzer::export_format(format), out);
    finish(out);
    return caveats;
  });
}

void Profile::write_diff(const Profile& before, std::ostream& out) const {
  throwing_error([&] {
    const compare::Snapshot earlier = before.state_->snapshot();
    const compare::Snapshot later = state_->snapshot();
    compare::write_diff(compare::compare_runs(earlier, later, {}, {}, {.finds_obvious = true}),
                        compare::Form::kText, out);
    finish(out);
  });
}

bool Profile::passes_check(const Profile& before, std::ostream& out,
                           const CheckOptions& options) const {
  return throwing_error([&] {
    const compare::Limits limits = limits_of(options);
    const compare::Snapshot earlier = before.state_->snapshot();
    const compare::Snapshot later = state_->snapshot();
    compare::require_whole_runs(earlier, later);
    const compare::Comparison comparison = compare::compare_runs(earlier, later, limits);
    compare::write_check(comparison, compare::Form::kText, out);
    finish(out);
    return compare::passes(comparison);
  });
}

std::string printable(std::string_view text) {
  return analyzer::safe_text(text);
}

}  // namespace gprof_cuda
