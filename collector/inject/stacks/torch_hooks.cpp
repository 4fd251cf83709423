#include "collector/inject/stacks/torch_hooks.h"

#include <atomic>
#include <string_view>

#include "collector/inject/stacks/imports.h"

namespace gprof::inject {
namespace {

constexpr std::string_view kCoreLibrary = "libc10.so";
constexpr std::string_view kAllocatorLibrary = "libc10_cuda.so";
constexpr std::string_view kAutogradLibrary = "libtorch_cpu.so";

template <class Signature>
struct TorchFunction {
  std::string_view symbol;
  std::atomic<Signature*> original = nullptr;

  void find_in(const LoadedBinary& binary) {
    if (original == nullptr) original = reinterpret_cast<Signature*>(exported_by(binary, symbol));
  }
  bool redirect_in(const LoadedBinary& binary, Signature* replacement) const {
    return original != nullptr &&
           redirect_calls(binary, symbol, reinterpret_cast<Address>(original.load()),
                          reinterpret_cast<Address>(replacement));
  }
};

using Word = std::uint64_t;  // also for a c10::Device, which is a byte of type and one of index

constinit TorchFunction<Word()> torch_thread_id{"_ZN2at14RecordFunction15currentThreadIdEv"};
constinit TorchFunction<Word()> next_number{"_ZN2at15sequence_number17get_and_incrementEv"};
// The engine calls this at the start of each backward pass, on the thread that asks for it.
constinit TorchFunction<void(void*)> start_workers{
    "_ZN5torch8autograd6Engine30initialize_device_threads_poolEv"};
constinit TorchFunction<void(void*, void*, void*, void*, void*)> evaluate_node{
    "_ZN5torch8autograd6Engine17evaluate_functionERSt10shared_ptrINS0_9GraphTaskEEPNS0_4NodeERNS0_"
    "11InputBufferERKS2_INS0_10ReadyQueueEE"};
constinit TorchFunction<void(Address, std::int64_t, Word, Word, Word)> report_block{
    "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"};
constinit TorchFunction<void(std::int64_t, Word, Word, Word)> report_refusal{
    "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE"};

// Which of these there is tells a node's base class, and so where its own fields begin.
constexpr std::string_view kSignOfSharedNodes =
    "_ZN5torch8autograd15AnomalyMetadata13assign_parentERKSt10shared_ptrINS0_4NodeEE";
constexpr std::string_view kSignOfIntrusiveNodes =
    "_ZN5torch8autograd15AnomalyMetadata13assign_parentERKN3c1013intrusive_ptrINS0_4NodeENS2_"
    "6detail34intrusive_target_default_null_typeIS4_EEEE";

struct NodeFields {
  std::uint64_t sequence_number;
  std::uint64_t topological_number;
  std::uint8_t has_parent;
  std::uint64_t thread;
};

std::atomic<TorchListener*> torch_listener = nullptr;

int index_of_device(Word device) {
  return static_cast<std::int8_t>(device >> 8);
}

Word on_next_number() {
  const Word number = next_number.original.load()();
  torch_listener.load()->node_made({torch_thread_id.original.load()(), number});
  return number;
}

void on_start_workers(void* engine) {
  torch_listener.load()->backward_called(torch_thread_id.original.load()());
  if (autograd_thread.node == nullptr) autograd_thread.role = AutogradThread::Role::kCaller;
  start_workers.original.load()(engine);
}

void on_evaluate_node(void* engine, void* task, void* node, void* inputs, void* queue) {
  AutogradThread& thread = autograd_thread;
  if (thread.role == AutogradThread::Role::kNone) thread.role = AutogradThread::Role::kWorker;
  // A node may throw, or run a backward pass of its own.
  const struct Restorer {
    AutogradThread& state;
    AutogradThread before;
    ~Restorer() { state = before; }
  } restorer{thread, thread};
  thread.node = node;
  thread.node_frame = 0;
  thread.node_depth = thread.python_depth;
  evaluate_node.original.load()(engine, task, node, inputs, queue);
}

void on_report_block(Address block, std::int64_t bytes, Word held, Word reserved, Word device) {
  torch_listener.load()->block_changed(block, bytes, index_of_device(device));
  report_block.original.load()(block, bytes, held, reserved, device);
}

void on_report_refusal(std::int64_t bytes, Word held, Word reserved, Word device) {
  torch_listener.load()->block_refused(bytes, reserved, index_of_device(device));
  report_refusal.original.load()(bytes, held, reserved, device);
}

}  // namespace

const char* TorchHooks::hook_all_loaded() {
  // Another thread may unload any other at any time.
  const std::vector<LoadedBinary> binaries = loaded_binaries([](const LoadedBinary& binary) {
    return binary.file_name() == kCoreLibrary || links_to(binary, kCoreLibrary);
  });
  for (const LoadedBinary& binary : binaries) find_functions(binary);
  torch_listener = &listener_;
  const char* problem = nullptr;
  for (const LoadedBinary& binary : binaries) {
    if (!has_found_torch_ || !links_to(binary, kCoreLibrary)) continue;
    if (const char* own = redirect(binary)) problem = own;
  }
  return problem;
}

const char* TorchHooks::hook(const LoadedBinary& binary) {
  if (!links_to(binary, kCoreLibrary)) return nullptr;
  if (!has_found_torch_) return hook_all_loaded();
  find_functions(binary);
  return redirect(binary);
}

void TorchHooks::find_functions(const LoadedBinary& binary) {
  if (binary.file_name() == kCoreLibrary) {
    has_found_torch_ = true;
    report_block.find_in(binary);
    report_refusal.find_in(binary);
  } else if (binary.file_name() == kAutogradLibrary) {
    torch_thread_id.find_in(binary);
    if (torch_thread_id.original == nullptr) return;
    next_number.find_in(binary);
    start_workers.find_in(binary);
    evaluate_node.find_in(binary);
    if (exported_by(binary, kSignOfSharedNodes) != 0) node_fields_ = 3 * sizeof(void*);
    if (exported_by(binary, kSignOfIntrusiveNodes) != 0) node_fields_ = 2 * sizeof(void*);
  }
}

const char* TorchHooks::redirect(const LoadedBinary& binary) {
  if (binary.file_name() == kAllocatorLibrary) {
    const bool is_followed = report_block.redirect_in(binary, on_report_block) &&
                             report_refusal.redirect_in(binary, on_report_refusal);
    return is_followed ? nullptr : "its memory is not given by line";
  }
  // A node's constructor is inline, so each extension has its own.
  const bool numbers_nodes = next_number.redirect_in(binary, on_next_number);
  if (binary.file_name() != kAutogradLibrary) return nullptr;
  const bool is_followed = start_workers.redirect_in(binary, on_start_workers) &&
                           evaluate_node.redirect_in(binary, on_evaluate_node) && numbers_nodes &&
                           node_fields_ != 0;
  return is_followed ? nullptr : "backward kernels are not given at their forward lines";
}

std::optional<NodeNumber> TorchHooks::number_of(const void* node) const {
  if (node_fields_ == 0) return std::nullopt;
  const auto fields = value_at<NodeFields>(reinterpret_cast<Address>(node) + node_fields_);
  if (fields.has_parent > 1 || fields.thread == 0 || fields.thread > UINT32_MAX)
    return std::nullopt;
  return NodeNumber{fields.thread, fields.sequence_number};
}

}  // namespace gprof::inject
