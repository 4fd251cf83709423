#include "collector/cuda/counter_session.h"

#include <algorithm>

#include "collector/cuda/standard_counters.h"

namespace gprof::cuda {
namespace {

// Asking takes some 5 ms.
std::size_t image_bytes(CUpti_RangeProfiler_Object* profiler, const MetricGroup& group,
                        std::size_t ranges) {
  std::vector<const char*> names = c_strings(group.names_on_chip());
  GPROF_PARAMS(CUpti_RangeProfiler_GetCounterDataSize_Params, size);
  size.pRangeProfilerObject = profiler;
  size.pMetricNames = names.data();
  size.numMetrics = names.size();
  size.maxNumOfRanges = ranges;
  size.maxNumRangeTreeNodes = ranges;
  api().cuptiRangeProfilerGetCounterDataSize.checked(&size);
  return size.counterDataSize;
}

}  // namespace

// Several kernels in one start take user replay, under which CUPTI 12 makes more ranges than there
// were kernels, or none.
CounterSession::CounterSession(CUcontext context, MetricGroup group, std::size_t most_kernels)
    : group_(std::move(group)),
      most_kernels_(cupti_is_of_cuda_12() ? 1 : std::max<std::size_t>(most_kernels, 1)) {
  GPROF_PARAMS(CUpti_RangeProfiler_Enable_Params, enable);
  enable.ctx = context;
  api().cuptiRangeProfilerEnable.checked(&enable);
  profiler_ = enable.pRangeProfilerObject;
}

CounterSession::~CounterSession() {
  GPROF_PARAMS(CUpti_RangeProfiler_Disable_Params, disable);
  disable.pRangeProfilerObject = profiler_;
  api().cuptiRangeProfilerDisable(&disable);
}

void CounterSession::configure() {
  const std::size_t ranges = most_kernels_ + 1;  // so that a stray kernel is noticed
  if (image_.empty()) image_.resize(image_bytes(profiler_, group_, ranges));
  std::ranges::fill(image_, 0);

  GPROF_PARAMS(CUpti_RangeProfiler_CounterDataImage_Initialize_Params, initialize);
  initialize.pRangeProfilerObject = profiler_;
  initialize.counterDataSize = image_.size();
  initialize.pCounterData = image_.data();
  api().cuptiRangeProfilerCounterDataImageInitialize.checked(&initialize);

  GPROF_PARAMS(CUpti_RangeProfiler_SetConfig_Params, config);
  config.pRangeProfilerObject = profiler_;
  config.configSize = group_.config().size();
  config.pConfig = group_.config().data();
  config.counterDataImageSize = image_.size();
  config.pCounterDataImage = image_.data();
  config.range = CUPTI_AutoRange;
  config.replayMode = most_kernels_ > 1 ? CUPTI_UserReplay : CUPTI_KernelReplay;
  config.maxRangesPerPass = ranges;
  config.numNestingLevels = 1;
  config.minNestingLevel = 1;
  config.targetNestingLevel = 1;
  api().cuptiRangeProfilerSetConfig.checked(&config);
}

void CounterSession::start() {
  if (turn_ == 0) configure();
  GPROF_PARAMS(CUpti_RangeProfiler_Start_Params, begin);
  begin.pRangeProfilerObject = profiler_;
  api().cuptiRangeProfilerStart.checked(&begin);

  // CUPTI 12 makes automatic ranges only inside a pushed one, and gives no error without it.
  if (cupti_is_of_cuda_12()) {
    GPROF_PARAMS(CUpti_RangeProfiler_PushRange_Params, push);
    push.pRangeProfilerObject = profiler_;
    push.pRangeName = "launch";
    api().cuptiRangeProfilerPushRange(&push);  // if it fails, read() finds no kernel
  }
}

void CounterSession::stop() {
  if (cupti_is_of_cuda_12()) {
    GPROF_PARAMS(CUpti_RangeProfiler_PopRange_Params, pop);
    pop.pRangeProfilerObject = profiler_;
    api().cuptiRangeProfilerPopRange(&pop);  // the counters must stop whatever comes of this
  }
  GPROF_PARAMS(CUpti_RangeProfiler_Stop_Params, end);
  end.pRangeProfilerObject = profiler_;
  api().cuptiRangeProfilerStop.checked(&end);
  turn_ = (turn_ + 1) % turns();
  if (turn_ != 0) return;

  GPROF_PARAMS(CUpti_RangeProfiler_DecodeData_Params, decode);
  decode.pRangeProfilerObject = profiler_;
  api().cuptiRangeProfilerDecodeData.checked(&decode);
}

MetricValues CounterSession::read(std::uint64_t warps, std::size_t nth, std::size_t kernels) {
  GPROF_PARAMS(CUpti_RangeProfiler_GetCounterDataInfo_Params, info);
  info.pCounterDataImage = image_.data();
  info.counterDataImageSize = image_.size();
  api().cuptiRangeProfilerGetCounterDataInfo.checked(&info);
  if (info.numTotalRanges != kernels) {
    throw Error(info.numTotalRanges < kernels ? "the counters saw no kernel"
                                              : "another kernel ran while the counters were on");
  }
  MetricValues values = group_.evaluate(image_, nth);
  // Every warp executes its exit, at least.
  if (instructions_in(values).value_or(warps) < warps)
    throw Error("the counters missed the kernel");
  return values;
}

}  // namespace gprof::cuda
