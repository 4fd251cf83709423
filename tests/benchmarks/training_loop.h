// The generated run that the benchmarks share.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <random>
#include <utility>

#include "tests/analyzer/generated_trace.h"

namespace gprof::testing {

// A training loop: each step copies in, launches on two streams, copies out and waits. It goes to a
// trace and, if `json` is set, to Chrome trace events too.
class TrainingLoop {
 public:
  TrainingLoop(GeneratedProcess& process, std::uint32_t rank, std::string* json)
      : process_(process), json_(json), random_(rank + 1) {
    for (int kernel = 0; kernel < kKernels; ++kernel) {
      names_.push_back(fmt::format("kernel_{:02}", kernel));
      shapes_.push_back(process.shape(fmt::format("_Z9{}Pf", names_.back())));
      stacks_.push_back(process.stack({{"main", "/generated/train.py", 20},
                                       {"forward", "/generated/train.py", 40U + kernel},
                                       torch_operator("aten::mul")}));
    }
  }

  // Whole steps, until there are that many events. Returns how many there are.
  std::uint64_t run(std::uint64_t events) {
    process_.overhead(format::OverheadKind::kModuleLoad, 1000, 9000);
    while (events_ < events) step();
    flush(0);
    return events_;
  }

  [[nodiscard]] std::uint64_t end() const { return host_ + 1000; }

 private:
  static constexpr std::size_t kRecordsInChunk = 1 << 14;
  static constexpr int kKernels = 40;
  static constexpr int kLaunchesInLayer = 10;
  static constexpr int kLayersInStep = 10;

  std::uint64_t about(std::uint64_t time) { return time + random_() % (time / 8); }

  void note(std::string_view name, std::string_view category, std::uint32_t lane,
            std::uint64_t start, std::uint64_t end, std::uint32_t correlation) {
    ++events_;
    if (json_ == nullptr) return;
    *json_ += fmt::format(
        R"({{"name":"{}","cat":"{}","ph":"X","pid":41,"tid":{},"ts":{:.3f},"dur":{:.3f})", name,
        category, lane, static_cast<double>(start) / 1e3, static_cast<double>(end - start) / 1e3);
    *json_ += correlation == 0 ? "},\n" : fmt::format(",\"args\":{{\"id\":{}}}}},\n", correlation);
  }

  // Returns when the call began. It lasts until `until`, if that is later.
  std::uint64_t call(const std::string& name, std::uint64_t until = 0) {
    const std::uint64_t start = host_ + about(600);
    host_ = std::max(start + about(3000), until);
    calls_.push_back(
        {kEpoch + start, kEpoch + host_, ++correlation_, process_.text(name), kMainThread});
    call_stacks_.push_back({correlation_, stacks_[launches_ % kKernels]});
    note(name, "api", kMainThread, start, host_, correlation_);
    return start;
  }

  std::pair<std::uint64_t, std::uint64_t> occupy(std::uint32_t stream, std::uint64_t duration) {
    const std::uint64_t start = std::max(free_from_[stream], host_) + about(800);
    free_from_[stream] = start + about(duration);
    return {start, free_from_[stream]};
  }

  void launch(std::size_t kernel) {
    call("cuLaunchKernel");
    const std::uint32_t stream = kernel % 4 == 3 ? 1 : 0;
    const auto [start, end] = occupy(stream, 2000 + 400 * kernel);
    kernels_.push_back(
        {kEpoch + start, kEpoch + end, correlation_, shapes_[kernel].id, kDefaultStream + stream});
    note(names_[kernel], "kernel", kDefaultStream + stream, start, end, correlation_);
    if (launches_++ >= kKernels) return;
    process_.measure(shapes_[kernel], Code().line(10).plain(50).load(kernel == 0 ? 32 : 4, 4),
                     correlation_);
    process_.overhead(format::OverheadKind::kMeasuring, host_ - 2000, host_ - 1000, correlation_);
  }

  void copy(const std::string& name, format::CopyKind kind) {
    call(name);
    const auto [start, end] = occupy(0, 20'000);
    const bool inward = kind == format::CopyKind::kHtoD;
    using format::MemoryKind;
    copies_.push_back({.start = kEpoch + start,
                       .end = kEpoch + end,
                       .correlation = correlation_,
                       .stream = kDefaultStream,
                       .bytes = 1 << 20,
                       .context = 1,
                       .kind = kind,
                       .source = inward ? MemoryKind::kPinned : MemoryKind::kDevice,
                       .destination = inward ? MemoryKind::kDevice : MemoryKind::kPinned,
                       .flags = format::CopyRecord::kAsync});
    note("memcpy", "copy", kDefaultStream, start, end, correlation_);
  }

  void wait() {
    const std::uint64_t start = call("cuCtxSynchronize", std::ranges::max(free_from_) + 1000);
    syncs_.push_back({kEpoch + start, kEpoch + host_, correlation_, format::SyncKind::kContext, 1,
                      format::SyncRecord::kNoStream});
    note("wait", "sync", kMainThread, start, host_, correlation_);
  }

  template <class Body>
  void range(const std::string& name, Body body) {
    const std::uint64_t start = host_ += about(200);
    markers_.push_back(
        {kEpoch + start, 0, format::MarkerKind::kPush, kMainThread, process_.text(name)});
    body();
    host_ += about(200);
    markers_.push_back({kEpoch + host_, 0, format::MarkerKind::kPop, kMainThread});
    note(name, "nvtx", kMainThread, start, host_, 0);
  }

  void step() {
    range("step", [&] {
      copy("cuMemcpyHtoDAsync_v2", format::CopyKind::kHtoD);
      for (int layer = 0; layer < kLayersInStep; ++layer) {
        range("layer", [&] {
          for (int count = 0; count < kLaunchesInLayer; ++count) launch(launches_ % kKernels);
        });
      }
      copy("cuMemcpyDtoHAsync_v2", format::CopyKind::kDtoH);
      wait();
    });
    flush(kRecordsInChunk);
  }

  void flush(std::size_t least_calls) {
    if (calls_.size() < least_calls) return;
    const auto write = [&](auto& records) {
      if (!records.empty()) process_.write(std::exchange(records, {}));
    };
    write(calls_);
    write(call_stacks_);
    write(kernels_);
    write(copies_);
    write(syncs_);
    write(markers_);
  }

  GeneratedProcess& process_;
  std::string* json_;
  std::minstd_rand random_;
  std::vector<std::string> names_;
  std::vector<format::LaunchShape> shapes_;
  std::vector<std::uint32_t> stacks_;  // for each kernel
  std::vector<format::ApiRecord> calls_;
  std::vector<format::StackRecord> call_stacks_;
  std::vector<format::KernelRecord> kernels_;
  std::vector<format::CopyRecord> copies_;
  std::vector<format::SyncRecord> syncs_;
  std::vector<format::MarkerRecord> markers_;
  std::uint64_t host_ = 10'000;
  std::array<std::uint64_t, 2> free_from_{};  // for each stream
  std::uint32_t correlation_ = 0;
  std::uint64_t launches_ = 0;
  std::uint64_t events_ = 0;
};

struct GeneratedRun {
  std::string path;
  std::uint64_t events = 0;
};

// About that many events, shared among ranks that each have a GPU.
inline GeneratedRun write_training_run(GeneratedTrace& trace, std::uint64_t events,
                                       std::uint32_t ranks) {
  std::uint64_t count = 0;
  std::uint64_t end = 0;
  for (std::uint32_t rank = 0; rank < ranks; ++rank) {
    TrainingLoop loop(trace.process({.pid = 41 + rank, .host = "here", .name = "generated"},
                                    hopper(fmt::format("GPU-{}", rank))),
                      rank, nullptr);
    count += loop.run(events / ranks);
    end = std::max(end, loop.end());
  }
  return {trace.finish(end), count};
}

}  // namespace gprof::testing
