#include "collector/cuda/further_groups.h"

#include <algorithm>
#include <array>
#include <set>
#include <span>
#include <string_view>

#include "collector/cuda/metric_formula.h"
#include "collector/format/further_counters.h"

namespace gprof::cuda {
namespace {

// Of several rows with one name, a share is the highest and a count is the sum. A chip leaves out
// the rows that it has no metric for.
struct FurtherCounter {
  std::string_view name_in_trace;
  const char* formula;
};

#define GPROF_BUSY(metric) metric ".avg.pct_of_peak_sustained_elapsed / 100"

constexpr auto kUnitCounters = std::to_array<FurtherCounter>({
    {"", "smsp__inst_executed.sum"},  // it shows that the counters saw the kernel
    {format::kCounterLinkBusy, GPROF_BUSY("lts__xbar2lts_cycles_active")},
    {format::kCounterLinkBusy, GPROF_BUSY("lts__lts2xbar_cycles_active")},
    {format::kCounterLinkBusy, GPROF_BUSY("l1tex__m_l1tex2xbar_req_cycles_active")},
    // One address is in one slice, and a mean over all of them would hide it.
    {format::kCounterAtomicBusy,
     "lts__d_atomic_input_cycles_active.max.pct_of_peak_sustained_elapsed / 100"},
    {format::kCounterMeanAtomicBusy, GPROF_BUSY("lts__d_atomic_input_cycles_active")},
    {format::kCounterL2SliceBusy, "lts__t_tag_requests.max.pct_of_peak_sustained_elapsed / 100"},
    {format::kCounterL2SliceBusy, GPROF_BUSY("lts__d_sectors")},
    {format::kCounterTextureBusy, GPROF_BUSY("l1tex__data_pipe_tex_wavefronts")},
    {format::kCounterTextureBusy, GPROF_BUSY("l1tex__f_wavefronts")},
    {format::kCounterTextureBusy, GPROF_BUSY("l1tex__tex_writeback_active")},
    {format::kCounterTextureBusy, GPROF_BUSY("l1tex__texin_sm2tex_req_cycles_active")},
    {format::kCounterConstantBusy, GPROF_BUSY("idc__request_cycles_active")},
    // An SM's four schedulers share it. The SM's own counter would take another pass.
    {format::kCounterAduBusy, "4 * " GPROF_BUSY("smsp__inst_executed_pipe_adu")},
    {format::kCounterLoadStoreBusy, GPROF_BUSY("sm__inst_executed_pipe_lsu")},
    {format::kCounterSfuBusy, GPROF_BUSY("sm__inst_executed_pipe_xu")},
    {format::kCounterFmaBusy, GPROF_BUSY("sm__pipe_fma_cycles_active")},
    {format::kCounterFmaBusy, GPROF_BUSY("sm__pipe_fmaheavy_cycles_active")},
    {format::kCounterAluBusy, GPROF_BUSY("sm__pipe_alu_cycles_active")},
    // Turing and GA100 have no room for it in the first pass.
    {format::kCounterL1Sectors, "l1tex__t_sectors_pipe_lsu.sum"},
    {format::kCounterL1Hits, "l1tex__t_sectors_lookup_hit.sum"},
    {format::kCounterTextureSectors, "l1tex__t_sectors_pipe_tex.sum"},
    {format::kCounterTextureRequests, "l1tex__texin_requests.sum"},
    {format::kCounterSharedWavefronts, "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"},
    {format::kCounterConstantRequests, "idc__requests.sum"},
    {format::kCounterTmaSectors, "l1tex__m_xbar2l1tex_read_sectors_pipe_tma.sum"},
    {format::kCounterL2ReadSectors, "lts__t_sectors_srcunit_tex_op_read.sum"},
    {format::kCounterL2WriteSectors, "lts__t_sectors_srcunit_tex_op_write.sum"},
    {format::kCounterAtomicSectors, "lts__t_sectors_srcunit_tex_op_atom.sum"},
    {format::kCounterAtomicSectors, "lts__t_sectors_srcunit_tex_op_red.sum"},
    {format::kCounterL2HitRate,
     "lts__t_sectors_lookup_hit.sum / "
     "(lts__t_sectors_lookup_hit.sum + lts__t_sectors_lookup_miss.sum)"},
    {format::kCounterL2Cycles, "lts__cycles_elapsed.sum.per_second"},
});

#undef GPROF_BUSY

constexpr auto kTensorCounters = std::to_array<FurtherCounter>({
    {format::kCounterTensorFp16, "sm__ops_path_tensor_src_fp16.sum"},
    {format::kCounterTensorFp16, "sm__ops_path_tensor_src_fp16_dst_fp16.sum"},
    {format::kCounterTensorFp16, "sm__ops_path_tensor_src_fp16_dst_fp32.sum"},
    // Turing's, which has only the first of these types.
    {format::kCounterTensorFp16, "sm__ops_path_tensor_src_fp16_bf16_tf32_dst_fp32.sum"},
    {format::kCounterTensorBf16, "sm__ops_path_tensor_src_bf16_dst_fp32.sum"},
    {format::kCounterTensorTf32, "sm__ops_path_tensor_src_tf32_dst_fp32.sum"},
    {format::kCounterTensorFp64, "sm__ops_path_tensor_src_fp64.sum"},
    {format::kCounterTensorFp8, "sm__ops_path_tensor_src_fp8.sum"},
    {format::kCounterTensorFp8, "sm__ops_path_tensor_src_fp8_dst_fp16.sum"},
    {format::kCounterTensorFp8, "sm__ops_path_tensor_src_fp8_dst_fp32.sum"},
    {format::kCounterTensorFp8, "sm__ops_path_tensor_src_fp4_dst_fp32.sum"},
    {format::kCounterTensorFp8, "sm__ops_path_tensor_src_fp4_fp6_dst_fp16.sum"},
    {format::kCounterTensorFp8, "sm__ops_path_tensor_src_fp4_fp6_dst_fp32.sum"},
    {format::kCounterTensorFp8, "sm__ops_path_tensor_src_fp4_fp6_fp8_dst_fp16.sum"},
    {format::kCounterTensorFp8, "sm__ops_path_tensor_src_fp4_fp6_fp8_dst_fp32.sum"},
});

std::span<const FurtherCounter> rows_of(FurtherGroup which) {
  if (which == FurtherGroup::kUnits) return kUnitCounters;
  return kTensorCounters;
}

}  // namespace

MetricGroup further_group(const std::string& chip, FurtherGroup which) {
  std::set<std::string> wanted;
  for (const FurtherCounter& row : rows_of(which)) wanted.merge(metrics_in(row.formula));
  const std::vector<std::string> names = those_on_chip(chip, {wanted.begin(), wanted.end()});
  std::optional<MetricGroup> group;
  if (!names.empty()) group = MetricGroup::create(chip, names);
  if (!group) throw Error("the " + chip + " chip has no such counters");
  return *group;
}

MetricValues as_further_counters(const MetricValues& values) {
  MetricValues counters;
  for (const FurtherGroup which : {FurtherGroup::kUnits, FurtherGroup::kTensor}) {
    for (const FurtherCounter& row : rows_of(which)) {
      const std::optional<double> value = evaluate_formula(row.formula, values);
      if (!value || row.name_in_trace.empty()) continue;
      double& counter = counters[std::string(row.name_in_trace)];
      counter = row.name_in_trace.ends_with("_busy") ? std::max(counter, *value) : counter + *value;
    }
  }
  return counters;
}

}  // namespace gprof::cuda
