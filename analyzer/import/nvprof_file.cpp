// nvprof's output: its own lines, which begin with ==PID==, the program's, and the tables.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "analyzer/import/importers.h"
#include "analyzer/import/nvprof_rows.h"

namespace gprof::analyzer {
namespace {

struct NvprofRemark {
  std::uint32_t pid = 0;  // 0 after ========
  std::string_view text;
};

std::optional<NvprofRemark> nvprof_remark(std::string_view line) {
  line = bare_remark(line);
  if (line.starts_with("'==")) line.remove_prefix(1);  // as a spreadsheet keeps it from computing
  const std::size_t end = std::min(line.find_first_not_of("=0123456789"), line.size());
  const std::string_view prefix = line.substr(0, end);
  if (prefix.size() < 5 || !prefix.starts_with("==") || !prefix.ends_with("=="))
    return std::nullopt;
  NvprofRemark remark{.text = bare_remark(line.substr(end))};
  std::from_chars(prefix.data() + 2, prefix.data() + prefix.size(), remark.pid);
  return remark;
}

// Its columns are set apart by blanks alone.
bool is_text_form_header(std::string_view line) {
  line = trimmed(line);
  const auto has = [&](std::string_view part) { return line.find(part) != std::string_view::npos; };
  return (has("Time(%)  ") && has(" Calls ")) ||
         (line.starts_with("Start  ") && has(" Duration ")) ||
         (line.starts_with("Invocations  ") && has(" Name ")) ||
         (line.starts_with("Device  ") && has(" Stream ") && has(" Kernel "));
}

class NvprofFile {
 public:
  NvprofFile(TableReader& reader, TraceBuilder& builder)
      : reader_(reader), builder_(builder), rows_(builder) {}

  void read() {
    while (const std::optional<std::string_view> line = reader_.next_line()) {
      if (const std::optional<NvprofRemark> remark = nvprof_remark(*line)) {
        read_remark(*remark);
      } else if (in_other_section_) {
        continue;
      } else if (std::optional<NvprofHeader> header = nvprof_header(*line)) {
        begin_table(std::move(*header));
      } else if (table_) {
        read_row(*line);
      } else {
        read_loose_line(*line);
      }
    }
    if (kinds_.empty()) refuse_without_table();
    end_table();
    rows_.finish(kinds_);
  }

 private:
  [[noreturn]] void refuse_without_table() const {
    if (first_loose_result_ != 0) {
      throw format::TraceError(
          fmt::format("{}, line {}: the header of one of nvprof's CSV tables should be here, with "
                      "all its columns",
                      reader_.file(), first_loose_result_));
    }
    throw format::TraceError(fmt::format(
        "{} holds no data: it is nvprof's output, with no table of kernels, calls or metrics{}",
        reader_.file(), no_kernels_ ? " (no kernels were profiled)" : ""));
  }

  void read_loose_line(std::string_view line) {
    if (is_text_form_header(line)) {
      reader_.fail(
          "this is nvprof's text form, which rounds its numbers and cuts its names, and is not "
          "read; run nvprof with --csv");
    }
    if (begins_with_letters(bare_remark(line), "No kernels were profiled")) no_kernels_ = true;
    if (in_results_ && !no_kernels_ && first_loose_result_ == 0) {
      first_loose_result_ = reader_.line_number();
    }
  }

  void read_remark(const NvprofRemark& remark) {
    const auto after = [&](std::string_view start) -> std::optional<std::string_view> {
      if (!begins_with_letters(remark.text, start)) return std::nullopt;
      return trimmed(remark.text.substr(start.size()));
    };
    format::ProcessInfo& process = builder_.trace().processes.front().info;
    if (const auto loss = after("Warning: Incomplete:")) {
      std::vector<std::string>& losses = builder_.trace().losses;
      if (losses.empty() || kinds_.empty()) losses.emplace_back(*loss);
    } else if (after("Warning:") || after("Error:")) {
      builder_.old_profiler_warned(after("Warning:").value_or(remark.text));
    } else if (const auto command = after("Profiling application:")) {
      if (process.pid != 0) return;
      builder_.imported().command = *command;
      process.pid = remark.pid;
      process.name = std::filesystem::path(command->substr(0, command->find(' '))).filename();
    } else if (after("Profiling result") || after("Metric result") || after("Event result") ||
               after("API calls") || after("Device \"")) {
      end_table();
      in_results_ = true;
      in_other_section_ = false;
      of_api_calls_ = after("API calls").has_value();
      pid_ = remark.pid;
    } else if (in_results_ && (remark.text.ends_with(':') || after("Range"))) {
      // NVTX's section repeats the summary for each range, which must not count twice.
      skip_section(remark.text.substr(0, remark.text.find(':')));
    }
  }

  void skip_section(std::string_view name) {
    end_table();
    if (std::exchange(in_other_section_, true)) return;
    builder_.notice("not-read", fmt::format("The section \"{}\" is not read.", name));
  }

  void begin_table(NvprofHeader header) {
    if (header.kind == NvprofKind::kOther) return skip_section("Unified Memory profiling result");
    const bool has_starts =
        header.kind == NvprofKind::kGpuTrace || header.kind == NvprofKind::kApiTrace;
    if (table_ && table_->header().cells.names == header.cells.names) return;
    if (has_starts && (kinds_.contains(header.kind) || pid_ != traced_pid_.value_or(pid_))) {
      reader_.fail("a second trace begins here, on a clock of its own; put each in its own file");
    }
    if (has_starts) traced_pid_ = pid_;
    end_table();
    in_results_ = true;
    kinds_.insert(header.kind);
    table_.emplace(reader_, std::move(header));
  }

  void end_table() {
    if (table_ && table_->has_coarse_times()) {
      builder_.notice("coarse-times",
                      "Some of its times are in seconds, and so rounded to a microsecond; "
                      "nvprof -u us avoids that.");
    }
    table_.reset();
  }

  void read_row(std::string_view line) {
    const std::string_view bare = bare_remark(line);
    if (begins_with_letters(bare, "No ") && bare.ends_with("profiled.")) return;
    if (is_prose(line)) return builder_.skip_line(reader_);
    builder_.read_row(reader_, [&] {
      if (table_->take_row(line)) rows_.read(*table_, of_api_calls_);
    });
  }

  TableReader& reader_;
  TraceBuilder& builder_;
  NvprofRows rows_;
  std::optional<NvprofTable> table_;
  std::set<NvprofKind> kinds_;
  std::uint32_t pid_ = 0;  // of the current section
  std::optional<std::uint32_t> traced_pid_;
  bool in_results_ = false;
  bool in_other_section_ = false;
  bool of_api_calls_ = false;
  bool no_kernels_ = false;
  std::size_t first_loose_result_ = 0;
};

}  // namespace

bool is_nvprof_line(std::string_view line) {
  const std::optional<NvprofRemark> remark = nvprof_remark(line);
  if (!remark) return nvprof_header(line) || is_text_form_header(line);
  return begins_with_letters(remark->text, "NVPROF is") ||
         begins_with_letters(remark->text, "Profiling result");
}

void read_nvprof(TableReader& reader, TraceBuilder& builder) {
  NvprofFile(reader, builder).read();
}

}  // namespace gprof::analyzer
