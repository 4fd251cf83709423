// Every piece of GPU work. There may be tens of millions, so a cell copies no text that it can
// point to.
#include "analyzer/model/ranges.h"
#include "analyzer/present/tables/shared_columns.h"
#include "analyzer/present/wording.h"
#include "analyzer/text/kind_names.h"

namespace gprof::analyzer {
namespace {

struct OpRow {
  const Trace& trace;
  const Analysis& analysis;
  const GpuOp& op;
  const Context& context;
  const Kernel* kernel = nullptr;  // these four are only for a launch
  Shape shape;
  KnownResources used;
  std::optional<double> occupancy;
  const ApiCall* call = nullptr;  // only one with valid times
  const Range* range = nullptr;   // around that call

  [[nodiscard]] const Shape& launched() const { return shape; }
  [[nodiscard]] const KnownResources& resources() const { return used; }
  [[nodiscard]] const format::ProcessInfo& process() const {
    return trace.processes[context.process].info;
  }
  [[nodiscard]] Value kind() const {
    return Value::word(kernel != nullptr ? "kernel" : op.kind == OpKind::kCopy ? "copy" : "memset");
  }
  [[nodiscard]] Value name() const {
    if (kernel != nullptr) return Value::lasting(kernel->name);
    return op.kind == OpKind::kCopy ? Value::word(name_of(trace.transfers[op.detail].kind))
                                    : kind();
  }
};

OpRow op_row(const Trace& trace, const Analysis& analysis, const GpuOp& op,
             const std::vector<std::optional<double>>& occupancies) {
  OpRow row{trace, analysis, op, trace.context_of(op)};
  if (op.kind == OpKind::kKernel) {
    row.shape = trace.shapes[trace.shape_of(op)];
    row.kernel = &trace.kernels[row.shape.kernel];
    row.used = trace.known_resources(op.detail);
    row.occupancy = occupancies[op.detail];
  }
  if (op.call != kNone && trace.calls[op.call].span.valid()) {
    row.call = &trace.calls[op.call];
    if (const Index range = trace.range_of(*row.call); range != kNone) {
      row.range = &trace.ranges[range];
    }
  }
  return row;
}

// A new column goes at the end, since scripts may count those of the CSV.
Columns<OpRow> op_columns() {
  const Columns<OpRow> what = {
      {"kind", Unit::kWord, "kind", "kernel, copy or memset.", GPROF_CELL(row.kind())},
      {"name", Unit::kText, "name", "The kernel's, or the kind of copy.", GPROF_CELL(row.name())},
      {"start_ns", Unit::kMoment, "start", "On the GPU.",
       GPROF_CELL_IF(row.op.span.valid() && row.trace.has_true_starts(), row.op.span.start)},
      {"duration_ns", Unit::kDuration, "duration", "On the GPU, as recorded.",
       GPROF_CELL(gpu_time(row.trace, row.op, row.analysis.shape_medians))},
      {"estimated", Unit::kFlag, "estimated", "That duration is an estimate.",
       GPROF_CELL(row.op.instrumented || (row.op.estimated && row.op.has_duration()))},
      {"pid", Unit::kInteger, "pid", "Of its process.",
       GPROF_CELL_IF(row.process().pid != 0, row.process().pid)},
      {"rank", Unit::kInteger, "rank", "Of its process.",
       GPROF_CELL_IF(row.process().rank >= 0, row.process().rank)},
      {"gpu", Unit::kInteger, "GPU", "A position in gpus.", GPROF_CELL(row.context.gpu)},
      {"context", Unit::kInteger, "context", "Its id.", GPROF_CELL(row.context.id)},
      {"stream", Unit::kInteger, "stream", "Its id.", GPROF_CELL(row.trace.stream_id_of(row.op))},
  };
  const Columns<OpRow> more = {
      {"theoretical_occupancy", Unit::kShare, "theoretical occupancy",
       "The most that its resources allow.", GPROF_CELL(row.occupancy)},
      {"size_bytes", Unit::kBytes, "size", "Of a copy or a memset.",
       GPROF_CELL(row.trace.bytes_of(row.op))},
      {"correlation_id", Unit::kInteger, "correlation id", "That of its call.",
       GPROF_CELL(row.trace.correlation_of(row.op))},
      {"call_start_ns", Unit::kMoment, "call", "When the host asked for it.",
       GPROF_CELL_IF(row.call, row.call->span.start)},
      {"call_duration_ns", Unit::kDuration, "in the call", "Without the profiler's pauses.",
       GPROF_CELL_IF(row.call, row.trace.own_time(*row.call))},
      {"nvtx_range", Unit::kText, "range", "The innermost one around its call.",
       GPROF_CELL_IF(row.range, range_name(row.trace, row.range->domain, row.range->text))},
      {"graph", Unit::kInteger, "graph", "The id of its graph.",
       GPROF_CELL_IF(row.op.graph_node != kNone, row.trace.graph_nodes[row.op.graph_node].graph)},
      {"graph_node", Unit::kInteger, "node", "Its id in that graph.",
       GPROF_CELL_IF(row.op.graph_node != kNone && !row.trace.is_whole_graph(row.op),
                     row.trace.graph_nodes[row.op.graph_node].node)},
      {"nvtx_category", Unit::kText, "category", "Of its range.",
       GPROF_CELL_IF(row.range && row.range->category != 0,
                     category_of(*row.range, row.trace.texts))},
      {"nvtx_payload", Unit::kWord, "payload", "Of its range: a number of any type.",
       GPROF_CELL_IF(row.range && row.range->payload_kind != format::NumberKind::kNone,
                     payload_of(*row.range))},
      {"waiting_ns", Unit::kDuration, "waiting", "The part spent waiting for the kernel before.",
       GPROF_CELL_IF(row.kernel && row.op.span.valid() && row.trace.coverage.waiting,
                     row.trace.waiting_of(row.op))},
      {"kernel_label", Unit::kText, "kernel", "A short name, which no other kernel has.",
       GPROF_CELL_IF(row.kernel, Value::lasting(row.kernel->label))},
  };
  return what + dims_columns<OpRow>() + resource_columns<OpRow>() + more;
}

}  // namespace

std::vector<std::optional<double>> occupancy_by_config(const Trace& trace) {
  std::vector<std::optional<double>> shares(trace.configs.size());
  for (Index position = 0; position < shares.size(); ++position) {
    const LaunchConfig& config = trace.configs[position];
    const std::optional<Occupancy> occupancy =
        occupancy_of(trace.gpus[config.gpu].info, config.launch);
    if (occupancy) shares[position] = occupancy->share;
    if (const auto stated = trace.stated_occupancy(position)) shares[position] = stated;
  }
  return shares;
}

Table launch_table(const Trace& trace, const Analysis& analysis) {
  static const Columns<OpRow> columns = op_columns();
  return {columns, trace.ops.size(),
          [&trace, &analysis, occupancies = occupancy_by_config(trace)](std::size_t row) {
            return op_row(trace, analysis, trace.ops[row], occupancies);
          }};
}

}  // namespace gprof::analyzer
