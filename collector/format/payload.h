// What one chunk of a trace can hold.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "collector/format/gpu_state.h"
#include "collector/format/host_records.h"
#include "collector/format/live_samples.h"
#include "collector/format/metadata.h"
#include "collector/format/records.h"
#include "collector/format/window_records.h"

namespace gprof::format {

// Consecutive interned strings. They are bytes, and need not be valid UTF-8.
struct Strings {
  StringId first_id = 0;
  std::vector<std::string> texts;
};

// An alternative's position is its chunk kind on disk: append only. A writer stores strings and
// shapes before the records that use them.
using Payload = std::variant<
    Strings, std::vector<LaunchShape>, std::vector<KernelRecord>, std::vector<CopyRecord>,
    std::vector<MemsetRecord>, std::vector<ApiRecord>, std::vector<SyncRecord>,
    std::vector<AllocationRecord>, std::vector<UnifiedMemoryRecord>, std::vector<OverheadRecord>,
    std::vector<MarkerRecord>, std::vector<InstructionRecord>, RunInfo, RunEnd, ProcessInfo,
    ProcessEnd, DeviceInfo, ContextInfo, ThreadName, CaptureSwitch, CounterMeasurement,
    SourceMeasurement, Skip, SourceFile, Loss, Notice, PackIndex, std::vector<StallRecord>,
    StallMeasurement, Disassembly, std::vector<WarpAccessRecord>, std::vector<BlockRecord>,
    ReplayInfo, ReplayTime, TracingCost, KernelFault, std::vector<FrameRecord>,
    std::vector<StackRecord>, std::vector<CollectiveRecord>, HostInfo, std::vector<SymbolRecord>,
    std::vector<NodeStackRecord>, std::vector<OriginRecord>, std::vector<SampleRecord>,
    std::vector<PoolRecord>, WindowInfo, WindowSummary, std::vector<GpuStateRecord>, GpuAtRest,
    std::vector<LiveSampleRecord>>;

// Hands `take` the records in payloads of a size that every reader accepts.
template <class Record, class Take>
void in_chunks(const std::vector<Record>& records, const Take& take) {
  constexpr std::size_t kRecordsInChunk = 1 << 16;
  for (std::size_t first = 0; first < records.size(); first += kRecordsInChunk) {
    const std::size_t count = std::min(kRecordsInChunk, records.size() - first);
    take(Payload(std::vector<Record>(&records[first], &records[first] + count)));
  }
}

}  // namespace gprof::format
