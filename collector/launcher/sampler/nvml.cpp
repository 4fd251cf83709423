#include "collector/launcher/sampler/nvml.h"

#include <dlfcn.h>

#include <stdexcept>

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

}  // namespace gprof::launcher
