// The stand-in's CUPTI: callbacks and activity records.
#include <algorithm>
#include <array>
#include <atomic>
#include <span>
#include <thread>
#include <utility>

#include "tests/collector/stand_in/machine.h"

namespace gprof::stand_in {
namespace {

#if CUPTI_API_VERSION >= 130000
using KernelRecord = CUpti_ActivityKernel10;
using CopyRecord = CUpti_ActivityMemcpy6;
#else
using KernelRecord = CUpti_ActivityKernel9;
using CopyRecord = CUpti_ActivityMemcpy5;
#endif

constexpr std::size_t kRecordBytes = sizeof(KernelRecord);
constexpr std::uint32_t kUnfinished = 1U << 31;  // in a record's kind

// A call's callback id is its position.
constexpr std::array<std::string_view, 37> kCalls = {"",
                                                     "cuCtxSynchronize",
                                                     "cuDevicePrimaryCtxReset_v2",
                                                     "cuDevicePrimaryCtxRetain",
                                                     "cuEventCreate",
                                                     "cuEventElapsedTime",
                                                     "cuEventRecord",
                                                     "cuFuncSetAttribute",
                                                     "cuFuncSetCacheConfig",
                                                     "cuGraphExecKernelNodeSetParams_v2",
                                                     "cuGraphExecUpdate_v2",
                                                     "cuGraphInstantiateWithFlags",
                                                     "cuGraphKernelNodeSetParams_v2",
                                                     "cuGraphLaunch",
                                                     "cuGraphUpload",
                                                     "cuLaunchCooperativeKernel",
                                                     "cuLaunchKernel",
                                                     "cuLaunchKernelEx",
                                                     "cuMemAllocAsync",
                                                     "cuMemAllocManaged",
                                                     "cuMemAlloc_v2",
                                                     "cuMemFreeHost",
                                                     "cuMemFree_v2",
                                                     "cuMemHostAlloc",
                                                     "cuMemMap",
                                                     "cuMemcpyDtoDAsync_v2",
                                                     "cuMemcpyDtoH_v2",
                                                     "cuMemcpyHtoDAsync_v2",
                                                     "cuMemsetD32Async",
                                                     "cuModuleLoad",
                                                     "cuProfilerStart",
                                                     "cuProfilerStop",
                                                     "cuStreamBeginCapture_v2",
                                                     "cuStreamCreate",
                                                     "cuStreamEndCapture",
                                                     "cuStreamQuery",
                                                     "cuStreamSynchronize"};

CUpti_CallbackFunc subscriber = nullptr;
void* subscriber_data = nullptr;
std::array<std::atomic<bool>, kCalls.size()> calls_enabled{};
std::array<std::atomic<bool>, CUPTI_CBID_RESOURCE_SIZE> events_enabled{};
std::atomic<std::uint32_t> next_correlation = 1;
CUpti_BuffersCallbackCompleteFunc complete_buffer = nullptr;
thread_local KernelRecord* passed_over = nullptr;
thread_local std::vector<NodeEvent>* node_events = nullptr;  // of the call that it is in

Buffer* buffer_with_room() {
  Machine& m = machine();
  if (m.buffers.empty() || m.buffers.back().used + kRecordBytes > m.buffers.back().size) {
    Buffer buffer;
    std::size_t max_records = 0;
    m.request_buffer(&buffer.bytes, &buffer.size, &max_records);
    if (buffer.bytes == nullptr) return nullptr;
    m.buffers.push_back(buffer);
  }
  return &m.buffers.back();
}

template <class Visit>
void visit_record(const Work& work, const Visit& visit) {
  if (work.kernel != nullptr) {
    visit(*reinterpret_cast<KernelRecord*>(work.record));
  } else if (work.kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
    visit(*reinterpret_cast<CopyRecord*>(work.record));
  } else if (work.since) {
    visit(*reinterpret_cast<CUpti_ActivityGraphTrace2*>(work.record));
  } else {
    visit(*reinterpret_cast<CUpti_ActivityMemset4*>(work.record));
  }
}

void set_cache_request(KernelRecord& record, const Work& work) {
  // Trap: once there is a graph, single launches get the values of the last one before it.
  static CacheRequest last;
  const CacheRequest own = machine().cache_requests[work.kernel];
  if (machine().graphs == 0) last = own;
  const CacheRequest& request = work.graph == 0 ? last : own;
  record.cacheConfig.config.requested = request.preference;
  if (has_fault("cupti-13.5")) record.cacheConfig.config.requested = 0;  // Trap: it misses this.
  record.isSharedMemoryCarveoutRequested = request.carveout_percent >= 0 ? 1 : 0;
  record.sharedMemoryCarveoutRequested = std::max(0, request.carveout_percent);
}

// From the time of day to CUPTI's clock. Trap: under WSL, that counts from the machine's start.
std::uint64_t clock_offset =
    has_fault("wsl") ? std::chrono::steady_clock::now().time_since_epoch().count() - now() : 0;

std::atomic_ref<std::uint32_t> kind_of(void* record) {
  return std::atomic_ref(*static_cast<std::uint32_t*>(record));
}

// Trap: a record looks finished for part of the call that makes it. A flush then passes over it,
// and it never gets its times. Here that befalls `churn`, and its call lasts until `end_call`.
void pass_over(Work& work) {
  if (work.record == nullptr || work.kernel != find_kernel("churn")) return;
  --work.buffer->unfinished;
  passed_over = reinterpret_cast<KernelRecord*>(std::exchange(work.record, nullptr));
  if (!has_fault("half-written-record")) return;
  passed_over->name = nullptr;
  kind_of(passed_over) = work.kind;
}

void end_call() {
  if (passed_over == nullptr) return;
  passed_over->name = "churn";
  kind_of(std::exchange(passed_over, nullptr)) |= kUnfinished;
}

}  // namespace

void begin_record(Work& work, const Stream& stream) {
  Machine& m = machine();
  if (!m.kinds.contains(work.kind) || work.is_in_whole_graph) return;
  work.buffer = buffer_with_room();
  if (work.buffer == nullptr) {
    ++m.dropped;
    return;
  }
  work.record = reinterpret_cast<CUpti_Activity*>(work.buffer->bytes + work.buffer->used);
  work.buffer->used += kRecordBytes;
  ++work.buffer->unfinished;
  kind_of(work.record) = work.kind | kUnfinished;
  visit_record(work, [&](auto& record) {
    // The collector may look at these three words at any moment, and allows for finding zeros.
    using Record = std::remove_reference_t<decltype(record)>;
    const auto store = [&](std::size_t offset, std::uint32_t value) {
      std::atomic_ref(
          *reinterpret_cast<std::uint32_t*>(reinterpret_cast<char*>(&record) + offset)) = value;
    };
    store(offsetof(Record, correlationId), this_call.correlation);
    store(offsetof(Record, contextId), m.context_id);
    store(offsetof(Record, streamId), stream.id);
    record.graphId = work.graph;
    if constexpr (requires { record.graphNodeId; }) record.graphNodeId = work.node_id();
    if constexpr (requires { record.copyKind; }) record.copyKind = work.copy_kind;
    if constexpr (requires { record.value; }) record.value = work.memset.value;
    if constexpr (requires { record.bytes; }) {
      record.bytes = work.bytes;
    } else if constexpr (requires { record.name; }) {
      record.name = work.kernel->name;
      record.gridX = static_cast<int>(work.grid);
      record.blockX = static_cast<int>(work.block);
      record.gridY = record.gridZ = record.blockY = record.blockZ = 1;
      record.registersPerThread = 16;
      set_cache_request(record, work);
    }
  });
}

// Trap: an untraced launch of a graph writes its ends into the last traced one's records.
static void overwrite_end(const Work& work) {
  if (work.kernel == nullptr || work.graph == 0) return;
  KernelRecord* last = nullptr;
  for (const Buffer& buffer : machine().buffers) {
    for (KernelRecord& record :
         std::span(reinterpret_cast<KernelRecord*>(buffer.bytes), buffer.used / kRecordBytes)) {
      if (kind_of(&record) == work.kind && record.graphNodeId == work.node_id()) last = &record;
    }
  }
  if (last != nullptr && last->end != 0) last->end = work.start + work.duration + clock_offset;
}

// Trap: with CUPTI 12.6, a whole graph gets its times only from a flush.
static std::vector<Work>& unflushed = *new std::vector<Work>;
static bool is_flushing = false;
static bool is_stuck = false;

void finish_record(Work& work) {
  if ((work.since || is_stuck) && work.record != nullptr && has_fault("cupti-12.6") &&
      !is_flushing) {
    unflushed.push_back(work);
    work.record = nullptr;
    return;
  }
  if (work.record == nullptr) {
    if (!machine().kinds.contains(work.kind) && !work.untimed) overwrite_end(work);
    return;
  }
  visit_record(work, [&](auto& record) {
    record.start = work.untimed ? 0 : work.start + clock_offset;
    record.end = work.untimed ? 0 : record.start + work.duration;
    if (work.since && !work.untimed) record.start = *work.since + clock_offset;
  });
  kind_of(work.record) = work.kind;
  --work.buffer->unfinished;
  work.record = nullptr;
}

CUresult driver_call(const char* name, const void* parameters,
                     const std::function<CUresult(Lock&)>& body) {
  // Trap: calls made from a callback are reported too, with the outer call's correlation id.
  if (this_call.depth++ == 0) this_call = {next_correlation++, 1};
  const auto id = static_cast<CUpti_CallbackId>(std::ranges::find(kCalls, name) - kCalls.begin());
  CUresult result = CUDA_SUCCESS;
  CUpti_CallbackData data{.callbackSite = CUPTI_API_ENTER,
                          .functionName = name,
                          .functionParams = parameters,
                          .functionReturnValue = &result,
                          .context = the_context(),
                          .contextUid = machine().context_id,
                          .correlationId = this_call.correlation};
  if (calls_enabled.at(id)) subscriber(subscriber_data, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  std::vector<NodeEvent> events;
  {
    Lock lock(machine().mutex);
    auto* outer_events = std::exchange(node_events, &events);
    result = body(lock);
    node_events = outer_events;
  }
  for (NodeEvent& each : events) {
    CUpti_GraphData graph{.node = reinterpret_cast<CUgraphNode>(&each.node),
                          .originalNode = reinterpret_cast<CUgraphNode>(&each.original)};
    announce(each.event, &graph);
  }
  data.callbackSite = CUPTI_API_EXIT;
  if (calls_enabled.at(id)) subscriber(subscriber_data, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  --this_call.depth;
  return result;
}

void announce_later(NodeEvent event) {
  node_events->push_back(std::move(event));
}

void announce(CUpti_CallbackIdResource event, void* descriptor) {
  const CUpti_ResourceData data{.context = the_context(), .resourceDescriptor = descriptor};
  if (events_enabled.at(event)) subscriber(subscriber_data, CUPTI_CB_DOMAIN_RESOURCE, event, &data);
}

}  // namespace gprof::stand_in

using namespace gprof::stand_in;

extern "C" {

CUptiResult cuptiGetVersion(std::uint32_t* version) {
  *version = has_fault("old-cupti")    ? 18
             : has_fault("cupti-12.6") ? 24
             : has_fault("cupti-13.5") ? 130500
                                       : CUPTI_API_VERSION;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc callback, void* data) {
  if (subscriber != nullptr) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  subscriber = callback;
  subscriber_data = data;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain, std::uint32_t id, const char** name) {
  // Trap: a newer CUPTI names calls that the driver lacks, and refuses to enable them.
  if (id == kCalls.size() && has_fault("newer-cupti")) {
    *name = "cuMemcpyWithAttributesAsync";
    return CUPTI_SUCCESS;
  }
  if (id >= kCalls.size()) return CUPTI_ERROR_INVALID_PARAMETER;
  *name = kCalls[id].data();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(std::uint32_t enable, CUpti_SubscriberHandle,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  if (domain == CUPTI_CB_DOMAIN_STATE) return CUPTI_SUCCESS;
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API && id >= kCalls.size()) {
    return CUPTI_ERROR_INVALID_PARAMETER;
  }
  (domain == CUPTI_CB_DOMAIN_RESOURCE ? events_enabled.at(id) : calls_enabled.at(id)) = enable != 0;
  // Trap: after that, a thread that was in this call gives all its work one correlation id.
  if (enable == 0 && domain == CUPTI_CB_DOMAIN_DRIVER_API) std::abort();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetContextId(CUcontext, std::uint32_t* id) {
  *id = machine().context_id;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext, std::uint32_t* id) {
  *id = 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, std::uint64_t* id) {
  *id = reinterpret_cast<const Work*>(node)->node_id();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext, CUstream stream, std::uint8_t, std::uint32_t* id) {
  const Lock lock(machine().mutex);
  *id = stream_of(stream).id;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock) {
  // The two are read at different moments, which must not shift a clock that is the same.
  constexpr std::uint64_t kSlack = 1'000'000;
  const std::uint64_t before = now();
  const std::uint64_t theirs = clock();
  const std::uint64_t after = now();
  clock_offset = theirs + kSlack >= before && theirs <= after + kSlack ? 0 : theirs - after;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  machine().request_buffer = request;
  complete_buffer = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  const Lock lock(machine().mutex);
  machine().kinds.insert(kind);
  // Trap: disabling it does not bring the nodes' records back.
  machine().keeps_graphs_whole |=
      kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE && has_fault("cupti-13.5");
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig*,
                                                       std::uint32_t) {
  return has_fault("traces-unified-memory") ? CUPTI_SUCCESS
                                            : CUPTI_ERROR_UM_PROFILING_NOT_SUPPORTED;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  if (kind == CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER) std::abort();  // Trap: that takes 2 s.
  Lock lock(machine().mutex);
  // Trap: CUPTI 12.6 waits for the GPU.
  if (has_fault("cupti-12.6") && kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) wait(lock, nullptr);
  machine().kinds.erase(kind);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(std::uint32_t flags) {
  static std::atomic<bool> stalls = has_fault("slow-writer");
  if (stalls.exchange(false)) std::this_thread::sleep_for(std::chrono::seconds(5));
  Machine& m = machine();
  Lock lock(m.mutex);
  for (const Stream& stream : m.streams) {
    for (const Work& work : stream.queue) m.has_flushed_before_whole_graph |= !!work.since;
  }
  advance();
  is_stuck = is_stuck && flags != CUPTI_ACTIVITY_FLAG_FLUSH_FORCED;
  is_flushing = !is_stuck;
  for (Work& work : std::exchange(unflushed, {})) finish_record(work);
  if (flags == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) {
    // Trap: a forced flush does not wait, and running work loses its times.
    for (Stream& stream : m.streams) {
      for (Work& work : stream.queue) {
        work.untimed = true;
        finish_record(work);
      }
    }
  }
  is_flushing = false;
  // Trap: with CUPTI 12.6, a whole graph that runs now never gets its times, and later work gets
  // them only from a forced flush.
  for (Stream& stream : m.streams) {
    for (Work& work : stream.queue) {
      if (work.since && *work.since != 0 && work.record != nullptr && has_fault("cupti-12.6"))
        is_stuck = work.untimed = true;
    }
  }
  if (has_fault("half-written-record") || has_fault("unfinished-record")) {
    for (Work& work : m.streams.front().queue) pass_over(work);
  }
  // Trap: one unfinished record holds back its whole buffer, and every later one.
  std::list<Buffer> finished;
  finished.splice(
      finished.end(), m.buffers, m.buffers.begin(),
      std::ranges::find_if(m.buffers, [](Buffer& each) { return each.unfinished > 0; }));
  lock.unlock();
  for (const Buffer& buffer : finished) {
    complete_buffer(nullptr, 0, buffer.bytes, buffer.size, buffer.used);
  }
  end_call();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t valid_bytes,
                                       CUpti_Activity** record) {
  std::uint8_t* next =
      *record == nullptr ? buffer : reinterpret_cast<std::uint8_t*>(*record) + kRecordBytes;
  if (next + kRecordBytes > buffer + valid_bytes) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  const std::uint32_t kind = kind_of(next).load();
  if (kind == 0 || (kind & kUnfinished) != 0) return CUPTI_ERROR_INVALID_KIND;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, std::uint32_t, std::size_t* dropped) {
  const Lock lock(machine().mutex);
  *dropped = machine().dropped;
  machine().dropped = 0;
  return CUPTI_SUCCESS;
}

}  // extern "C"
