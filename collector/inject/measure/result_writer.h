// Puts measurements into the trace with their source lines, or the reason why there are none.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "collector/cuda/source_session.h"
#include "collector/cuda/stall_session.h"
#include "collector/inject/measure/code_drop.h"
#include "collector/inject/measure/kernel_book.h"

namespace gprof::inject {

// What --mode addresses saw of one launch. The records lack their ids, files and lines.
struct AddressCounts {
  struct Function {
    std::string name;
    std::vector<format::InstructionRecord> instructions;
    std::vector<format::WarpAccessRecord> accesses;
  };

  std::uint32_t cubin_crc = 0;
  std::vector<Function> functions;          // the kernel first
  std::vector<format::BlockRecord> blocks;  // the kernel's
};

// Any thread may call.
class ResultWriter {
 public:
  ResultWriter(Session& session, ModuleCatalog& catalog);

  // All that the shape has so far.
  void write_counters(const ShapeEntry& shape, std::uint32_t correlation, const char* method);

  // `functions` are the kernel and what it called. False, and nothing is written, unless their
  // counts are those of exactly `warps` warps of that kernel and no other.
  [[nodiscard]] bool write_source(format::SourceMeasurement measurement, std::string_view kernel,
                                  std::uint64_t warps,
                                  const std::vector<cuda::FunctionCounts>& functions);

  // False, and nothing is written, unless the samples are those of that kernel and no other.
  [[nodiscard]] bool write_stalls(const ShapeEntry& shape, std::uint32_t correlation,
                                  const cuda::StallSamples& samples);

  void write_addresses(const format::LaunchKey& key, std::uint32_t correlation,
                       const AddressCounts& counts);

  // For the recorder's thread.
  void write_machine_code() { code_.write_waiting(); }

  // Does nothing if the same was said last time.
  void write_skip(const format::LaunchKey& key, const char* what, const Reason& reason);

  [[nodiscard]] bool has_source(const format::LaunchKey& key);

 private:
  struct Said {
    std::map<std::string_view, std::string> reasons;
    bool has_source = false;
  };

  // Fills in the function, file and line of a record that has its offset.
  template <class Record>
  void locate(Record& record, std::uint32_t cubin_crc, const std::string& function);
  template <class Record>
  void store_in_chunks(const std::vector<Record>& records);
  format::StringId add_file(const cuda::CompiledFile& file);

  Session& session_;
  ModuleCatalog& catalog_;
  CodeDrop code_;
  std::mutex mutex_;
  std::unordered_map<format::LaunchKey, Said, LaunchKeyHash> said_;
  std::set<std::string> files_;
  std::uint32_t measurements_ = 0;
};

inline std::uint64_t warps_of(const format::LaunchKey& key) {
  constexpr std::uint64_t kWarpSize = 32;
  return volume(key.grid) * ((volume(key.block) + kWarpSize - 1) / kWarpSize);
}

}  // namespace gprof::inject
