// A stand-in for NVML: a GPU that draws 300 W, and that STAND_IN_FAULT can throttle.
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <string_view>

namespace {

constexpr int kSuccess = 0;
constexpr int kDriverNotLoaded = 9;
constexpr unsigned kWatts = 300;

struct GpmRequest {
  struct Metric {
    unsigned id;
    int result;
    double value;
    std::array<const char*, 3> names;
  };

  unsigned version;
  unsigned count;
  std::array<void*, 2> samples;
  std::array<Metric, 98> metrics;
};

bool is_faulty(std::string_view name) {
  const char* fault = std::getenv("STAND_IN_FAULT");
  return fault != nullptr && fault == name;
}

template <class Value>
int give(Value* place, Value value) {
  *place = value;
  return kSuccess;
}

}  // namespace

extern "C" {

int nvmlInit_v2() {
  if (is_faulty("nvml-crashes")) std::abort();
  while (is_faulty("nvml-hangs")) ::pause();
  return is_faulty("no-nvml") ? kDriverNotLoaded : kSuccess;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, const void** gpu) {
  return give<const void*>(gpu, uuid);
}

int nvmlDeviceGetTotalEnergyConsumption(void* /*gpu*/, std::uint64_t* millijoules) {
  using namespace std::chrono_literals;
  return give<std::uint64_t>(millijoules,
                             kWatts * (std::chrono::steady_clock::now().time_since_epoch() / 1ms));
}

int nvmlDeviceGetPowerUsage(void* /*gpu*/, unsigned* milliwatts) {
  return give(milliwatts, kWatts * 1000);
}

int nvmlDeviceGetClockInfo(void* /*gpu*/, int clock, unsigned* megahertz) {
  constexpr int kSmClock = 1;
  return give(megahertz, clock != kSmClock ? 2619U : is_faulty("hot") ? 990U : 1980U);
}

int nvmlDeviceGetTemperature(void* /*gpu*/, int /*sensor*/, unsigned* celsius) {
  return give(celsius, is_faulty("hot") ? 91U : 55U);
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void* /*gpu*/, std::uint64_t* reasons) {
  constexpr std::uint64_t kSoftwareThermal = 0x20;
  return give(reasons, is_faulty("hot") ? kSoftwareThermal : 0);
}

int nvmlGpmSampleAlloc(const void** sample) {
  return give<const void*>(sample, sample);
}

int nvmlGpmSampleGet(void* /*gpu*/, void* /*sample*/) {
  return kSuccess;
}

// Its tensor cores are 20% busy, and all else reads 60.
int nvmlGpmMetricsGet(GpmRequest* request) {
  constexpr unsigned kAnyTensor = 5;
  for (auto& metric : std::span(request->metrics).first(request->count))
    metric = {metric.id, kSuccess, metric.id == kAnyTensor ? 20.0 : 60.0};
  return kSuccess;
}

// It lacks nvmlDeviceGetMemoryInfo, as some GPUs lack some figures.

}  // extern "C"
