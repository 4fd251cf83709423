#include "analyzer/rules/outside_work.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>

#include "analyzer/rules/run_facts.h"

namespace gprof::analyzer {
namespace {

constexpr std::uint64_t kLeastRepeatsOfALoop = 10;

bool builds_a_model(std::string_view file, std::string_view function) {
  function.remove_prefix(function.rfind('.') + 1);
  if (file.ends_with("torch/nn/init.py") || function == "from_pretrained") return true;
  return (function == "__init__" || function == "_apply" || function == "load_state_dict") &&
         file.find("torch/nn/modules/") != std::string_view::npos;
}

// Cuts one process's launches into runs, at its large copies.
class CheckFinder {
 public:
  void add_launch(Index kernel, Time start) {
    end_check(start);
    if (kernel >= last_run_.size()) last_run_.resize(kernel + 1);
    if (std::exchange(last_run_[kernel], run_) != run_) ++kernels_;
    ++launches_;
  }

  void add_copy(bool is_upload, Time start) {
    if (launches_ > 0) end_run();
    if (!is_upload && start_ == kNoTime) start_ = start;
    if (is_upload && follows_loop_) start_ = kNoTime;
  }

  SpanSet finish(Time end) {
    end_check(end);
    end_run();
    if (in_loops_ > outside_loops_) checks_.insert(checks_.end(), trials_.begin(), trials_.end());
    // What repeats more often than any loop within it is the work, as with a token after its
    // layers.
    return checks_.size() > most_repeats_ ? SpanSet() : SpanSet(std::move(checks_));
  }

 private:
  void end_run() {
    const std::uint64_t repeats = launches_ / std::max<std::uint64_t>(kernels_, 1);
    most_repeats_ = std::max(most_repeats_, repeats);
    follows_loop_ = repeats >= kLeastRepeatsOfALoop;
    (follows_loop_ ? in_loops_ : outside_loops_) += std::exchange(launches_, 0);
    kernels_ = 0;
    ++run_;
  }

  void end_check(Time end) {
    if (start_ != kNoTime)
      (follows_loop_ ? checks_ : trials_).push_back({std::exchange(start_, kNoTime), end});
  }

  std::uint64_t run_ = 1;
  std::uint64_t launches_ = 0;           // of this run
  std::uint64_t kernels_ = 0;            // likewise
  std::vector<std::uint64_t> last_run_;  // of each kernel
  std::uint64_t in_loops_ = 0;           // these two count launches
  std::uint64_t outside_loops_ = 0;
  std::uint64_t most_repeats_ = 0;
  bool follows_loop_ = false;
  Time start_ = kNoTime;
  std::vector<Span> checks_;  // after a loop
  std::vector<Span> trials_;  // after a few launches
};

}  // namespace

std::vector<bool> model_building_frames(const Trace& trace) {
  std::vector<bool> found(trace.frames.size());
  for (Index at = 0; at < found.size(); ++at) {
    const Frame& frame = trace.frames[at];
    found[at] = (frame.caller != kNone && found[frame.caller]) ||
                (frame.kind == format::FrameKind::kPython &&
                 builds_a_model(trace.texts[frame.file], trace.texts[frame.function]));
  }
  return found;
}

std::vector<SpanSet> result_checks(const Trace& trace) {
  if (trace.transfers.empty()) return std::vector<SpanSet>(trace.processes.size());
  std::vector<CheckFinder> processes(trace.processes.size());
  for (const GpuOp& op : trace.ops) {
    if (!op.span.valid()) continue;
    CheckFinder& own = processes[trace.context_of(op).process];
    if (op.kind == OpKind::kKernel) {
      own.add_launch(trace.kernel_index_of(op), op.span.start);
    } else if (const Transfer* copy = host_copy_of(trace, op);
               copy != nullptr && copy->bytes > kSmallCopyBytes) {
      own.add_copy(is_upload(*copy), op.span.start);
    }
  }
  std::vector<SpanSet> checks;
  checks.reserve(processes.size());
  for (CheckFinder& own : processes) checks.push_back(own.finish(trace.duration));
  return checks;
}

}  // namespace gprof::analyzer
