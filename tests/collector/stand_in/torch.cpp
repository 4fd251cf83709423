// A stand-in for the few functions of PyTorch that the collector hooks, with C functions to drive
// them by. It is built once for each library. Like the driver's stand-in it only repeats our
// beliefs, so the same tests run on a real PyTorch where there is one.
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <thread>
#include <vector>

namespace c10 {

struct Device {
  std::int8_t type;
  std::int8_t index;
};

void reportMemoryUsageToProfiler(void* block, std::int64_t bytes, std::size_t, std::size_t, Device);
void reportOutOfMemoryToProfiler(std::int64_t bytes, std::size_t, std::size_t, Device);

}  // namespace c10

#if defined(LIB_c10)

static std::int64_t reported = 0;

void c10::reportMemoryUsageToProfiler(void*, std::int64_t bytes, std::size_t, std::size_t, Device) {
  reported += bytes;
}

void c10::reportOutOfMemoryToProfiler(std::int64_t, std::size_t, std::size_t, Device) {}

extern "C" std::int64_t bytes_reported() {
  return reported;
}

#elif defined(LIB_c10_cuda)

extern "C" void change_block(void* block, std::int64_t bytes) {
  c10::reportMemoryUsageToProfiler(block, bytes, 0, 0, {1, 0});
}

extern "C" void refuse_block(std::int64_t bytes, std::size_t reserved) {
  c10::reportOutOfMemoryToProfiler(bytes, 0, reserved, {1, 0});
}

#else

namespace at {

struct RecordFunction {
  static std::uint64_t currentThreadId();
};

std::uint64_t RecordFunction::currentThreadId() {
  static std::atomic<std::uint64_t> threads = 0;
  static thread_local const std::uint64_t id = ++threads;
  return id;
}

namespace sequence_number {

std::uint64_t get_and_increment() {
  static thread_local std::uint64_t next = 0;
  return next++;
}

}  // namespace sequence_number
}  // namespace at

namespace torch::autograd {

struct GraphTask;
struct InputBuffer {};
struct ReadyQueue;

struct Node : std::enable_shared_from_this<Node> {
  virtual ~Node() = default;

  std::uint64_t sequence_number = UINT64_MAX;
  std::uint64_t topological_number = 0;
  bool has_parent = false;
  std::uint64_t thread = at::RecordFunction::currentThreadId();
  int (*apply)() = nullptr;  // not 0 for a failure
};

struct AccumulateGrad : Node {};

namespace generated {
struct MulBackward0 : Node {};
}  // namespace generated

struct AnomalyMetadata {
  void assign_parent(const std::shared_ptr<Node>&);
};

void AnomalyMetadata::assign_parent(const std::shared_ptr<Node>&) {}

struct Engine {
  void initialize_device_threads_pool();
  void evaluate_function(std::shared_ptr<GraphTask>&, Node* node, InputBuffer&,
                         const std::shared_ptr<ReadyQueue>&);
};

void Engine::initialize_device_threads_pool() {}

void Engine::evaluate_function(std::shared_ptr<GraphTask>&, Node* node, InputBuffer&,
                               const std::shared_ptr<ReadyQueue>&) {
  if (node->apply() != 0) throw std::runtime_error("the node failed");
}

extern "C" Node* make_node(int (*apply)(), bool accumulates) {
  Node* node = accumulates ? static_cast<Node*>(new AccumulateGrad) : new generated::MulBackward0;
  if (!accumulates) node->sequence_number = at::sequence_number::get_and_increment();
  node->apply = apply;
  return node;
}

// Uses up the nodes, and returns how many failed.
extern "C" int run_backward(Node** nodes, int count, bool on_worker) {
  Engine engine;
  engine.initialize_device_threads_pool();
  int failures = 0;
  const auto evaluate = [&] {
    for (Node* node : std::vector(nodes, nodes + count)) {
      std::shared_ptr<GraphTask> task;
      InputBuffer inputs;
      try {
        engine.evaluate_function(task, node, inputs, nullptr);
      } catch (const std::runtime_error&) {
        ++failures;
      }
      delete node;
    }
  };
  if (on_worker) {
    std::thread(evaluate).join();
  } else {
    evaluate();
  }
  return failures;
}

}  // namespace torch::autograd

#endif
