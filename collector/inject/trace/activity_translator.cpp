#include "collector/inject/trace/activity_translator.h"

#include <utility>

namespace gprof::inject {
namespace {

// The trace's enumerations list CUPTI's values in CUPTI's order.
template <class Enum>
Enum known_or_unknown(std::uint32_t value, Enum last) {
  return value <= static_cast<std::uint32_t>(last) ? static_cast<Enum>(value) : Enum::kUnknown;
}

format::MemoryKind memory_kind(std::uint32_t kind) {
  return known_or_unknown(kind, format::MemoryKind::kManagedStatic);
}

format::Dim3 dim3_of(std::uint32_t x, std::uint32_t y, std::uint32_t z) {
  return {x, y, z};
}

format::KernelRecord untimed_record_of(const CuptiKernel& kernel) {
  return {.correlation = kernel.correlationId,
          .stream = kernel.streamId,
          .graph = kernel.graphId,
          .graph_node = static_cast<std::uint32_t>(kernel.graphNodeId)};
}

template <class CuptiRecord>
format::CopyRecord copy_of(const CuptiRecord& copy) {
  format::CopyRecord record{
      .start = copy.start,
      .end = copy.end,
      .correlation = copy.correlationId,
      .stream = copy.streamId,
      .bytes = copy.bytes,
      .device = copy.deviceId,
      .context = copy.contextId,
      .graph = copy.graphId,
      .graph_node = static_cast<std::uint32_t>(copy.graphNodeId),
      .kind = known_or_unknown(copy.copyKind, format::CopyKind::kPtoP),
      .source = memory_kind(copy.srcKind),
      .destination = memory_kind(copy.dstKind),
  };
  if ((copy.flags & CUPTI_ACTIVITY_FLAG_MEMCPY_ASYNC) != 0) record.flags |= record.kAsync;
  if constexpr (requires { copy.srcDeviceId; }) {
    record.source_device = static_cast<std::uint16_t>(copy.srcDeviceId);
    record.destination_device = static_cast<std::uint16_t>(copy.dstDeviceId);
  }
  return record;
}

format::MemsetRecord memset_of(const CUpti_ActivityMemset4& set) {
  format::MemsetRecord record{
      .start = set.start,
      .end = set.end,
      .correlation = set.correlationId,
      .stream = set.streamId,
      .bytes = set.bytes,
      .device = set.deviceId,
      .context = set.contextId,
      .graph = set.graphId,
      .graph_node = static_cast<std::uint32_t>(set.graphNodeId),
      .value = set.value,
      .memory = memory_kind(set.memoryKind),
  };
  if ((set.flags & CUPTI_ACTIVITY_FLAG_MEMSET_ASYNC) != 0) record.flags |= record.kAsync;
  return record;
}

format::AllocationRecord allocation_of(const CUpti_ActivityMemory4& memory) {
  return {.time = memory.timestamp,
          .address = memory.address,
          .bytes = memory.bytes,
          .correlation = memory.correlationId,
          .device = static_cast<std::uint16_t>(memory.deviceId),
          .memory = memory_kind(memory.memoryKind),
          .is_release = memory.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE};
}

format::UnifiedMemoryRecord unified_memory_of(const CuptiUnifiedMemory& event) {
  using enum format::UnifiedMemoryKind;
  const auto record = [&](format::UnifiedMemoryKind kind, std::uint32_t device) {
    return format::UnifiedMemoryRecord{event.start, event.end, event.address,
                                       event.value, kind,      device};
  };
  switch (event.counterKind) {
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD:
      return record(kMigrationHtoD, event.dstId);
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH:
      return record(kMigrationDtoH, event.srcId);
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD:
      return record(kMigrationDtoD, event.dstId);
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT:
      return record(kGpuFault, event.srcId);
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT:
      // Its value is the faulting instruction's address, not a count.
      return {event.start, event.start, event.address, 1, kCpuFault, 0};
    default:
      return record(kUnknown, 0);
  }
}

format::OverheadKind overhead_kind(CUpti_ActivityOverheadKind kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER:
      return format::OverheadKind::kJitCompile;
    case CUPTI_ACTIVITY_OVERHEAD_RUNTIME_TRIGGERED_MODULE_LOADING:
      return format::OverheadKind::kModuleLoad;
    case CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING:
      return format::OverheadKind::kFunctionLoad;
    case CUPTI_ACTIVITY_OVERHEAD_CUPTI_INSTRUMENTATION:
    case CUPTI_ACTIVITY_OVERHEAD_CUPTI_RESOURCE:
      return format::OverheadKind::kTracing;
    default:  // our own flushes, and a full command queue, which is the program's doing
      return format::OverheadKind::kUnknown;
  }
}

// Without its times, which a record that CUPTI holds has not got yet.
template <class CuptiRecord>
WholeLaunches::Sighting sighting_of(const CuptiRecord& record, std::uint32_t correlation) {
  return {.correlation = correlation,
          .device = record.deviceId,
          .context = record.contextId,
          .stream = record.streamId};
}

format::Notice misfits_notice() {
  return {"graph-outliers",
          "Some launches of a graph took much more or less time than the last one whose nodes were "
          "timed. Each appears as one kernel named whole_graph_N, and its nodes are counted "
          "without times. To see which node differed, use --time-all-nodes."};
}

}  // namespace

template <class Record>
void ActivityTranslator::note_times(const Record& record) {
  launched_work_.note(record.correlation, record.start, record.end);
  if (record.end > latest_ending_.time) latest_ending_ = {record.end, record.stream};
}

template <class Record>
void ActivityTranslator::add_transfer(const Record& record) {
  note_times(record);
  if (record.graph != 0 && samples_.awaits_any()) samples_.note(record);
  recorder_.add(record);
}

void ActivityTranslator::add_copy(format::CopyRecord copy) {
  copy_sizes_.correct(copy);
  add_transfer(copy);
}

bool ActivityTranslator::is_unwanted(const CUpti_Activity& activity) {
  if (const std::uint32_t correlation = correlation_of(activity))
    return was_last_unwanted_ = unwanted_calls_.contains(correlation);
  // The kernels in a conditional node's body have no call, and follow the other records of theirs.
  return was_last_unwanted_ && activity.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL &&
         pauses_.was_paused_at(as<CuptiKernel>(activity).start);
}

void ActivityTranslator::translate(const CUpti_Activity& activity) {
  if (is_unwanted(activity)) return;
  switch (activity.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return translate_kernel(activity);
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE:
      return translate_whole_graph(activity);
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      if (is_hidden(hidden_streams_, as<CuptiCopy>(activity).streamId)) return;
      return add_copy(copy_of(as<CuptiCopy>(activity)));
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return add_copy(copy_of(as<CUpti_ActivityMemcpyPtoP4>(activity)));
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return translate_memset(activity);
    case CUPTI_ACTIVITY_KIND_MEMORY2:
      if (is_hidden(hidden_allocations_, as<CUpti_ActivityMemory4>(activity).address)) return;
      recorder_.add(allocation_of(as<CUpti_ActivityMemory4>(activity)));
      return;
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
      if (pauses_.was_paused_at(as<CuptiUnifiedMemory>(activity).start)) return;
      recorder_.add(unified_memory_of(as<CuptiUnifiedMemory>(activity)));
      return;
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
      return translate_overhead(activity);
    default:
      return;
  }
}

void ActivityTranslator::commit() {
  if (launched_work_.awaits_any()) {
    for (const LaunchedWork::Parent& parent : launched_work_.take_ended()) {
      add_kernel(parent.record, parent.shape, parent.name);
    }
  }
  if (!new_shapes_.empty()) recorder_.store(std::exchange(new_shapes_, {}));
  for (const format::OriginRecord& origin : std::exchange(new_origins_, {})) recorder_.keep(origin);
  recorder_.add(std::span<const format::KernelRecord>(kernels_));
  kernels_.clear();
}

void ActivityTranslator::hide_stream(std::uint32_t stream) {
  const std::lock_guard lock(hidden_mutex_);
  hidden_streams_.insert(stream);
}

void ActivityTranslator::hide_allocation(std::uint64_t address) {
  const std::lock_guard lock(hidden_mutex_);
  hidden_allocations_.insert(address);
}

bool ActivityTranslator::is_hidden(const std::set<std::uint64_t>& hidden, std::uint64_t id) {
  const std::lock_guard lock(hidden_mutex_);
  return hidden.contains(id);
}

format::LaunchShape ActivityTranslator::shape_of(const CuptiKernel& kernel, std::string_view name) {
  format::LaunchShape shape{
      .name = recorder_.intern(name),
      .device = kernel.deviceId,
      .context = kernel.contextId,
      .grid = dim3_of(kernel.gridX, kernel.gridY, kernel.gridZ),
      .block = dim3_of(kernel.blockX, kernel.blockY, kernel.blockZ),
      .cluster = dim3_of(kernel.clusterX, kernel.clusterY, kernel.clusterZ),
      .registers_per_thread = kernel.registersPerThread,
      .static_shared_bytes = static_cast<std::uint32_t>(kernel.staticSharedMemory),
      .dynamic_shared_bytes = static_cast<std::uint32_t>(kernel.dynamicSharedMemory),
      .local_bytes_per_thread = kernel.localMemoryPerThread,
      .shared_bytes_per_sm = kernel.sharedMemoryExecuted,
      .cache_requested = kernel.cacheConfig.config.requested,
      .cache_executed = kernel.cacheConfig.config.executed,
  };
  if (kernel.launchType == CUPTI_ACTIVITY_LAUNCH_TYPE_COOPERATIVE_SINGLE_DEVICE) {
    shape.flags |= shape.kCooperative;
  }
  if (kernel.isSharedMemoryCarveoutRequested != 0) {
    shape.flags |= shape.kCarveoutRequested;
    shape.carveout_percent = kernel.sharedMemoryCarveoutRequested;
  }
  return shape;
}

void ActivityTranslator::translate_kernel(const CUpti_Activity& activity) {
  const auto& kernel = as<CuptiKernel>(activity);
  if (kernel.name == nullptr && kernel.end == 0) return;  // its launch is under way, at exit
  const std::string_view name = kernel.name != nullptr ? kernel.name : "";
  format::LaunchShape shape = shape_of(kernel, name);
  cache_requests_.correct(kernel.correlationId, shape);
  format::KernelRecord record = untimed_record_of(kernel);
  record.start = kernel.start;
  record.end = kernel.end;
  if (pauses_.may_have_later_end(record)) {
    if (drops_doubtful_kernels_) return;
    record.start = record.end = 0;
  }
  note_times(record);
  const bool is_held = launched_work_.awaits_any() &&
                       (record.end == 0 || code_facts_.launches_work(name)) &&
                       launched_work_.hold({record, shape, std::string(name)});
  if (!is_held) add_kernel(record, shape, name);
}

void ActivityTranslator::translate_provisionally(const CUpti_Activity& activity) {
  if (unwanted_calls_.contains(correlation_of(activity))) return;
  const CUpti_ActivityKind kind = kind_of(activity);
  if (kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE) {
    const auto& graph = as<CUpti_ActivityGraphTrace2>(activity);
    return add_provisionally(sighting_of(graph, graph.correlationId));
  }
  if (kind == CUPTI_ACTIVITY_KIND_MEMSET) {
    const auto& marker = as<CUpti_ActivityMemset4>(activity);
    return add_provisionally(sighting_of(marker, marker.value ^ kMarkerMask));
  }
  if (kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) return;
  const auto& kernel = as<CuptiKernel>(activity);
  if (kernel.name == nullptr) return;
  format::KernelRecord record = untimed_record_of(kernel);
  record.flags = format::KernelRecord::kProvisional;
  record.shape = intern_shape(shape_of(kernel, kernel.name), kernel.name);
  kernels_.push_back(record);
}

void ActivityTranslator::add_kernel(format::KernelRecord record, format::LaunchShape shape,
                                    std::string_view name) {
  times_.add(record, shape);
  record.shape = intern_shape(shape, name);
  if (record.graph == 0) kernels_seen_.fetch_add(1, std::memory_order_relaxed);
  if (record.graph != 0 && samples_.awaits_any()) samples_.note(GraphSample::Kernel{record, shape});
  kernels_.push_back(record);
}

void ActivityTranslator::add_estimate(GraphSample::Kernel& kernel) {
  times_.add(kernel, kernel.launch);
  kernels_.push_back(static_cast<const format::KernelRecord&>(kernel));
}

template <class Record>
void ActivityTranslator::add_estimate(const Record& transfer) {
  recorder_.add(transfer);
}

void ActivityTranslator::add_whole_launches() {
  for (const WholeLaunches::Launch& launch : whole_launches_.take_ended()) {
    if (launch.sample) {
      const GraphSample& sample = *launch.sample;
      for (auto& node : launch.fits_sample
                            ? sample.nodes_of(launch.correlation, launch.start, launch.end)
                            : sample.moments_of(launch.correlation, launch.start)) {
        std::visit([this](auto& record) { add_estimate(record); }, node);
      }
      if (!launch.fits_sample && !std::exchange(has_told_of_misfits_, true))
        recorder_.store(misfits_notice());
    }
    if (!launch.fits_sample)
      add_whole(launch, launch.may_be_briefer ? format::KernelRecord::kEstimated : 0);
    commit();
  }
}

void ActivityTranslator::add_provisionally(const WholeLaunches::Sighting& held) {
  const std::optional<WholeLaunches::Launch> launch = whole_launches_.without_times(held);
  if (!launch) return;
  if (!launch->sample) return add_whole(*launch, format::KernelRecord::kProvisional);
  for (const GraphSample::Node& node : launch->sample->nodes_of(held.correlation, 0, 0)) {
    if (const format::KernelRecord* kernel = std::get_if<GraphSample::Kernel>(&node))
      kernels_.emplace_back(*kernel).flags |= format::KernelRecord::kProvisional;
  }
}

void ActivityTranslator::add_whole(const WholeLaunches::Launch& launch, std::uint32_t flags) {
  const std::string name = "whole_graph_" + std::to_string(launch.graph);
  const format::LaunchShape shape{.name = recorder_.intern(name),
                                  .device = launch.device,
                                  .context = launch.context,
                                  .flags = format::LaunchShape::kLaunchesWork};
  kernels_.push_back({.start = launch.start,
                      .end = launch.end,
                      .correlation = launch.correlation,
                      .shape = intern_shape(shape, name),
                      .stream = launch.stream,
                      .flags = flags,
                      .graph = launch.graph,
                      .graph_node = format::KernelRecord::kWholeGraph});
}

void ActivityTranslator::translate_whole_graph(const CUpti_Activity& activity) {
  const auto& graph = as<CUpti_ActivityGraphTrace2>(activity);
  WholeLaunches::Sighting seen = sighting_of(graph, graph.correlationId);
  seen.start = graph.start;
  seen.end = graph.end;
  if (whole_launches_.add_record(seen)) note_times(seen);
}

void ActivityTranslator::translate_memset(const CUpti_Activity& activity) {
  const auto& given = as<CUpti_ActivityMemset4>(activity);
  const format::MemsetRecord set = memset_of(given);
  if (set.bytes != sizeof set.value) return add_transfer(set);
  WholeLaunches::Sighting marker = sighting_of(given, set.value ^ kMarkerMask);
  marker.start = set.start;
  marker.end = set.end;
  const bool times_launch = whole_launches_.add_marker(marker);
  const bool ends_work =
      launched_work_.awaits_any() && launched_work_.ended(marker.correlation, set.start);
  if (!times_launch && !ends_work) return add_transfer(set);
  note_times(set);
}

void ActivityTranslator::translate_overhead(const CUpti_Activity& activity) {
  const auto& overhead = as<CUpti_ActivityOverhead3>(activity);
  const format::OverheadKind kind = overhead_kind(overhead.overheadKind);
  if (kind == format::OverheadKind::kUnknown) return;
  const bool on_thread = overhead.objectKind == CUPTI_ACTIVITY_OBJECT_THREAD;
  recorder_.add(format::OverheadRecord{.start = overhead.start,
                                       .end = overhead.end,
                                       .correlation = overhead.correlationId,
                                       .kind = kind,
                                       .thread = on_thread ? overhead.objectId.pt.threadId : 0});
}

std::uint32_t ActivityTranslator::intern_shape(format::LaunchShape shape, std::string_view name) {
  shape_bytes_.assign(reinterpret_cast<const char*>(&shape), sizeof shape);
  std::uint32_t& id = shapes_[shape_bytes_];
  if (id == 0) {
    id = shape.id = static_cast<std::uint32_t>(shapes_.size());
    code_facts_.add_to(shape, name);
    new_shapes_.push_back(shape);
    format::OriginRecord origin = code_facts_.origin_of(name);
    origin.shape = id;
    if (origin.origin != format::CodeOrigin::kUnknown) new_origins_.push_back(origin);
  }
  return id;
}

}  // namespace gprof::inject
