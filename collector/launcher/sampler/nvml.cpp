#include "collector/launcher/sampler/nvml.h"

#include <dlfcn.h>

#include <stdexcept>
#include <utility>

namespace gprof::launcher {
namespace {

// The toolkit's header is an optional package, and the few values needed have never changed.
constexpr int kNvmlSuccess = 0;
constexpr int kNvmlFunctionNotFound = 13;
constexpr int kNvmlSmClock = 1;
constexpr int kNvmlMemoryClock = 2;
constexpr int kNvmlDieTemperature = 0;

struct NvmlMemory {
  std::uint64_t total = 0;
  std::uint64_t free = 0;
  std::uint64_t used = 0;
};

struct GpmMetric {
  unsigned id = 0;
  int result = kNvmlFunctionNotFound;
  double value = 0;
  std::array<const char*, 3> names{};
};

struct GpmQuery {
  unsigned version = 1;
  unsigned count = 0;
  void* earlier = nullptr;
  void* later = nullptr;
  std::array<GpmMetric, 512> metrics;  // later drivers take it to be longer
};

// The shares are in percent. The links have a metric for each direction, in MiB a second.
constexpr auto kGpmMetrics = std::to_array<std::pair<unsigned, format::LiveFigure>>({
    {2, format::LiveFigure::kSms},
    {3, format::LiveFigure::kOccupancy},
    {5, format::LiveFigure::kTensor},
    {10, format::LiveFigure::kDram},
    {11, format::LiveFigure::kFp64},
    {20, format::LiveFigure::kPcie},
    {21, format::LiveFigure::kPcie},
    {60, format::LiveFigure::kNvlink},
    {61, format::LiveFigure::kNvlink},
});

}  // namespace

template <class... Arguments>
int Nvml::call(const char* function, Arguments... arguments) const {
  auto* const found = reinterpret_cast<int (*)(Arguments...)>(::dlsym(library_, function));
  return found != nullptr ? found(arguments...) : kNvmlFunctionNotFound;
}

Nvml::Nvml() : library_(::dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL)) {
  if (library_ == nullptr) throw std::runtime_error("libnvidia-ml.so.1 is not installed");
  if (const int error = call("nvmlInit_v2"); error != kNvmlSuccess)
    throw std::runtime_error("NVML does not start (its error " + std::to_string(error) + ")");
}

Nvml::Gpu Nvml::find(const std::string& uuid) const {
  Gpu gpu = nullptr;
  if (call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &gpu) != kNvmlSuccess)
    throw std::runtime_error("NVML does not know the GPU, as happens with MIG");
  return gpu;
}

format::GpuStateRecord Nvml::read(Gpu gpu) const {
  using State = format::GpuStateRecord;
  State state;
  const auto ask = [&](std::uint8_t figure, const char* function, auto... arguments) {
    if (call(function, gpu, arguments...) == kNvmlSuccess) state.known |= figure;
  };
  unsigned sm_clock = 0;
  unsigned memory_clock = 0;
  unsigned celsius = 0;
  std::uint64_t reasons = 0;
  NvmlMemory memory;
  // It comes first, to be nearest to the reading's time.
  ask(State::kEnergy, "nvmlDeviceGetTotalEnergyConsumption", &state.energy_mj);
  ask(State::kPower, "nvmlDeviceGetPowerUsage", &state.power_mw);
  ask(State::kSmClock, "nvmlDeviceGetClockInfo", kNvmlSmClock, &sm_clock);
  ask(State::kMemoryClock, "nvmlDeviceGetClockInfo", kNvmlMemoryClock, &memory_clock);
  ask(State::kTemperature, "nvmlDeviceGetTemperature", kNvmlDieTemperature, &celsius);
  ask(State::kReasons, "nvmlDeviceGetCurrentClocksThrottleReasons", &reasons);
  ask(State::kMemory, "nvmlDeviceGetMemoryInfo", &memory);
  state.sm_clock_mhz = static_cast<std::uint16_t>(sm_clock);
  state.memory_clock_mhz = static_cast<std::uint16_t>(memory_clock);
  state.celsius = static_cast<std::uint8_t>(celsius);
  state.reasons = static_cast<std::uint32_t>(reasons);
  state.memory_bytes = memory.used;
  return state;
}

format::LiveSampleRecord Nvml::read_use(Gpu gpu, std::uint64_t time) {
  constexpr std::uint64_t kLongestSample = 1'000'000'000;
  constexpr double kBytesInMebibyte = 1 << 20;
  const auto [entry, is_new] = gpm_.try_emplace(gpu);
  auto& [handles, latest] = entry->second;
  for (void*& handle : handles) {
    if (is_new) call("nvmlGpmSampleAlloc", &handle);
  }
  if (handles[0] == nullptr || handles[1] == nullptr) return {};
  std::swap(handles[0], handles[1]);
  const bool is_taken = call("nvmlGpmSampleGet", gpu, handles[0]) == kNvmlSuccess;
  format::LiveSampleRecord use{std::exchange(latest, is_taken ? time : 0), time};
  GpmQuery query{.count = kGpmMetrics.size(), .earlier = handles[1], .later = handles[0]};
  for (std::size_t at = 0; at < kGpmMetrics.size(); ++at)
    query.metrics[at].id = kGpmMetrics[at].first;
  if (!is_taken || use.end - use.start > kLongestSample ||
      call("nvmlGpmMetricsGet", &query) != kNvmlSuccess) {
    return {};
  }
  const double seconds = static_cast<double>(use.end - use.start) / 1e9;
  for (std::size_t at = 0; at < kGpmMetrics.size(); ++at) {
    const format::LiveFigure figure = kGpmMetrics[at].second;
    const GpmMetric& metric = query.metrics[at];
    if (metric.result != kNvmlSuccess) continue;
    use.set(figure, format::is_share(figure)
                        ? metric.value / 100
                        : use.get(figure).value_or(0) + metric.value * kBytesInMebibyte * seconds);
  }
  return use;
}

}  // namespace gprof::launcher
