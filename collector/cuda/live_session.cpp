#include "collector/cuda/live_session.h"

#include <array>
#include <set>
#include <thread>
#include <utility>

#include "collector/cuda/cupti_faults.h"
#include "collector/cuda/device.h"

namespace gprof::cuda {
namespace {

using format::LiveFigure;

constexpr std::uint64_t kLiveIntervalNs = 2000;
constexpr std::uint64_t kLiveIntervalClocks = 3000;  // about as long
constexpr std::chrono::milliseconds kBurstLength(4);
// Each takes up to 54 KB, and those that don't fit are lost.
constexpr std::uint32_t kMostSamplesInBurst = 2400;
constexpr std::size_t kHardwareBufferBytes = 64 << 20;  // some 11 ms of an H100

struct LiveCounter {
  LiveFigure figure;
  const char* metric;            // as chips have it, after any prefix
  const char* second = nullptr;  // is added to it
};

constexpr const char* kShareSuffix = ".avg.pct_of_peak_sustained_elapsed";
constexpr const char* kContextSwitches = "gpu__gr_cycles_active_cmd_ctxsw.sum";
// Some counters fit in the pass only under their names in a set for triage.
constexpr std::array kTriagePrefixes = {"", "TPC.TriageCompute."};

// For each figure, a chip takes the first row that fits in one pass with those before. PCIe is left
// to NVML, since a burst's own samples cross it at some 6 GB/s.
constexpr auto kLiveCounters = std::to_array<LiveCounter>({
    {LiveFigure::kSms, "sm__cycles_active"},
    {LiveFigure::kDramRead, "dram__bytes_read"},
    {LiveFigure::kDramWritten, "dram__bytes_write"},
    {LiveFigure::kDram, "dram__bytes"},
    {LiveFigure::kDram, "dram__throughput"},
    {LiveFigure::kTensor, "sm__pipe_tensor_cycles_active_realtime_v2"},
    {LiveFigure::kTensor, "sm__pipe_tensor_cycles_active_realtime"},
    {LiveFigure::kTensor, "sm__pipe_tensor_cycles_active"},
    {LiveFigure::kOccupancy, "tpc__warps_active_shader_cs_realtime"},
    {LiveFigure::kOccupancy, "sm__warps_active_realtime"},
    {LiveFigure::kIssue, "sm__inst_executed_realtime"},
    {LiveFigure::kL2, "lts__t_sectors"},
    {LiveFigure::kL1, "l1tex__data_pipe_lsu_wavefronts"},
    {LiveFigure::kNvlink, "nvlrx__bytes", "nvltx__bytes"},
    {LiveFigure::kFp64, "sm__pipe_fp64_cycles_active_realtime"},
});

std::vector<std::string> live_metrics_of(const LiveCounter& row, const std::string& prefix) {
  const char* suffix = format::is_share(row.figure) ? kShareSuffix : ".sum";
  std::vector<std::string> names = {prefix + row.metric + suffix};
  if (row.second != nullptr) names.push_back(prefix + row.second + suffix);
  return names;
}

}  // namespace

MetricGroup live_counters(const std::string& chip) {
  MetricGroup group;
  const auto add = [&](const std::vector<std::string>& more) {
    return group.add_to_one_pass(chip, more, CUPTI_PROFILER_TYPE_PM_SAMPLING);
  };
  std::set<LiveFigure> taken;
  for (const LiveCounter& row : kLiveCounters) {
    for (const char* prefix : kTriagePrefixes) {
      if (!taken.contains(row.figure) && add(live_metrics_of(row, prefix)))
        taken.insert(row.figure);
    }
  }
  if (!taken.contains(LiveFigure::kSms)) throw Error("the " + chip + " chip has no live counters");
  add({kContextSwitches});
  return group;
}

format::LiveSampleRecord live_sample_of(const MetricValues& values) {
  using Sources = std::vector<std::pair<LiveFigure, std::vector<std::string>>>;
  static const Sources sources = [] {
    Sources all;
    for (const LiveCounter& row : kLiveCounters) {
      for (const char* prefix : kTriagePrefixes)
        all.emplace_back(row.figure, live_metrics_of(row, prefix));
    }
    return all;
  }();
  format::LiveSampleRecord sample{.flags = format::LiveSampleRecord::kFine};
  for (const auto& [figure, names] : sources) {
    double sum = 0;
    for (const std::string& name : names) {
      const auto found = values.find(name);
      sum += found != values.end() ? found->second : NAN;
    }
    sample.set(figure, format::is_share(figure) ? sum / 100 : sum);
  }
  const auto switches = values.find(kContextSwitches);
  if (switches != values.end() && switches->second > 0) sample.flags |= sample.kSwitched;
  return sample;
}

LiveSession::LiveSession(std::uint32_t device) {
  const std::string chip = start_profiler(device);
  group_ = live_counters(chip);
  GPROF_PARAMS(CUpti_PmSampling_Enable_Params, enable);
  enable.deviceIndex = device;
  api().cuptiPmSamplingEnable.checked(&enable);
  sampler_ = enable.pPmSamplingObject;
  configure(chip);
}

LiveSession::~LiveSession() {
  GPROF_PARAMS(CUpti_PmSampling_Disable_Params, disable);
  disable.pPmSamplingObject = sampler_;
  api().cuptiPmSamplingDisable(&disable);
}

void LiveSession::configure(const std::string& chip) {
  const bool has_timer = !chip.starts_with("TU") && chip != "GA100";
  GPROF_PARAMS(CUpti_PmSampling_SetConfig_Params, config);
  config.pPmSamplingObject = sampler_;
  config.configSize = group_.config().size();
  config.pConfig = group_.config().data();
  config.hardwareBufferSize = kHardwareBufferBytes;
  config.samplingInterval = has_timer ? kLiveIntervalNs : kLiveIntervalClocks;
  config.triggerMode = has_timer ? CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL
                                 : CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL;
  config.structSize = CUPTI_PROFILER_STRUCT_SIZE(CUpti_PmSampling_SetConfig_Params, triggerMode);
#if CUPTI_API_VERSION >= 26
  // A buffer that does not wrap around takes no more samples once it has been full.
  if (!chip.starts_with("TU") && !cupti_lacks_wrapping_buffers()) {
    config.structSize = CUpti_PmSampling_SetConfig_Params_STRUCT_SIZE;
    config.hwBufferAppendMode = CUPTI_PM_SAMPLING_HARDWARE_BUFFER_APPEND_MODE_KEEP_LATEST;
  }
#endif
  api().cuptiPmSamplingSetConfig.checked(&config);

  std::vector<const char*> names = c_strings(group_.names_on_chip());
  GPROF_PARAMS(CUpti_PmSampling_GetCounterDataSize_Params, size);
  size.pPmSamplingObject = sampler_;
  size.pMetricNames = names.data();
  size.numMetrics = names.size();
  size.maxSamples = kMostSamplesInBurst;
  api().cuptiPmSamplingGetCounterDataSize.checked(&size);
  image_.resize(size.counterDataSize);
}

void LiveSession::take_burst() {
  GPROF_PARAMS(CUpti_PmSampling_Start_Params, start);
  start.pPmSamplingObject = sampler_;
  api().cuptiPmSamplingStart.checked(&start);
  std::this_thread::sleep_for(kBurstLength);
  GPROF_PARAMS(CUpti_PmSampling_Stop_Params, stop);
  stop.pPmSamplingObject = sampler_;
  api().cuptiPmSamplingStop.checked(&stop);
}

// Fills the image from the hardware's buffer, as far as it has room.
LiveSession::Decoded LiveSession::decode() {
  GPROF_PARAMS(CUpti_PmSampling_CounterDataImage_Initialize_Params, initialize);
  initialize.pPmSamplingObject = sampler_;
  initialize.counterDataSize = image_.size();
  initialize.pCounterData = image_.data();
  api().cuptiPmSamplingCounterDataImageInitialize.checked(&initialize);

  GPROF_PARAMS(CUpti_PmSampling_DecodeData_Params, data);
  data.pPmSamplingObject = sampler_;
  data.pCounterDataImage = image_.data();
  data.counterDataImageSize = image_.size();
  const CUptiResult result = api().cuptiPmSamplingDecodeData(&data);
  if (data.overflow != 0)
    throw Error("the host was too busy to end one before its buffer was full");
  // That is how a buffer that has wrapped around is reported.
  if (result == CUPTI_ERROR_UNKNOWN) return {};
  if (result != CUPTI_SUCCESS) throw_error("cuptiPmSamplingDecodeData", result);

  GPROF_PARAMS(CUpti_PmSampling_GetCounterDataInfo_Params, info);
  info.pCounterDataImage = image_.data();
  info.counterDataImageSize = image_.size();
  api().cuptiPmSamplingGetCounterDataInfo.checked(&info);
  // Where NVLink has no links, none is ever called complete, and only its figures are missing.
  return {info.numPopulatedSamples,
          data.decodeStopReason == CUPTI_PM_SAMPLING_DECODE_STOP_REASON_END_OF_RECORDS};
}

// A burst lasts longer if this process is kept from running, and all of it must go before the next.
void LiveSession::discard_rest() {
  constexpr int kMostImages = 8;
  for (int images = 0; images < kMostImages; ++images) {
    if (decode().is_last) return;
  }
}

std::vector<format::LiveSampleRecord> LiveSession::read_burst() {
  const auto [decoded, is_last] = decode();
  // The burst after an overflow begins where that one ended, and may be cut where the buffer does.
  const std::size_t count = std::exchange(has_overflowed_, decoded == 0 && !is_last) ? 0 : decoded;
  std::vector<format::LiveSampleRecord> samples;
  // The first is of all the time since the last burst, and the last may lack some units.
  for (std::size_t at = 1; at + 1 < count; ++at) {
    GPROF_PARAMS(CUpti_PmSampling_CounterData_GetSampleInfo_Params, info);
    info.pPmSamplingObject = sampler_;
    info.pCounterDataImage = image_.data();
    info.counterDataImageSize = image_.size();
    info.sampleIndex = at;
    api().cuptiPmSamplingCounterDataGetSampleInfo.checked(&info);
    // Over a longer time, some counters overflow.
    if (info.endTimestamp - info.startTimestamp > 10 * kLiveIntervalNs) continue;
    format::LiveSampleRecord& made =
        samples.emplace_back(live_sample_of(group_.evaluate(image_, at)));
    made.start = info.startTimestamp;
    made.end = info.endTimestamp;
  }
  if (!is_last) discard_rest();
  return samples;
}

}  // namespace gprof::cuda
