// What a kernel's code tells, and CUPTI's records of it don't. Any thread may call.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "collector/format/host_records.h"

namespace gprof::inject {

struct CodeSource {
  format::CodeOrigin origin = format::CodeOrigin::kUnknown;
  format::StringId binary = 0;
  std::string_view prefix;  // it holds only for kernels whose names begin so
};

class CodeFacts {
 public:
  void module_loaded(std::string_view cubin, const CodeSource& source);

  void add_to(format::LaunchShape& shape, std::string_view kernel);

  // With no shape.
  format::OriginRecord origin_of(std::string_view kernel);

  // Whether any kernel so far, or that one, launches work from the device.
  [[nodiscard]] bool any_launches_work() const { return any_launches_work_; }
  bool launches_work(std::string_view kernel);
  bool launches_kernels(std::string_view kernel) { return facts_of(kernel).launches_kernels; }

 private:
  struct Facts {
    std::uint32_t local_bytes = 0;
    std::uint32_t barriers = 0;
    std::uint8_t flags = 0;
    bool launches_kernels = false;
  };

  Facts facts_of(std::string_view kernel);

  std::mutex mutex_;
  std::map<std::string, Facts, std::less<>> kernels_;  // those that have any
  // By the name's hash: libraries have thousands.
  std::unordered_map<std::size_t, format::OriginRecord> origins_;
  std::atomic<bool> any_launches_work_ = false;
};

}  // namespace gprof::inject
