#include "analyzer/load/torch/recording.h"

#include <algorithm>
#include <array>
#include <utility>

#include "analyzer/load/records/profiler_words.h"
#include "analyzer/model/events.h"
#include "collector/format/checksum.h"

namespace gprof::analyzer::torch {
namespace {

constexpr std::int64_t kLatestTime = INT64_MAX / 4;

// Each is in the order of its enumeration in records.h.
constexpr std::array<std::string_view, 11> kCopyWords = {
    "", "HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD", "DtoA", "DtoD", "HtoH", "PtoP"};
constexpr std::array<std::string_view, 8> kMemoryWords = {
    "", "Pageable", "Pinned", "Device", "Array", "Managed", "Device Static", "Managed Static"};
constexpr std::array<std::string_view, 5> kSyncWords = {"", "Event Sync", "Stream Wait Event",
                                                        "Stream Sync", "Context Sync"};

template <class Kind, std::size_t kWords>
Kind kind_among(const std::array<std::string_view, kWords>& words, std::string_view word) {
  return static_cast<Kind>((std::ranges::find(words, word) - words.begin()) % kWords);
}

std::string_view text_between(std::string_view text, std::string_view before,
                              std::string_view after) {
  const std::size_t start = text.find(before);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + before.size());
  return text.substr(0, text.find(after));
}

// A pid or a tid: a number, a number as text, "stream 7", or any text.
std::uint32_t row_id(std::string_view text) {
  if (text.starts_with("stream ")) text.remove_prefix(7);
  const std::optional<std::int64_t> number = scaled_decimal(text, 0);
  return number ? static_cast<std::uint32_t>(*number) : format::checksum(text.data(), text.size());
}

format::Dim3 dims_in(std::string_view list) {
  format::Dim3 dims{};
  for (std::uint32_t& size : dims) {
    const std::int64_t value = scaled_decimal(take_item(list, ','), 0).value_or(0);
    if (value <= 0 || value > UINT32_MAX) return {};
    size = static_cast<std::uint32_t>(value);
  }
  return dims;
}

class EventReader {
 public:
  EventReader(const Fields& event, Recording& kept) : event_(event), kept_(kept) {}

  // Whether it is of a kind that only torch.profiler writes.
  bool read() {
    const std::string_view phase = event_.text(Field::kPhase);
    const std::string_view category = event_.text(Field::kCategory);
    if (phase == "X") return read_span(category);
    if (phase == "M") read_name();
    if (phase == "i" && (name() == "[memory]" || name() == "[OutOfMemory]")) read_memory();
    if (category == "fwdbwd" || category == "forward_backward") {
      GradientLink& link = kept_.gradients[event_.amount(Field::kId)];
      (phase == "s" ? link.forward : link.backward) = {thread(), start()};
    }
    return false;
  }

 private:
  // The names with capitals are from before PyTorch 1.12. A gpu_user_annotation is not work: it
  // only repeats a user_annotation on a GPU's row.
  bool read_span(std::string_view category) {
    if (category == "cpu_op" || category == "Operator") {
      read_host_span(name().starts_with("ProfilerStep#") ? HostSpan::Kind::kAnnotation
                                                         : HostSpan::Kind::kOperator);
    } else if (category == "python_function") {
      read_host_span(HostSpan::Kind::kPythonCall);
    } else if (category == "cuda_runtime" || category == "cuda_driver" || category == "Runtime") {
      read_call();
    } else if (category == "kernel" || category == "Kernel") {
      read_kernel();
    } else if (category == "gpu_memcpy" || category == "Memcpy") {
      read_copy();
    } else if (category == "gpu_memset" || category == "Memset") {
      read_memset();
    } else if (category == "cuda_sync") {
      read_sync();
    } else if (category == "user_annotation") {
      read_host_span(HostSpan::Kind::kAnnotation);
    } else if (category == "overhead") {
      add_span(HostSpan::Kind::kOverhead, name());
    } else if (category == "cuda_profiler_range") {
      kept_.has_counter_ranges = true;
    } else {
      return false;
    }
    return true;
  }

  [[nodiscard]] std::string_view name() const { return event_.text(Field::kName); }
  [[nodiscard]] std::uint32_t pid() const { return row_id(event_.text(Field::kPid)); }
  [[nodiscard]] std::uint32_t thread() const { return row_id(event_.text(Field::kTid)); }
  [[nodiscard]] std::uint32_t id(Field field) const {
    return static_cast<std::uint32_t>(event_.number(field).value_or(0));
  }

  [[nodiscard]] std::uint64_t start() const {
    const std::int64_t time = scaled_decimal(event_.text(Field::kTime), 3).value_or(-1);
    return time < 0 || time > kLatestTime ? 0 : time + kTimeBias;
  }

  template <class Record>
  [[nodiscard]] Record timed() const {
    const std::int64_t duration = scaled_decimal(event_.text(Field::kDuration), 3).value_or(-1);
    Record record;
    record.start = start();
    if (record.start != 0 && duration >= 0 && duration <= kLatestTime)
      record.end = record.start + duration;
    return record;
  }

  template <class Record>
  [[nodiscard]] Record gpu_work() const {
    auto record = timed<Record>();
    record.correlation = id(Field::kCorrelation);
    record.stream = event_.has(Field::kStream) ? id(Field::kStream) : thread();
    record.graph = id(Field::kGraph);
    record.graph_node = id(Field::kGraphNode);  // its upper half is the graph
    return record;
  }

  // A copy between two GPUs has other keys.
  std::uint32_t device() {
    const Field field = event_.has(Field::kInDevice) ? Field::kInDevice : Field::kDevice;
    return *kept_.devices.insert(event_.has(field) ? id(field) : pid()).first;
  }
  [[nodiscard]] std::uint32_t context() const {
    return id(event_.has(Field::kInContext) ? Field::kInContext : Field::kContext);
  }

  [[nodiscard]] std::uint64_t bytes() const {
    const std::int64_t stated = event_.number(Field::kBytes).value_or(-1);
    return stated >= 0 ? static_cast<std::uint64_t>(stated) : kUnknownBytes;
  }

  format::StringId intern_name() { return kept_.records.intern(name()); }

  const HostSpan& add_span(HostSpan::Kind kind, std::string_view text) {
    auto span = timed<HostSpan>();
    span.thread = thread();
    span.name = kept_.name_position(text);
    span.kind = kind;
    return kept_.spans.emplace_back(span);
  }

  void read_host_span(HostSpan::Kind kind) {
    // Python's functions may have the pid 0.
    if (kind != HostSpan::Kind::kPythonCall) kept_.host_pids.insert(pid());
    const HostSpan span = add_span(kind, name());
    if (name() == "record_param_comms" || name().starts_with("nccl:"))
      kept_.collectives.add_request(event_, span.thread, span.start, span.end);
    if (const std::string_view stack = event_.text(Field::kCallStack); !stack.empty())
      add_span(HostSpan::Kind::kWholeStack, stack);
  }

  void read_call() {
    kept_.host_pids.insert(pid());
    auto call = timed<format::ApiRecord>();
    call.correlation = id(Field::kCorrelation);
    call.name = intern_name();
    call.thread = thread();
    kept_.calls.push_back(call);
    if (name().find("Async") != std::string_view::npos) kept_.async_calls.insert(call.name);
  }

  void read_kernel() {
    auto kernel = gpu_work<format::KernelRecord>();
    format::LaunchShape shape{.name = intern_name(),
                              .device = device(),
                              .context = context(),
                              .grid = dims_in(event_.text(Field::kGrid)),
                              .block = dims_in(event_.text(Field::kBlock)),
                              .registers_per_thread = event_.small(Field::kRegisters),
                              .dynamic_shared_bytes = event_.small(Field::kSharedBytes),
                              .flags = format::LaunchShape::kSplitUnknown};
    // Without a block, the rest counts as unknown too.
    if (shape.grid[0] == 0 || !event_.has(Field::kRegisters) || !event_.has(Field::kSharedBytes))
      shape.block = {};
    kernel.shape = kept_.records.intern(shape);
    kept_.kernels.push_back(kernel);
    if (is_nccl_kernel(name())) kept_.collectives.add_kernel(event_, kernel.correlation);
  }

  // Memcpy HtoD (Pageable -> Device)
  void read_copy() {
    auto copy = gpu_work<format::CopyRecord>();
    copy.bytes = bytes();
    copy.device = device();
    copy.context = context();
    copy.source_device = static_cast<std::uint16_t>(id(Field::kFromDevice));
    copy.destination_device = static_cast<std::uint16_t>(id(Field::kToDevice));
    copy.kind = kind_among<format::CopyKind>(kCopyWords, text_between(name(), " ", " "));
    copy.source = kind_among<format::MemoryKind>(kMemoryWords, text_between(name(), "(", " -> "));
    copy.destination =
        kind_among<format::MemoryKind>(kMemoryWords, text_between(name(), " -> ", ")"));
    kept_.copies.push_back(copy);
  }

  // Memset (Device)
  void read_memset() {
    auto fill = gpu_work<format::MemsetRecord>();
    fill.bytes = bytes();
    fill.device = device();
    fill.context = context();
    fill.memory = kind_among<format::MemoryKind>(kMemoryWords, text_between(name(), "(", ")"));
    kept_.memsets.push_back(fill);
  }

  void read_sync() {
    auto sync = timed<format::SyncRecord>();
    sync.correlation = id(Field::kCorrelation);
    sync.kind = kind_among<format::SyncKind>(kSyncWords, name());
    sync.context = context();
    sync.stream = event_.has(Field::kStream) ? id(Field::kStream) : format::SyncRecord::kNoStream;
    kept_.syncs.push_back(sync);
  }

  // Each of these is one tensor, which PyTorch cuts from memory that it holds already. Only the
  // total that it has reserved is the device's own.
  void read_memory() {
    constexpr std::int64_t kCudaDevice = 1;
    const std::int64_t ordinal = event_.number(Field::kDeviceId).value_or(-1);
    if (event_.number(Field::kDeviceType) != kCudaDevice || !event_.has(Field::kReserved) ||
        ordinal < 0 || ordinal > UINT16_MAX) {
      return;
    }
    kept_.devices.insert(static_cast<std::uint32_t>(ordinal));
    kept_.reserved.push_back({.time = start(),
                              .address = static_cast<std::uint64_t>(ordinal) + 1,
                              .bytes = event_.amount(Field::kReserved),
                              .device = static_cast<std::uint16_t>(ordinal),
                              .memory = format::MemoryKind::kDevice});
    using enum format::PoolEvent;
    const bool was_refused = name() != "[memory]";
    if (!was_refused && !event_.has(Field::kAddress)) return;
    const std::uint64_t size = event_.amount(Field::kBlockBytes);  // negative for a release
    kept_.tensors.push_back({.time = start(),
                             .address = event_.amount(Field::kAddress),
                             .bytes = size,
                             .frame = thread(),
                             .device = static_cast<std::uint16_t>(ordinal),
                             .event = was_refused ? kRefuse
                                      : size != 0 ? kAllocate
                                                  : kRelease});
  }

  void read_name() {
    std::string_view given = event_.text(Field::kGivenName);
    if (name() == "process_name") kept_.process_names[pid()] = kept_.name_position(given);
    if (name() != "thread_name") return;
    // thread 1234 (pt_autograd_0)
    const std::size_t opening = given.find('(');
    if (given.starts_with("thread ") && given.ends_with(')') && opening != std::string_view::npos)
      given = given.substr(opening + 1, given.size() - opening - 2);
    kept_.thread_names[pair_key(pid(), thread())] = kept_.name_position(given);
  }

  const Fields& event_;
  Recording& kept_;
};

}  // namespace

void Recording::add_event(const Fields& event) {
  if (EventReader(event, *this).read()) recognised = true;
}

Index Recording::name_position(std::string_view name) {
  const std::size_t known = names.keys().size();
  const Index position = names[key.assign(name)];
  if (position == known) name_bytes += name.size();
  return position;
}

}  // namespace gprof::analyzer::torch
