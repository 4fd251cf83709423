// Puts measurements into the trace with their source lines, or the reason why there are none.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "collector/cubin/line_table.h"
#include "collector/format/open_parts.h"
#include "collector/format/operation.h"
#include "collector/format/part_writer.h"
#include "collector/launcher/measure/deadline.h"
#include "collector/launcher/measure/disassembler.h"
#include "collector/launcher/measure/measure_options.h"
#include "collector/launcher/measure/plan.h"
#include "collector/launcher/measure/source_keeper.h"
#include "collector/replay/protocol.h"

namespace gprof::launcher {

struct ResultTarget {
  std::filesystem::path trace;
  std::uint64_t run = 0;
  std::string subfolder;  // as for format::PartWriter
  // Set for a trace of another run, whose launches the results are matched to by name and shape.
  std::optional<int> joined_rank;
};

// Each profiled process gets a part for its results. The functions throw format::TraceError.
class ResultWriter {
 public:
  ResultWriter(ResultTarget target, const MeasureOptions& options, store::OpenStore& store);

  void note_processes(const std::vector<store::Process>& processes);
  // Starts the slow work on its module.
  void expect(const Candidate& candidate);

  void write_counters(const Candidate& candidate, const cuda::MetricValues& values);
  // They are added to those that write_counters() was given.
  void write_further_counters(const Candidate& candidate, const cuda::MetricValues& values);
  // Returns the measurement's id.
  std::uint32_t write_source(const Candidate& candidate, const replay::Reply& counted,
                             const char* method);
  // Whether it ran an instruction of theirs.
  bool uses_tensor_cores(const Candidate& candidate, const replay::Reply& counted);
  void write_accesses(const Candidate& candidate, std::uint32_t measurement,
                      const replay::Reply& seen);
  void write_stalls(const Candidate& candidate, const replay::StallSamples& samples);
  void write_tracing_cost(const Candidate& candidate, std::uint64_t nanoseconds);
  void write_fault(format::PartId process, format::KernelFault fault, const std::string& kernel);

  void write_skip(const TracedClass& traced, const char* what, const Reason& reason);
  // For all of its kernels that have none of their own.
  void write_skip(format::PartId process, const char* what, const Reason& reason);

  std::vector<format::Disassembly> take_machine_code(inject::Nanoseconds patience) {
    return disassembler_.finish(patience);
  }
  [[nodiscard]] std::vector<std::filesystem::path> open_parts() const;
  format::OpenParts finish();

 private:
  class Part {
   public:
    Part(const ResultTarget& target, format::PartId process, SourceExtent extent);

    format::StringId intern(const std::string& text);
    // After the strings that it may use.
    void write(const format::Payload& payload);

    format::PartWriter writer;
    SourceKeeper sources;

   private:
    std::map<std::string, format::StringId> ids_;
    format::Strings unwritten_;
  };

  struct NumberedCalls {
    std::map<const cubin::SourceLine*, std::uint32_t> numbers;
    std::vector<format::InlinedCall> all;
  };

  Part& part_of(format::PartId process);
  format::LaunchKey key_of(const TracedClass& traced, format::PartId process);
  const cubin::LineTable* lines_of(const store::Launch& launch);
  std::string_view code_of(const store::Launch& launch, const std::string& function);
  format::Operation operation_at(const Candidate& candidate, const std::string& function,
                                 std::uint32_t offset);
  // Fills in the function, traits, file and line of a record that has its offset. Returns the call
  // that it was inlined at, or null.
  template <class Record>
  const cubin::SourceLine* locate(Record& record, const Candidate& candidate,
                                  const std::string& function);
  // Adds a call, and those around it, to `calls`. Returns its number there.
  std::uint32_t number_call(const cubin::SourceLine* call, Part& part, NumberedCalls& calls);
  // Stores the source of the lines that have been located since the last call.
  void write_sources(const Candidate& candidate);

  const ResultTarget target_;
  const MeasureOptions& options_;
  store::OpenStore& store_;
  Disassembler disassembler_;
  std::map<format::PartId, Part> parts_;
  std::map<std::uint64_t, std::unique_ptr<cubin::LineTable>> lines_;   // null without any
  std::set<std::uint64_t> assembled_at_run_time_;                      // modules
  std::map<std::pair<std::uint64_t, std::string>, std::string> code_;  // by module and function
  std::map<const cubin::CompiledFile*, std::set<std::uint32_t>> located_;
  std::map<format::PartId, std::uint64_t> program_times_;
  const std::uint64_t run_start_ = inject::now();
  std::uint32_t measurements_ = 0;
};

}  // namespace gprof::launcher
