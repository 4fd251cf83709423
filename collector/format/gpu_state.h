// What the driver's management library, NVML, says of a GPU. The rules of records.h hold here too.
#pragma once

#include <cstdint>

namespace gprof::format {

// One reading. It is of the whole GPU, whichever processes use it.
struct GpuStateRecord {
  // For `known`: a GPU may not have all of these.
  static constexpr std::uint8_t kEnergy = 1;
  static constexpr std::uint8_t kPower = 2;
  static constexpr std::uint8_t kSmClock = 4;
  static constexpr std::uint8_t kMemoryClock = 8;
  static constexpr std::uint8_t kTemperature = 16;
  static constexpr std::uint8_t kMemory = 32;
  static constexpr std::uint8_t kReasons = 64;

  // For `reasons`, which has NVML's bits.
  static constexpr std::uint32_t kPowerCap = 0x4;
  static constexpr std::uint32_t kHardwareSlowdown = 0x8;  // also set with the last two
  static constexpr std::uint32_t kSoftwareThermal = 0x20;
  static constexpr std::uint32_t kHardwareThermal = 0x40;
  static constexpr std::uint32_t kPowerBrake = 0x80;
  static constexpr std::uint32_t kThrottling =
      kHardwareSlowdown | kSoftwareThermal | kHardwareThermal | kPowerBrake;

  std::uint64_t time = 0;
  std::uint64_t energy_mj = 0;  // since the driver was loaded
  std::uint64_t memory_bytes = 0;
  std::uint32_t power_mw = 0;
  std::uint32_t reasons = 0;  // why the clocks are held down
  std::uint16_t sm_clock_mhz = 0;
  std::uint16_t memory_clock_mhz = 0;
  std::uint16_t device = 0;
  std::uint8_t celsius = 0;
  std::uint8_t known = 0;

  [[nodiscard]] bool has(std::uint8_t figures) const { return (known & figures) == figures; }
};

}  // namespace gprof::format
