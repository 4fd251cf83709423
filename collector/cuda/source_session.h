// Per-instruction counts, through CUPTI's SASS metrics.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "collector/cuda/api.h"
#include "collector/format/records.h"

namespace gprof::cuda {

struct FunctionCounts {
  std::string name;
  std::uint32_t cubin_crc = 0;
  std::vector<format::InstructionRecord> instructions;  // those executed, by offset; counts only
};

// One a device for the life of the process: CUPTI can't be configured a second time. Kernels run
// up to 400 times slower between start and stop, and count nothing, with no error, unless
// concurrent kernel tracing is off. Throws Error.
class SourceSession {
 public:
  using Field = std::uint64_t format::InstructionRecord::*;

  SourceSession(std::uint32_t device, const std::string& chip);

  // CUPTI's metric ids, each with the field that it fills. Needs no GPU.
  static std::map<std::uint64_t, Field> find_metrics(const std::string& chip);

  void start(CUcontext context);

  // The GPU must be idle. Stops even if it throws.
  std::vector<FunctionCounts> stop(CUcontext context);
  // The same, with the counts thrown away. Does not throw cuda::Error.
  void abandon(CUcontext context);

  // CUPTI keeps pointers into each context that it has counted in, and would use them later and
  // at exit. So the end of such a context must close the session, for good.
  [[nodiscard]] bool was_used_in(CUcontext context) const { return contexts_.contains(context); }
  void close();

 private:
  [[nodiscard]] std::vector<FunctionCounts> read(CUcontext context) const;

  std::uint32_t device_;
  std::map<std::uint64_t, Field> fields_;
  std::set<CUcontext> contexts_;
};

// The number by which CUPTI's counts name a module.
std::uint32_t cupti_checksum(std::string_view cubin);

}  // namespace gprof::cuda
