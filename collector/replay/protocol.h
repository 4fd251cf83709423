// What gprof-collect asks of the replay process, and what that answers. Each request has one reply.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "collector/cuda/counter_access.h"
#include "collector/cuda/further_groups.h"
#include "collector/cuda/source_session.h"
#include "collector/replay/stall_session.h"
#include "collector/store/store.h"

namespace gprof::replay {

// The first message. A process uses CUPTI or the Sanitizer API, never both.
struct Setup {
  store::Address store;
  std::string gpu;                   // its UUID
  std::string cupti;                 // empty for the usual search
  std::string sanitizer;             // if set, in place of CUPTI
  std::vector<std::string> metrics;  // to read with the standard counters
};

enum class Task {
  kTime,
  kTracingCost,
  kBeginStalls,  // for kernels of up to `expected_ns`; it runs nothing
  kStalls,
  kEndStalls,
  kBeginCounters,  // it runs nothing
  kCounters,
  kFurtherCounters,  // of `group`, for the whole `batch`
  kSource,
  // These two are the Sanitizer API's.
  kPatchedSource,
  kAddresses,
};

// What stands for memory that was not captured.
enum class Filling {
  kLikeSamples,
  kUnlikeSamples,
  kFloats,  // as kLikeSamples, but of either sign and many sizes where there is no sample
};

struct Request {
  Task task = Task::kTime;
  std::size_t capture = 0;  // its position in the log
  std::size_t step = 0;
  bool alone = false;  // without the steps before it
  Filling filling = Filling::kLikeSamples;
  int carveout_percent = -1;
  std::uint64_t expected_ns = 0;  // the kernel's duration; 0 if unknown
  std::uint64_t limit_ns = 0;     // a kernel that runs longer ends the process, by SIGALRM
  std::uint64_t blocks = 0;       // about how many to run under the patches; 0 for all
  bool with_margins = false;      // memory is mapped just outside its allocations too
  bool wants_output = true;
  std::size_t launches_in_start = 0;  // of the counters, from now on; with 0, CUPTI replays each
  cuda::FurtherGroup group = cuda::FurtherGroup::kUnits;
  std::vector<Request> batch;  // for counters, in place of this one's launch
};

inline constexpr const char* kFaulted = "replay-faulted";
inline constexpr const char* kAddressTaken = "address-taken";

struct Reply {
  cuda::CounterProblem problem;  // with no code if all went well
  bool has_ended = false;        // the process can do no more

  std::uint64_t shortest_ns = 0;  // with warm and with cold caches
  std::uint64_t longest_ns = 0;
  std::uint64_t tracing_ns = 0;
  std::uint64_t output = 0;  // a checksum of its memory afterwards
  std::uint64_t input = 0;   // and before, for a kernel that reads a clock
  cuda::MetricValues values;
  std::vector<cuda::MetricValues> batch_values;
  std::vector<cuda::FunctionCounts> functions;  // the kernel first
  std::uint64_t blocks = 0;                     // that ran, if not all did
  StallSamples stalls;
};

inline bool has_failed(const Reply& reply) {
  return !reply.problem.code.empty();
}

inline std::uint64_t volume(const format::Dim3& size) {
  return std::uint64_t{size[0]} * size[1] * size[2];
}

inline std::uint64_t warps_in(std::uint64_t blocks, const format::LaunchKey& key) {
  constexpr std::uint64_t kWarpSize = 32;
  return blocks * ((volume(key.block) + kWarpSize - 1) / kWarpSize);
}

template <class Message>
std::string encode(const Message& message);
// Throws std::exception.
template <class Message>
Message decode(const std::string& bytes);

// A message is its size, and then its bytes. False if the other end has gone.
bool send_message(int socket, const std::string& bytes);
std::optional<std::string> receive_message(int socket);

}  // namespace gprof::replay
