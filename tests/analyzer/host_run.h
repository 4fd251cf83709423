// A generated Python job with stacks, for the tests of idle time and of the rules about the host.
#pragma once

#include <nlohmann/json.hpp>

#include "tests/analyzer/advice_fixture.h"

namespace gprof::testing::host_run {

using namespace analyzer;
using format::FrameKind;
using format::HostState;

inline constexpr const char* kScript = "/home/me/train.py";
inline constexpr int kSteps = 40;
inline constexpr std::uint32_t kOtherThread = 101;

inline StackEntry in_torch(const std::string& file, const std::string& function) {
  return {function, "/venv/lib/python3.12/site-packages/torch/" + file, 7};
}

// A host that queues work, and a GPU that runs it in order. A call takes 5 us, and so does the code
// before it.
class HostRun : public ::testing::Test, public Scenario {
 protected:
  std::uint32_t at(std::uint32_t line, const std::vector<StackEntry>& inside = {}) {
    return app.stack(inside, app.stack({{"main", kScript, line}}));
  }

  std::uint32_t call(std::uint32_t frame, const char* name, std::uint32_t thread = kMainThread) {
    host += 10 * kUs;
    return app.call_from(frame, name, host - 5 * kUs, host, thread);
  }
  void run(std::uint32_t frame, std::uint64_t duration, const format::LaunchShape& shape,
           std::uint32_t thread = kMainThread) {
    const std::uint32_t correlation = call(frame, "cuLaunchKernel", thread);
    gpu = std::max(gpu, host) + duration;
    app.launch(shape, gpu - duration, gpu, {.correlation = correlation});
  }
  // Two kernels of 5 ms.
  void step() {
    run(forward, 5 * kMs, first);
    run(update, 5 * kMs, second);
  }
  void wait(std::uint32_t frame) {
    const std::uint64_t start = std::exchange(host, std::max(host, gpu));
    app.call_from(frame, "cuStreamSynchronize", start, host);
  }
  void spend(std::uint32_t frame, std::uint64_t duration, HostState state = HostState::kRunning) {
    app.sample(host, host + duration, frame, state);
    host += duration;
  }
  // 11 MB of pageable memory, in 2 ms.
  void copy(std::uint32_t frame, bool up) {
    const std::uint64_t start = std::exchange(host, std::max(host, gpu) + 2 * kMs);
    gpu = host;
    app.copy(gpu - 2 * kMs, gpu,
             {.correlation = app.call_from(frame, "cuMemcpyAsync", start, host),
              .bytes = 11'000'000,
              .kind = up ? format::CopyKind::kHtoD : format::CopyKind::kDtoH,
              .source = up ? format::MemoryKind::kPageable : format::MemoryKind::kDevice,
              .destination = up ? format::MemoryKind::kDevice : format::MemoryKind::kPageable});
  }

  // "warning host-sync 20; note slow-step 30", with each finding's line.
  std::string judge_lines() {
    judge(std::max(host, gpu) + kMs);
    std::string text;
    for (const Finding& finding : loaded.analysis.findings) {
      text += (text.empty() ? "" : "; ") + std::string(name_of(finding.severity)) + " " +
              std::string(finding.rule) + " " + std::to_string(finding.host.value().line);
    }
    return text;
  }
  [[nodiscard]] Time idle_for(IdleCause cause) const {
    const std::vector<IdleTotal>& totals = loaded.analysis.idle.by_cause;
    const auto found = std::ranges::find(totals, cause, &IdleTotal::cause);
    return found == totals.end() ? 0 : found->idle;
  }
  // The last step has no gap after it.
  [[nodiscard]] Time steady_gaps() const {
    return static_cast<Time>(loaded.analysis.steps.count) - 1;
  }
  [[nodiscard]] nlohmann::json json() const {
    return nlohmann::json::parse(written_by(write_json_report));
  }

  format::LaunchShape first = app.shape("first");
  format::LaunchShape second = app.shape("second");
  std::uint32_t forward = at(10, {torch_operator("aten::linear"), torch_operator("aten::addmm")});
  std::uint32_t update = at(12, {torch_operator("aten::add_")});
  std::uint32_t item = at(20, {torch_operator("aten::item")});
  std::uint32_t loader = at(8, {in_torch("utils/data/dataloader.py", "__next__")});
  std::uint64_t host = 10 * kMs;
  std::uint64_t gpu = 0;
};

}  // namespace gprof::testing::host_run
