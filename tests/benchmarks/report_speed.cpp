// Times `gprof-analyze report` on generated traces, against nlohmann/json parsing the same events
// as Chrome trace JSON. docs/speed.md has the method. Exits 1 if a target is missed.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>
#include <functional>
#include <nlohmann/json.hpp>
#include <random>

#include "tests/analyzer/generated_trace.h"

namespace gprof::testing {
namespace {

constexpr double kMostTimeShare = 0.1;
constexpr double kMostBytesAnEvent = 64;
constexpr double kMostGrowth = 1.25;  // of the time an event, from one size to the next

constexpr std::uint64_t kMillion = 1'000'000;
constexpr std::uint64_t kEventsParsed = kMillion;
constexpr int kRounds = 5;
constexpr std::size_t kRecordsInChunk = 1 << 14;
constexpr int kKernels = 40;
constexpr int kLaunchesInLayer = 10;
constexpr int kLayersInStep = 10;

struct Options {
  std::vector<std::uint64_t> millions;
  std::uint32_t ranks = 1;
  std::string keep;  // where to leave the last trace
};

// A training loop: each step copies in, launches on two streams, copies out and waits. It goes to a
// trace and, if `json` is set, to Chrome trace events too.
class TrainingLoop {
 public:
  TrainingLoop(GeneratedProcess& process, std::uint32_t rank, std::string* json)
      : process_(process), json_(json), random_(rank + 1) {
    for (int kernel = 0; kernel < kKernels; ++kernel) {
      names_.push_back(fmt::format("kernel_{:02}", kernel));
      shapes_.push_back(process.shape(fmt::format("_Z9{}Pf", names_.back())));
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
  std::vector<format::ApiRecord> calls_;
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

struct Usage {
  double seconds = 0;  // of CPU, in user and system mode
  double peak_bytes = 0;
};

// In a process of its own, because a child's peak memory starts from its parent's.
Usage in_child(const std::function<int()>& work) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) _exit(work());
  int status = 0;
  rusage usage{};
  if (child < 0 || wait4(child, &status, 0, &usage) < 0 || status != 0) {
    throw std::runtime_error("a step failed, perhaps for lack of memory");
  }
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  };
  return {seconds(usage.ru_utime) + seconds(usage.ru_stime),
          static_cast<double>(usage.ru_maxrss) * 1024};
}

// Seconds an event. Neither making the text nor freeing the result is counted.
double time_parse() {
  const ScratchFolder folder;
  in_child([&] {
    std::string text = "[";
    std::uint64_t events = 0;
    {
      GeneratedTrace trace;
      events = TrainingLoop(trace.process(), 0, &text).run(kEventsParsed);
    }
    text.replace(text.size() - 2, 2, "]");
    const std::clock_t start = std::clock();
    const nlohmann::json parsed = nlohmann::json::parse(text);
    const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    write_file(folder / "time", fmt::format("{}", seconds / static_cast<double>(events)));
    return parsed.size() == events ? 0 : 1;
  });
  return std::stod(read_file(folder / "time"));
}

Usage time_report(const std::string& path) {
  return in_child([&] {
    dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
    return execl(GPROF_BIN_DIR "/gprof-analyze", "gprof-analyze", "report", path.c_str(), nullptr);
  });
}

struct Result {
  double seconds_an_event = 0;
  bool met = false;
};

Result measure(std::uint64_t millions, const Options& options) {
  GeneratedTrace trace;
  std::uint64_t count = 0;
  std::uint64_t end = 0;
  for (std::uint32_t rank = 0; rank < options.ranks; ++rank) {
    TrainingLoop loop(trace.process({.pid = 41 + rank, .host = "here", .name = "generated"},
                                    hopper(fmt::format("GPU-{}", rank))),
                      rank, nullptr);
    count += loop.run(millions * kMillion / options.ranks);
    end = std::max(end, loop.end());
  }
  const std::string path = trace.finish(end);
  if (!options.keep.empty()) {
    std::filesystem::copy_file(path, options.keep,
                               std::filesystem::copy_options::overwrite_existing);
  }

  // In turns, so that a busy spell slows both.
  std::array<double, kRounds> reports{};
  std::array<double, kRounds> parses{};
  double peak = 0;
  for (int round = 0; round < kRounds; ++round) {
    const Usage usage = time_report(path);
    reports[round] = usage.seconds;
    peak = std::max(peak, usage.peak_bytes);
    parses[round] = time_parse();
  }
  std::ranges::sort(reports);
  std::ranges::sort(parses);
  const auto events = static_cast<double>(count);
  const double report = reports[kRounds / 2];
  const double parse = parses[kRounds / 2] * events;
  fmt::print("{:>11} {:>9.3f} {:>7.3f}-{:<7.3f} {:>8.2f} {:>7.3f} {:>9.1f} {:>12.1f} {:>10.1f}\n",
             count, report, reports.front(), reports.back(), parse, report / parse,
             report / events * 1e9, peak / events,
             static_cast<double>(std::filesystem::file_size(path)) / events);
  return {report / events, report <= kMostTimeShare * parse && peak <= kMostBytesAnEvent * events};
}

std::uint32_t positive(std::string_view text) {
  std::uint32_t number = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  if (number == 0 || end != text.data() + text.size()) {
    throw std::runtime_error("usage: report_speed [--ranks N] [--keep TRACE] [MILLIONS...]");
  }
  return number;
}

int run(const std::vector<std::string_view>& arguments) {
  Options options;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const bool has_value = at + 1 < arguments.size();
    if (arguments[at] == "--ranks" && has_value) {
      options.ranks = positive(arguments[++at]);
    } else if (arguments[at] == "--keep" && has_value) {
      options.keep = arguments[++at];
    } else {
      options.millions.push_back(positive(arguments[at]));
    }
  }
  if (options.millions.empty()) options.millions = {1, 10, 100};

  fmt::print("Generated traces. CPU seconds, the median of {} rounds.\n", kRounds);
  fmt::print("{:>11} {:>9} {:^15} {:>8} {:>7} {:>9} {:>12} {:>10}\n", "events", "report", "range",
             "parse", "share", "ns/event", "peak B/event", "file B/ev.");
  bool met = true;
  std::optional<double> last_rate;
  for (const std::uint64_t millions : options.millions) {
    const Result result = measure(millions, options);
    met = met && result.met && (!last_rate || result.seconds_an_event <= kMostGrowth * *last_rate);
    last_rate = result.seconds_an_event;
  }
  fmt::print("Targets (share {}, {} bytes an event, linear): {}\n", kMostTimeShare,
             kMostBytesAnEvent, met ? "met" : "MISSED");
  return met ? 0 : 1;
}

}  // namespace
}  // namespace gprof::testing

int main(int argc, char** argv) {
  try {
    return gprof::testing::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "report_speed: {}\n", error.what());
    return 2;
  }
}
