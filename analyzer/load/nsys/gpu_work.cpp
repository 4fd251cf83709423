// Kernels, graphs, copies, memsets, unified memory and allocations.
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/load/nsys/tables.h"
#include "analyzer/model/events.h"

namespace gprof::analyzer::nsys {
namespace {

// Nsight counts the same kinds from 0, with the unknown one last.
format::MemoryKind memory_kind(const Cell& kind) {
  constexpr auto kKinds = static_cast<std::int64_t>(format::MemoryKind::kManagedStatic);
  return kind.present && kind.number >= 0 && kind.number < kKinds
             ? static_cast<format::MemoryKind>(kind.number + 1)
             : format::MemoryKind::kUnknown;
}

std::uint32_t used_device(TracedProcess& process, const Row& row) {
  return *process.devices.insert(row["deviceId"].id()).first;
}

template <class Record>
Record work_in(const Row& row, const Session& session, TracedProcess& process) {
  Record record;
  record.start = session.start(process, row["start"]);
  process.first_work = std::min(process.first_work, record.start);
  process.last_work = std::max(process.last_work, record.start);
  record.end = session.time(row["end"]);
  record.correlation = row["correlationId"].id();
  record.stream = row["streamId"].present ? row["streamId"].id() : kUnknownId;
  // The upper half of a node's id is its graph.
  record.graph = static_cast<std::uint32_t>(row["graphNodeId"].number >> 32);
  record.graph_node = row["graphNodeId"].id();
  return record;
}

template <class Record>
Record transfer_in(const Row& row, const Session& session, TracedProcess& process) {
  auto record = work_in<Record>(row, session, process);
  record.device = used_device(process, row);
  record.context = row["contextId"].id();
  record.bytes = row["bytes"].present ? row["bytes"].amount() : kUnknownBytes;
  if (std::ranges::binary_search(process.async_calls, record.correlation))
    record.flags = Record::kAsync;
  return record;
}

format::LaunchShape shape_in(const Row& row) {
  constexpr std::int64_t kFirstCooperativeType = 2;
  format::LaunchShape shape{
      .context = row["contextId"].id(),
      .grid = {row["gridX"].id(), row["gridY"].id(), row["gridZ"].id()},
      .block = {row["blockX"].id(), row["blockY"].id(), row["blockZ"].id()},
      .cluster = {row["clusterX"].id(), row["clusterY"].id(), row["clusterZ"].id()},
      .registers_per_thread = row["registersPerThread"].id(),
      .static_shared_bytes = row["staticSharedMemory"].id(),
      .dynamic_shared_bytes = row["dynamicSharedMemory"].id(),
      .local_bytes_per_thread = row["localMemoryPerThread"].id(),
      .flags = format::LaunchShape::kSplitUnknown};
  if (row["launchType"].number >= kFirstCooperativeType) shape.flags |= shape.kCooperative;
  if (const Cell& carveout = row["sharedMemoryRequestedPercentage"];
      carveout.present && carveout.id() <= 100) {
    shape.carveout_percent = static_cast<std::uint8_t>(carveout.id());
    shape.flags |= shape.kCarveoutRequested;
  }
  // Without a block, the rest counts as unknown too.
  for (const char* needed :
       {"gridX", "registersPerThread", "staticSharedMemory", "dynamicSharedMemory"}) {
    if (!row[needed].present) shape.block = {};
  }
  return shape;
}

void read_kernels(Session& session, Coverage& coverage) {
  coverage.local_memory = false;  // most versions of CUPTI give 0 for every kernel
  session.database().scan("CUPTI_ACTIVITY_KIND_KERNEL",
                          {"globalPid",
                           "start",
                           "end",
                           "correlationId",
                           "streamId",
                           "graphNodeId",
                           "contextId",
                           "gridX",
                           "gridY",
                           "gridZ",
                           "blockX",
                           "blockY",
                           "blockZ",
                           "clusterX",
                           "clusterY",
                           "clusterZ",
                           "registersPerThread",
                           "staticSharedMemory",
                           "dynamicSharedMemory",
                           "localMemoryPerThread",
                           "launchType",
                           "sharedMemoryRequestedPercentage",
                           "deviceId",
                           "mangledName",
                           "demangledName",
                           "shortName"},
                          [&](const Row& row) {
                            TracedProcess& process = session.process(row["globalPid"]);
                            auto kernel = work_in<format::KernelRecord>(row, session, process);
                            format::LaunchShape shape = shape_in(row);
                            shape.device = used_device(process, row);
                            shape.name = session.intern(process, row["mangledName"]);
                            coverage.symbols = coverage.symbols && shape.name != 0;
                            if (shape.name == 0)
                              shape.name = session.intern(process, row["demangledName"]);
                            if (shape.name == 0)
                              shape.name = session.intern(process, row["shortName"]);
                            coverage.local_memory =
                                coverage.local_memory && row["localMemoryPerThread"].present;
                            kernel.shape = process.records.intern(shape);
                            process.records.add(kernel);
                          });
}

// By default Nsight times a graph as a whole. Left out, it would pass for idle time.
void read_whole_graphs(Session& session) {
  TracedProcess* with_graph = nullptr;
  session.database().scan(
      "CUPTI_ACTIVITY_KIND_GRAPH_TRACE",
      {"globalPid", "start", "end", "correlationId", "streamId", "graphNodeId", "graphId",
       "deviceId", "contextId"},
      [&](const Row& row) {
        TracedProcess& process = session.process(row["globalPid"]);
        auto graph = work_in<format::KernelRecord>(row, session, process);
        graph.graph = row["graphId"].id();
        graph.graph_node = format::KernelRecord::kWholeGraph;
        graph.shape = process.records.intern(format::LaunchShape{
            .name = session.intern(process, fmt::format("CUDA graph {}", graph.graph)),
            .device = used_device(process, row),
            .context = row["contextId"].id(),
            .flags = format::LaunchShape::kSplitUnknown});
        process.records.add(graph);
        with_graph = &process;
      });
  if (with_graph == nullptr) return;
  with_graph->records.describe(format::Notice{
      "whole-graphs",
      "Nsight Systems timed each CUDA graph as a whole, so each is listed as one kernel. To see "
      "its kernels, record with --cuda-graph-trace=node."});
}

void read_copies(Session& session) {
  constexpr std::int64_t kFirstMigration = 11;  // then as in UnifiedMemoryKind
  constexpr std::int64_t kLastMigration = 13;
  session.database().scan(
      "CUPTI_ACTIVITY_KIND_MEMCPY",
      {"globalPid", "start", "end", "correlationId", "streamId", "graphNodeId", "deviceId",
       "contextId", "bytes", "copyKind", "virtualAddress", "srcKind", "dstKind", "srcDeviceId",
       "dstDeviceId"},
      [&](const Row& row) {
        TracedProcess& process = session.process(row["globalPid"]);
        auto copy = transfer_in<format::CopyRecord>(row, session, process);
        const std::int64_t kind = row["copyKind"].number;
        if (kind >= kFirstMigration && kind <= kLastMigration) {
          process.records.add(format::UnifiedMemoryRecord{
              .start = copy.start,
              .end = copy.end,
              .address = row["virtualAddress"].amount(),
              .amount = row["bytes"].amount(),
              .kind = static_cast<format::UnifiedMemoryKind>(kind - kFirstMigration + 1),
              .device = copy.device});
          return;
        }
        if (kind > 0 && kind < kFirstMigration) copy.kind = static_cast<format::CopyKind>(kind);
        copy.source = memory_kind(row["srcKind"]);
        copy.destination = memory_kind(row["dstKind"]);
        copy.source_device = static_cast<std::uint16_t>(row["srcDeviceId"].id());
        copy.destination_device = static_cast<std::uint16_t>(row["dstDeviceId"].id());
        process.records.add(copy);
      });
}

void read_memsets(Session& session) {
  session.database().scan("CUPTI_ACTIVITY_KIND_MEMSET",
                          {"globalPid", "start", "end", "correlationId", "streamId", "graphNodeId",
                           "deviceId", "contextId", "bytes", "value", "memKind"},
                          [&](const Row& row) {
                            TracedProcess& process = session.process(row["globalPid"]);
                            auto fill = transfer_in<format::MemsetRecord>(row, session, process);
                            fill.value = row["value"].id();
                            fill.memory = memory_kind(row["memKind"]);
                            process.records.add(fill);
                          });
}

void read_page_faults(Session& session, std::string_view table, format::UnifiedMemoryKind kind) {
  session.database().scan(
      table, {"globalPid", "start", "end", "address", "numberOfPageFaults", "deviceId"},
      [&](const Row& row) {
        TracedProcess& process = session.process(row["globalPid"]);
        const bool on_gpu = kind == format::UnifiedMemoryKind::kGpuFault;
        process.records.add(
            format::UnifiedMemoryRecord{.start = session.start(process, row["start"]),
                                        .end = session.time(row[on_gpu ? "end" : "start"]),
                                        .address = row["address"].amount(),
                                        .amount = on_gpu ? row["numberOfPageFaults"].amount() : 1,
                                        .kind = kind,
                                        .device = row["deviceId"].id()});
      });
}

// With --cuda-memory-usage.
void read_allocations(Session& session) {
  session.database().scan("CUDA_GPU_MEMORY_USAGE_EVENTS",
                          {"globalPid", "start", "address", "bytes", "correlationId", "deviceId",
                           "memKind", "memoryOperationType"},
                          [&](const Row& row) {
                            TracedProcess& process = session.process(row["globalPid"]);
                            process.records.add(format::AllocationRecord{
                                .time = session.start(process, row["start"]),
                                .address = row["address"].amount(),
                                .bytes = row["bytes"].amount(),
                                .correlation = row["correlationId"].id(),
                                .device = static_cast<std::uint16_t>(used_device(process, row)),
                                .memory = memory_kind(row["memKind"]),
                                .is_release = row["memoryOperationType"].number != 0});
                          });
}

}  // namespace

void read_gpu_work(Session& session, Coverage& coverage) {
  read_kernels(session, coverage);
  read_whole_graphs(session);
  read_copies(session);
  read_memsets(session);
  read_page_faults(session, "CUDA_UM_CPU_PAGE_FAULT_EVENTS", format::UnifiedMemoryKind::kCpuFault);
  read_page_faults(session, "CUDA_UM_GPU_PAGE_FAULT_EVENTS", format::UnifiedMemoryKind::kGpuFault);
  read_allocations(session);
}

}  // namespace gprof::analyzer::nsys
