#include "collector/replay/stall_session.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace gprof::replay {
namespace {

using cuda::api;

constexpr std::size_t kInstructionsInBuffer = 1 << 15;
// Pinning it is most of the cost of a session; the default is 512 MiB.
constexpr std::size_t kHardwareBufferBytes = 128 << 20;

std::map<std::uint32_t, std::string> list_stall_reasons(CUcontext context) {
  std::size_t count = 0;
  CUpti_PCSamplingGetNumStallReasonsParams how_many{CUpti_PCSamplingGetNumStallReasonsParamsSize,
                                                    nullptr, context, &count};
  api().cuptiPCSamplingGetNumStallReasons.checked(&how_many);

  std::vector<std::uint32_t> indices(count);
  std::vector<std::array<char, CUPTI_STALL_REASON_STRING_SIZE>> names(count);
  std::vector<char*> pointers(count);
  std::ranges::transform(names, pointers.begin(), [](auto& name) { return name.data(); });
  CUpti_PCSamplingGetStallReasonsParams list{CUpti_PCSamplingGetStallReasonsParamsSize,
                                             nullptr,
                                             context,
                                             count,
                                             indices.data(),
                                             pointers.data()};
  api().cuptiPCSamplingGetStallReasons.checked(&list);

  // The others are totals, and subsets of these.
  constexpr std::string_view kPrefix = "smsp__pcsamp_warps_issue_stalled_";
  std::map<std::uint32_t, std::string> reasons;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string_view name = pointers[i];
    if (name.starts_with(kPrefix) && !name.ends_with("_not_issued")) {
      reasons[indices[i]] = name.substr(kPrefix.size());
    }
  }
  return reasons;
}

// Each SM takes a sample every 2^N cycles. This aims at some hundreds from each: at faster rates
// the GPU drops many.
std::uint32_t sampling_period(std::chrono::nanoseconds longest) {
  return std::clamp<std::uint32_t>(std::bit_width<std::uint64_t>(longest.count() / 500), 8, 31);
}

}  // namespace

StallSession::Buffer::Buffer(std::size_t reasons)
    : counts(kInstructionsInBuffer * reasons),
      instructions(kInstructionsInBuffer),
      data{.size = sizeof data,
           .collectNumPcs = instructions.size(),
           .pPcData = instructions.data()} {
  for (std::size_t i = 0; i < instructions.size(); ++i) {
    instructions[i].size = sizeof(CUpti_PCSamplingPCData);
    instructions[i].stallReason = counts.data() + i * reasons;
  }
}

StallSession::StallSession(CUcontext context, std::chrono::nanoseconds longest)
    : context_(context), cuptis_buffer_(0) {
  cuda::load_counter_library();
  CUpti_PCSamplingEnableParams enable{CUpti_PCSamplingEnableParamsSize, nullptr, context};
  api().cuptiPCSamplingEnable.checked(&enable);
  enabled_ = true;
  try {
    configure(longest);
  } catch (...) {
    disable();
    throw;
  }
}

StallSession::~StallSession() {
  disable();
}

void StallSession::configure(std::chrono::nanoseconds longest) {
  reasons_ = list_stall_reasons(context_);
  cuptis_buffer_ = Buffer(reasons_.size());
  std::vector<std::uint32_t> indices;
  indices.reserve(reasons_.size());
  for (const auto& [index, name] : reasons_) indices.push_back(index);

  std::array<CUpti_PCSamplingConfigurationInfo, 6> settings = {{
      {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_STALL_REASON},
      {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER},
      {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD},
      {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_COLLECTION_MODE},
      {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_ENABLE_START_STOP_CONTROL},
      {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_HARDWARE_BUFFER_SIZE},
  }};
  settings[0].attributeData.stallReasonData = {indices.size(), indices.data()};
  settings[1].attributeData.samplingDataBufferData = {&cuptis_buffer_.data};
  settings[2].attributeData.samplingPeriodData = {sampling_period(longest)};
  settings[3].attributeData.collectionModeData = {CUPTI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS};
  settings[4].attributeData.enableStartStopControlData = {1};
  settings[5].attributeData.hardwareBufferSizeData = {kHardwareBufferBytes};
  CUpti_PCSamplingConfigurationInfoParams all{CUpti_PCSamplingConfigurationInfoParamsSize, nullptr,
                                              context_, settings.size(), settings.data()};
  api().cuptiPCSamplingSetConfigurationAttribute.checked(&all);
}

void StallSession::start() {
  CUpti_PCSamplingStartParams begin{CUpti_PCSamplingStartParamsSize, nullptr, context_};
  api().cuptiPCSamplingStart.checked(&begin);
}

void StallSession::stop() {
  CUpti_PCSamplingStopParams end{CUpti_PCSamplingStopParamsSize, nullptr, context_};
  api().cuptiPCSamplingStop.checked(&end);

  Buffer buffer(reasons_.size());
  do {
    CUpti_PCSamplingGetDataParams get{CUpti_PCSamplingGetDataParamsSize, nullptr, context_,
                                      &buffer.data};
    const CUptiResult result = api().cuptiPCSamplingGetData(&get);
    if (result == CUPTI_ERROR_OUT_OF_MEMORY || buffer.data.hardwareBufferFull != 0) {
      throw cuda::Error("its samples overflowed");
    }
    if (result != CUPTI_SUCCESS) cuda::throw_error("cuptiPCSamplingGetData", result);
    add(buffer);
  } while (buffer.data.totalNumPcs > 0);
}

StallSamples StallSession::finish() {
  disable();  // which leaves the rest in CUPTI's buffer
  add(cuptis_buffer_);
  StallSamples samples{.dropped = dropped_};
  for (const auto& [place, count] : counts_) {
    const auto& [function, offset, reason] = place;
    samples.counts.push_back({function, offset, reasons_[reason], count});
  }
  return samples;
}

void StallSession::add(const Buffer& buffer) {
  if (buffer.data.totalNumPcs > 0) dropped_ += buffer.data.droppedSamples;
  for (std::size_t i = 0; i < std::min(+buffer.data.totalNumPcs, kInstructionsInBuffer); ++i) {
    const CUpti_PCSamplingPCData& instruction = buffer.instructions[i];
    for (std::size_t j = 0; j < instruction.stallReasonCount; ++j) {
      const CUpti_PCSamplingStallReason count = instruction.stallReason[j];
      const auto reason = reasons_.find(+count.pcSamplingStallReasonIndex);
      if (reason == reasons_.end() || count.samples == 0 || instruction.functionName == nullptr) {
        continue;
      }
      counts_[{instruction.functionName, static_cast<std::uint32_t>(instruction.pcOffset),
               reason->first}] += count.samples;
    }
  }
}

void StallSession::disable() {
  CUpti_PCSamplingDisableParams end{CUpti_PCSamplingDisableParamsSize, nullptr, context_};
  if (std::exchange(enabled_, false)) api().cuptiPCSamplingDisable(&end);
}

}  // namespace gprof::replay
