// A stand-in for the driver and CUPTI, so that the real collector can be tested with no GPU.
//
// It only repeats our beliefs, so every scenario also runs on a real GPU. It has the traps that a
// real one has shown; each is marked "Trap". Device memory is host memory, and work advances
// whenever anyone calls in. STAND_IN_FAULT names one thing that is to go wrong.
#pragma once

#include <cuda.h>
#include <cupti.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace gprof::stand_in {

using Arguments = std::vector<std::uint64_t>;

struct Kernel {
  const char* name;
  std::vector<std::size_t> parameter_bytes;
  std::function<bool(const Arguments&)> run;  // false while it has to wait
  std::function<std::uint64_t(const Arguments&)> duration;
  // Of its loads, taken as one, for each warp. The ideal is 4.
  std::function<std::uint64_t(const Arguments&)> sectors = [](const Arguments&) { return 4; };
  int instructions = 1;  // for each warp, by the hardware's count
  // These two show only through the Sanitizer API.
  std::uint16_t wavefronts = 0;  // of one shared load, for each warp, if it has any
  bool splits = false;           // an if and an else take half of each warp
};

struct Buffer {
  std::uint8_t* bytes = nullptr;
  std::size_t size = 0;
  std::size_t used = 0;
  int unfinished = 0;
};

struct CacheRequest {
  int carveout_percent = CU_SHAREDMEM_CARVEOUT_DEFAULT;
  CUfunc_cache preference = CU_FUNC_CACHE_PREFER_NONE;
};

// A kernel, a copy or a memset.
struct Work {
  const Kernel* kernel = nullptr;
  Arguments arguments;
  unsigned grid = 0;
  unsigned block = 0;
  CUpti_ActivityKind kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  std::uint8_t copy_kind = 0;
  std::size_t bytes = 0;
  std::function<void()> effect;
  CUDA_MEMCPY3D copy{};  // these two are for a graph's node
  CUDA_MEMSET_NODE_PARAMS memset{};
  std::uint32_t graph = 0;
  std::uint32_t node = 0;
  bool is_updatable = false;  // from the device

  std::uint64_t sequence = 0;
  std::uint64_t duration = 1000;
  std::uint64_t start = 0;
  std::uint64_t sectors = 0;  // under the counters
  bool untimed = false;
  bool is_in_whole_graph = false;
  std::shared_ptr<std::uint64_t> since;  // for the record of a whole graph, which follows its nodes
  Buffer* buffer = nullptr;
  CUpti_Activity* record = nullptr;

  [[nodiscard]] unsigned warps() const { return grid * ((block + 31) / 32); }
  [[nodiscard]] std::uint64_t node_id() const { return std::uint64_t{graph} << 32 | node; }
};

struct Stream {
  std::uint32_t id = 0;
  std::deque<Work> queue;
  std::uint64_t free_at = 0;
  std::uint64_t busy_ns = 0;  // events go by this, so that a busy host can't change their times
  std::vector<Work>* capture = nullptr;
  std::uint32_t captured_graph = 0;
};

struct Allocation {
  std::size_t bytes;
  CUmemorytype type;
  bool managed;
};

struct SourceCounts {
  std::uint64_t warps = 0;
  std::uint64_t sectors = 0;
};

// Never destroyed. All of it is guarded by `mutex`, which no subscriber's callback runs under.
struct Machine {
  std::mutex mutex;
  std::uint32_t context_id = 0;
  bool has_context = false;
  CUresult sticky_error = CUDA_SUCCESS;
  std::string cubin;
  const char* image = nullptr;  // of the last module that was loaded from memory
  std::map<CUdeviceptr, Allocation> memory;
  std::deque<Stream> streams{Stream{7}};
  std::uint64_t submitted = 0;
  int captures = 0;
  bool capture_broken = false;
  std::string pending_output;
  std::uint32_t graphs = 0;
  std::map<const Kernel*, CacheRequest> cache_requests;

  std::set<CUpti_ActivityKind> kinds;
  bool keeps_graphs_whole = false;
  bool has_flushed_before_whole_graph = false;  // one that was queued
  std::list<Buffer> buffers;
  std::size_t dropped = 0;
  CUpti_BuffersCallbackRequestFunc request_buffer = nullptr;

  bool profiler_started = false;
  bool counting = false;
  bool in_pushed_range = false;
  std::vector<Work> counted;
  bool sampling = false;
  std::vector<Work> sampled;
  bool patching = false;
  bool has_patched = false;
  std::map<std::string, SourceCounts> source_counts;
  void (*on_patched_launch)(Work&) = nullptr;  // while the Sanitizer API has patched
};

inline constexpr std::size_t kDeviceBytes = std::size_t{8} << 30;

Machine& machine();
CUcontext the_context();
CUmodule the_module();
bool has_fault(std::string_view name);
std::uint64_t now();
const Kernel* find_kernel(std::string_view name);

inline bool is_instrumented() {
  return machine().patching || machine().on_patched_launch != nullptr;
}

template <class Value, class From>
CUresult answer(Value* place, From value) {
  *place = static_cast<Value>(value);
  return CUDA_SUCCESS;
}

// These need the mutex.
Stream& stream_of(CUstream handle);
void submit(Work work, Stream& stream);
void advance();
void begin_record(Work& work, const Stream& stream);
void finish_record(Work& work);

// Runs `body` as a driver call, between the subscriber's callbacks, with the mutex held.
using Lock = std::unique_lock<std::mutex>;
CUresult driver_call(const char* name, const void* parameters,
                     const std::function<CUresult(Lock&)>& body);
void announce(CUpti_CallbackIdResource event, void* descriptor = nullptr);
// For one stream, or for all. The driver prints what kernels printed when a call has waited.
CUresult wait(Lock& lock, const Stream* stream);

// The subscriber hears of it before this thread's call ends. It needs only the nodes' ids.
struct NodeEvent {
  CUpti_CallbackIdResource event;
  Work node;
  Work original;
};
void announce_later(NodeEvent event);

struct CallState {
  std::uint32_t correlation = 0;
  int depth = 0;
};
inline thread_local CallState this_call;

}  // namespace gprof::stand_in
