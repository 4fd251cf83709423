// The CSV log of NVIDIA's old command-line profiler, version 2.0, with its default columns. Its
// readers split on commas, know no quoting, and accept no line but the header's and the rows.
#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "analyzer/export/formats.h"
#include "analyzer/text/kind_names.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr std::size_t kBufferBytes = 1 << 16;

// Mangled names pass unchanged. Any other byte could break a row or begin a formula.
std::string method_name(std::string_view name) {
  if (name.empty()) return "unknown";
  std::string method;
  for (const char letter : name) {
    const bool plain = (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
                       (letter >= '0' && letter <= '9') || letter == '_' || letter == '$' ||
                       letter == '.';
    method +=
        plain ? std::string(1, letter) : fmt::format("%{:02X}", static_cast<unsigned char>(letter));
  }
  return method;
}

std::string copy_method(const Transfer& copy) {
  if (name_of(copy.kind) == name_of(format::CopyKind::kUnknown)) return "memcopy";
  return fmt::format("memcpy{}{}", name_of(copy.kind), copy.async ? "async" : "");
}

class LegacyCsv {
 public:
  LegacyCsv(const ExportInput& input, std::ostream& out)
      : input_(input),
        trace_(input.trace),
        out_(out),
        methods_(trace_.kernels.size()),
        occupancies_(trace_.configs.size()),
        call_charged_(trace_.calls.size()) {}

  Caveats write() {
    write_header();
    for (const GpuOp& op : trace_.ops) {
      if (trace_.streams[op.stream].context != input_.context) continue;
      write_row(op);
      if (buffer_.size() >= kBufferBytes && !flush()) return {};
    }
    flush();
    return caveats();
  }

 private:
  void write_header() {
    const bool known = input_.context != kNone;
    const Context context = known ? trace_.contexts[input_.context] : Context{};
    std::string device = trace_.gpus.empty() ? "" : safe_text(trace_.gpus[context.gpu].info.name);
    std::ranges::replace_if(
        device, [](char letter) { return letter == ',' || letter == ';' || letter == '"'; }, ' ');
    fmt::format_to(std::back_inserter(buffer_),
                   "# CUDA_PROFILE_LOG_VERSION 2.0\n"
                   "# CUDA_DEVICE {} {}\n"
                   "# CUDA_CONTEXT {}\n"
                   "# CUDA_PROFILE_CSV 1\n"
                   "# TIMESTAMPFACTOR {:016x}\n"
                   "method,gputime,cputime,occupancy\n",
                   context.device_ordinal, device.empty() ? "unknown" : device,
                   known ? input_.context + 1 : 1, trace_.epoch_ns);
  }

  void write_row(const GpuOp& op) {
    const std::optional<Time> gpu = gpu_time(trace_, op, input_.analysis.shape_medians);
    if (!gpu || !op.span.valid()) {
      ++left_out_;
      return;
    }
    if (op.instrumented) ++estimated_;
    if (op.kind == OpKind::kKernel) {
      buffer_ += method_of(op);
    } else {
      buffer_ += op.kind == OpKind::kCopy ? copy_method(trace_.transfers[op.detail]) : "memset";
    }
    const Time cpu = cpu_time(op);
    fmt::format_to(std::back_inserter(buffer_), ",{}.{:03},{}.{:03}{}\n", *gpu / 1000, *gpu % 1000,
                   cpu / 1000, cpu % 1000,
                   op.kind == OpKind::kKernel ? occupancy_cell(op) : std::string_view());
  }

  const std::string& method_of(const GpuOp& launch) {
    std::string& method = methods_[trace_.shapes[trace_.shape_of(launch)].kernel];
    if (method.empty()) method = method_name(trace_.kernel_of(launch).mangled_name);
    return method;
  }

  // With its comma; empty where it is unknown, as a row stops after its last column.
  std::string_view occupancy_cell(const GpuOp& launch) {
    std::optional<std::string>& cell = occupancies_[launch.detail];
    if (!cell) {
      const LaunchConfig& config = trace_.configs[launch.detail];
      const std::optional<Occupancy> occupancy =
          theoretical_occupancy(trace_.gpus[config.gpu].info, resources_of(config.launch));
      cell = occupancy && occupancy->share > 0 ? fmt::format(",{:.3f}", occupancy->share) : "";
    }
    return *cell;
  }

  // One call launches all of a graph. Its first node carries the time, so that the column adds up.
  Time cpu_time(const GpuOp& op) {
    if (op.call == kNone || !trace_.calls[op.call].span.valid()) {
      ++without_call_;
      return 0;
    }
    if (call_charged_[op.call]) return 0;
    call_charged_[op.call] = true;
    return trace_.own_time(trace_.calls[op.call]);
  }

  bool flush() {
    out_.write(buffer_.data(), std::ssize(buffer_));
    buffer_.clear();
    return out_.good();
  }

  [[nodiscard]] Caveats caveats() const {
    Caveats caveats;
    const auto add = [&](std::uint64_t rows, std::string_view remark) {
      if (rows > 0) caveats.push_back(fmt::format("{} {}", counted(rows, "row"), remark));
    };
    add(left_out_, "left out: the GPU time is unknown");
    add(estimated_,
        "with an estimated gputime: a launch measured in place gets its shape's median");
    add(without_call_, "with cputime 0.000: the API call's time is unknown");
    return caveats;
  }

  const ExportInput& input_;
  const Trace& trace_;
  std::ostream& out_;
  std::string buffer_;
  std::vector<std::string> methods_;                     // by kernel
  std::vector<std::optional<std::string>> occupancies_;  // by config
  std::vector<bool> call_charged_;
  std::uint64_t left_out_ = 0;
  std::uint64_t estimated_ = 0;
  std::uint64_t without_call_ = 0;
};

}  // namespace

Caveats write_legacy_csv(const ExportInput& input, std::ostream& out) {
  return LegacyCsv(input, out).write();
}

}  // namespace gprof::analyzer
