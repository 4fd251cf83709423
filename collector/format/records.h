// The fixed-width records of a trace.
//
// Fields are only ever appended, and zero must be a fair reading of a field that an older writer
// left out. Times are nanoseconds since the Unix epoch, as the GPU or the host reported them: they
// may be zero or out of order, and readers must judge them. Ids, correlation ids, streams and
// device ordinals mean something only within the part (the process) that wrote them.
#pragma once

#include <array>
#include <cstdint>

namespace gprof::format {

using StringId = std::uint32_t;  // 0 is "no string"
using Dim3 = std::array<std::uint32_t, 3>;

// Everything about a launch that repeats, stored once.
struct LaunchShape {
  static constexpr std::uint8_t kCooperative = 1;
  static constexpr std::uint8_t kCarveoutRequested = 2;
  static constexpr std::uint8_t kMayWait = 4;         // it polls memory; known only while measuring
  static constexpr std::uint8_t kSplitUnknown = 8;    // shared_bytes_per_sm and cache_executed
  static constexpr std::uint8_t kArgumentsVary = 16;  // some scalars are left out of `arguments`
  static constexpr std::uint8_t kPrints = 32;
  static constexpr std::uint8_t kDebugBuild = 64;
  static constexpr std::uint8_t kLaunchesWork = 128;  // its launches end when that work does

  std::uint32_t id = 0;
  StringId name = 0;  // mangled
  std::uint32_t device = 0;
  std::uint32_t context = 0;
  Dim3 grid{};
  Dim3 block{};
  Dim3 cluster{};  // zeros without clusters
  std::uint32_t registers_per_thread = 0;
  std::uint32_t static_shared_bytes = 0;
  std::uint32_t dynamic_shared_bytes = 0;
  std::uint32_t local_bytes_per_thread = 0;
  std::uint32_t shared_bytes_per_sm = 0;  // the carveout that the driver chose
  std::uint8_t carveout_percent = 0;      // valid with kCarveoutRequested
  std::uint8_t cache_requested = 0;       // 0 none, 1 shared, 2 L1, 3 equal
  std::uint8_t cache_executed = 0;
  std::uint8_t flags = 0;
  // Launches that agree in all of this are one class. These two are 0 where they are unknown.
  std::uint32_t code = 0;       // a checksum of the kernel's machine code
  std::uint64_t arguments = 0;  // one of its module and its scalar arguments

  std::uint32_t barriers = 0;  // of a block; 0 unless it has several
  std::uint32_t reserved = 0;
};

struct KernelRecord {
  // Format 1 only. It ran under measurement: start and end place it, but are not its duration.
  static constexpr std::uint32_t kInstrumented = 1;
  // It has finished, and has no times. A later record of its call and node replaces it.
  static constexpr std::uint32_t kProvisional = 2;
  // Its graph was timed as a whole, and its times follow those of an earlier launch. If they are
  // one moment, its duration is unknown.
  static constexpr std::uint32_t kEstimated = 4;
  // The `graph_node` of a record that stands for all of its graph. The first node's is 0.
  static constexpr std::uint32_t kWholeGraph = UINT32_MAX;

  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint32_t correlation = 0;  // of the call that launched it, or that launched its graph
  std::uint32_t shape = 0;
  std::uint32_t stream = 0;
  std::uint32_t flags = 0;
  std::uint32_t graph = 0;  // 0 outside graphs
  std::uint32_t graph_node = 0;
};

enum class CopyKind : std::uint8_t {
  kUnknown,
  kHtoD,
  kDtoH,
  kHtoA,
  kAtoH,
  kAtoA,
  kAtoD,
  kDtoA,
  kDtoD,
  kHtoH,
  kPtoP,
};

enum class MemoryKind : std::uint8_t {
  kUnknown,
  kPageable,
  kPinned,
  kDevice,
  kArray,
  kManaged,
  kDeviceStatic,
  kManagedStatic,
};

struct CopyRecord {
  static constexpr std::uint8_t kAsync = 1;
  static constexpr std::uint8_t kEstimated = 4;  // as in KernelRecord

  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint32_t correlation = 0;
  std::uint32_t stream = 0;
  std::uint64_t bytes = 0;
  std::uint32_t device = 0;
  std::uint32_t context = 0;
  std::uint32_t graph = 0;
  std::uint32_t graph_node = 0;
  std::uint16_t source_device = 0;  // these two are for kPtoP
  std::uint16_t destination_device = 0;
  CopyKind kind = CopyKind::kUnknown;
  MemoryKind source = MemoryKind::kUnknown;
  MemoryKind destination = MemoryKind::kUnknown;
  std::uint8_t flags = 0;
};

struct MemsetRecord {
  static constexpr std::uint8_t kAsync = 1;
  static constexpr std::uint8_t kEstimated = 4;  // as in KernelRecord

  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint32_t correlation = 0;
  std::uint32_t stream = 0;
  std::uint64_t bytes = 0;
  std::uint32_t device = 0;
  std::uint32_t context = 0;
  std::uint32_t graph = 0;
  std::uint32_t graph_node = 0;
  std::uint32_t value = 0;
  MemoryKind memory = MemoryKind::kUnknown;
  std::uint8_t flags = 0;
  std::uint16_t reserved = 0;
};

// A driver call that launches, copies, sets, allocates, loads or waits. One runtime call can make
// several of them, which then share a correlation id.
struct ApiRecord {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint32_t correlation = 0;
  StringId name = 0;
  std::uint32_t thread = 0;  // the operating system's thread id
  std::uint32_t result = 0;  // a CUresult
};

enum class SyncKind : std::uint32_t { kUnknown, kEvent, kStreamWaitsForEvent, kStream, kContext };

// What the call with the same correlation id waited for.
struct SyncRecord {
  static constexpr std::uint32_t kNoStream = UINT32_MAX;

  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint32_t correlation = 0;
  SyncKind kind = SyncKind::kUnknown;
  std::uint32_t context = 0;
  std::uint32_t stream = 0;
};

struct AllocationRecord {
  std::uint64_t time = 0;
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  std::uint32_t correlation = 0;
  std::uint16_t device = 0;
  MemoryKind memory = MemoryKind::kUnknown;
  std::uint8_t is_release = 0;
};

enum class UnifiedMemoryKind : std::uint32_t {
  kUnknown,
  kMigrationHtoD,
  kMigrationDtoH,
  kMigrationDtoD,
  kCpuFault,  // an instant: end equals start
  kGpuFault,
};

struct UnifiedMemoryRecord {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t address = 0;
  std::uint64_t amount = 0;  // bytes for a migration, a count for faults
  UnifiedMemoryKind kind = UnifiedMemoryKind::kUnknown;
  std::uint32_t device = 0;
};

enum class OverheadKind : std::uint32_t {
  kUnknown,
  kMeasuring,     // the collector held this thread to copy memory; the GPU ran no timed work
  kTracing,       // CUPTI's own work on this thread, or the collector held it while the GPU ran
  kModuleLoad,    // the driver loaded a module
  kFunctionLoad,  // lazy loading of one kernel
  kJitCompile,
};

// Host time that is not the program's own work. It may lie inside an API call.
struct OverheadRecord {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint32_t correlation = 0;
  OverheadKind kind = OverheadKind::kUnknown;
  std::uint32_t thread = 0;
  StringId kernel = 0;  // for kMeasuring
};

enum class MarkerKind : std::uint32_t {
  kMark,
  kPush,  // pushes and pops nest by thread and domain
  kPop,   // may have no push
  kStart,
  kEnd,           // of the start with the same range id, on any thread
  kNameCategory,  // within its domain, for the whole process
};

enum class NumberKind : std::uint32_t { kNone, kUnsigned, kSigned, kDouble, kFloat };

// One NVTX call. A thread's records are stored in the order of its calls.
struct MarkerRecord {
  std::uint64_t time = 0;
  std::uint64_t range = 0;
  MarkerKind kind = MarkerKind::kMark;
  std::uint32_t thread = 0;
  StringId text = 0;
  StringId domain = 0;
  std::uint32_t colour = 0;  // ARGB; 0 for none
  std::uint32_t category = 0;
  std::uint64_t payload = 0;  // its bits
  NumberKind payload_kind = NumberKind::kNone;
  std::uint32_t reserved = 0;
};

// These three are for host_records.h.
enum class FrameKind : std::uint8_t {
  kUnknown,
  kPython,
  kNative,
  kOperator,  // a framework's, such as aten::addmm
  kModule,    // the class of a torch.nn.Module
  kBackward,  // a node of autograd, such as AddmmBackward0
};

enum class HostState : std::uint8_t {
  kUnknown,
  kRunning,
  kCollecting,  // Python's garbage
  kWaitsForGil,
  kWaitsForLock,
  kWaitsForFile,
  kWaitsForPeer,  // a pipe, a socket or a child
  kSleeping,
};

enum class CodeOrigin : std::uint32_t {
  kUnknown,
  kProgram,    // built, or compiled at run time, from the user's own source
  kLibrary,    // an installed package's, or the toolkit's
  kGenerated,  // by a framework's compiler, such as torch.compile or XLA
};

enum class CollectiveKind : std::uint32_t {
  kUnknown,
  kAllReduce,
  kAllGather,
  kReduceScatter,
  kBroadcast,
  kReduce,
  kAllToAll,
  kGather,
  kScatter,
  kSendReceive,
};

// One operation that the program asked of NCCL. One kernel may carry several. Each number is 0
// where it is unknown.
struct CollectiveRecord {
  std::uint64_t time = 0;          // when it was asked for
  std::uint64_t communicator = 0;  // the same on all its ranks
  // As nccl-tests counts them: for a gather or a scatter, those of all ranks together. With
  // kBytesOfOneRank, that takes multiplying by the number of ranks.
  std::uint64_t bytes = 0;
  std::uint64_t sequence = 0;  // among the communicator's operations, the same on all its ranks
  // Of the call that launched its kernel. Without one, that is the thread's next launch of NCCL's.
  std::uint32_t correlation = 0;
  std::uint32_t thread = 0;
  std::uint32_t ranks = 0;  // in the communicator
  CollectiveKind kind = CollectiveKind::kUnknown;
  std::uint32_t flags = 0;
  std::uint32_t reserved = 0;

  static constexpr std::uint32_t kBytesOfOneRank = 1;
};

enum class InstructionKind : std::uint8_t {
  kUnknown,
  kOther,
  kIndexedConstant,  // a load from constant memory, at an address that each lane has for itself
  kTextureLoad,
  kAtomic,
  kCompareAndSwap,
  kMatrixMove,    // ldmatrix, stmatrix
  kCopyToShared,  // cp.async
  kBulkCopy,      // cp.async.bulk, without a tensor map
  kMbarrier,
  kMultiplyAdd,    // of floating-point numbers
  kMatrixProduct,  // mma, of floating-point numbers
  kGroupProduct,   // wgmma, with its fences and waits
};

struct InstructionTraits {
  InstructionKind kind = InstructionKind::kUnknown;
  // A load holds a scoreboard until its result has come, and the first use waits for that one.
  std::uint8_t holds = 0;  // a bit for each scoreboard
  std::uint8_t awaits = 0;
  std::uint8_t reserved = 0;
};

// The counts of one executed machine instruction in one SourceMeasurement.
struct InstructionRecord {
  // A cp.async under the Sanitizer API: it writes shared memory, and `wavefronts` lacks that.
  static constexpr std::uint32_t kUncountedCopy = 1;

  std::uint32_t measurement = 0;
  StringId function = 0;     // the kernel, or a function that it calls
  std::uint32_t offset = 0;  // bytes from the function's start
  StringId file = 0;         // 0 without line information
  std::uint32_t line = 0;
  std::uint32_t flags = 0;
  std::uint64_t executed = 0;         // by warps
  std::uint64_t thread_executed = 0;  // by active lanes, whatever their predicate
  std::uint64_t global_loads = 0;     // executions, by warps, as a global load
  std::uint64_t global_stores = 0;    // an instruction with sectors and neither is an atomic
  std::uint64_t sectors = 0;          // of global memory
  std::uint64_t ideal_sectors = 0;
  std::uint64_t wavefronts = 0;  // of shared memory
  std::uint64_t ideal_wavefronts = 0;
  std::uint64_t branches = 0;
  std::uint64_t divergent_branches = 0;
  std::uint64_t local_accesses = 0;  // executions, by warps, as a load or store of local memory
  std::uint64_t predicated_off = 0;  // the part of thread_executed; only CUPTI counts it
  InstructionTraits traits;
  std::uint32_t inlined_at = 0;  // in SourceMeasurement::calls, counting from 1
};

enum class AccessKind : std::uint8_t {
  kGlobalLoad,
  kGlobalStore,
  kGlobalAtomic,
  kSharedLoad,
  kSharedStore,
  kSharedAtomic,
};

// One warp's access by an instruction of a SourceMeasurement. Its most typical comes first.
struct WarpAccessRecord {
  std::uint32_t measurement = 0;
  StringId function = 0;  // these two are as in InstructionRecord
  std::uint32_t offset = 0;
  std::uint32_t active = 0;  // a bit for each lane
  std::uint8_t bytes = 0;    // for each lane
  AccessKind kind = AccessKind::kGlobalLoad;
  std::uint8_t actual = 0;  // sectors or wavefronts
  std::uint8_t ideal = 0;
  std::uint32_t reserved = 0;
  std::array<std::uint64_t, 32> addresses{};  // in shared memory, from the block's first byte
};

// Format 1 only. A basic block of the kernel of a SourceMeasurement with kMethodAddresses.
struct BlockRecord {
  static constexpr std::uint32_t kJumps = 1;    // its last instruction always goes to `target`
  static constexpr std::uint32_t kMayJump = 2;  // under a condition
  static constexpr std::uint32_t kSeveralWarpsSplit = 4;  // more than one ran it with idle lanes
  static constexpr std::uint32_t kWatched = 8;  // it has a load or store that every run would show

  std::uint32_t measurement = 0;
  std::uint32_t offset = 0;
  std::uint32_t instructions = 0;
  std::uint32_t target = 0;  // an exit goes to the end of the code
  StringId file = 0;         // these two are of its last instruction
  std::uint32_t line = 0;
  std::uint32_t flags = 0;
  std::uint32_t reserved = 0;
  std::uint64_t executed = 0;  // by warps; 0 if it never ran, or has nothing that can be patched
  std::uint64_t thread_executed = 0;

  [[nodiscard]] std::uint32_t last_offset() const { return offset + (instructions - 1) * 16; }
};

// How often, in one StallMeasurement, a warp was found at one instruction for one reason.
struct StallRecord {
  std::uint32_t measurement = 0;
  StringId function = 0;  // these four are as in InstructionRecord
  std::uint32_t offset = 0;
  StringId file = 0;
  std::uint32_t line = 0;
  StringId reason = 0;  // NVIDIA's name, such as long_scoreboard; selected means not stalled
  std::uint64_t samples = 0;
  InstructionTraits traits;
  std::uint32_t reserved = 0;
};

}  // namespace gprof::format
