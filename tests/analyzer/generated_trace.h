// Writes made-up traces. Each says so in its tool version and command.
#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "analyzer/analysis.h"
#include "collector/format/part_writer.h"
#include "tests/support/scratch_folder.h"

namespace gprof::testing {

// Every generated run starts here. Times given to the functions below count from it.
inline constexpr std::uint64_t kEpoch = 1'700'000'000'000'000'000;
inline constexpr std::uint32_t kMainThread = 100;
inline constexpr std::uint32_t kDefaultStream = 7;

// The published limits of a compute capability 9.0 device.
format::DeviceInfo hopper(const std::string& uuid = "GPU-a");

// Machine instructions in offset order. Counts are for `warps` executions of each.
class Code {
 public:
  explicit Code(std::uint64_t warps = 32768) : warps_(warps) {}

  // What follows is at this line (0 for none), and runs this often.
  Code& line(std::uint32_t number);
  Code& warps(std::uint64_t count);

  Code& plain(int count, double lanes = 32);
  Code& branch(std::uint64_t splits, double lanes = 32);
  // The counts are for each execution.
  Code& load(std::uint64_t sectors, std::uint64_t ideal);
  Code& store(std::uint64_t sectors, std::uint64_t ideal);
  Code& atomic(std::uint64_t sectors, std::uint64_t ideal);
  Code& shared(std::uint64_t wavefronts, std::uint64_t ideal);

  std::vector<format::InstructionRecord> records;

 private:
  std::uint64_t warps_;
  std::uint32_t line_ = 0;
};

// One function of a made-up stack. A native one is named by a SymbolRecord, and `file` is its
// source.
struct StackEntry {
  std::string function;
  std::string file = {};
  std::uint32_t line = 0;
  format::FrameKind kind = format::FrameKind::kPython;
  std::string binary = "/src/app";
};

inline StackEntry torch_operator(const std::string& name) {
  return {.function = name, .kind = format::FrameKind::kOperator};
}

class GeneratedProcess {
 public:
  GeneratedProcess(const std::filesystem::path& trace, format::ProcessInfo info);

  void write(const format::Payload& payload) { (window_ ? *window_ : writer_).write(payload); }
  template <class Record>
  void record(const Record& one) {
    write(std::vector<Record>{one});
  }

  format::StringId text(const std::string& text);

  // Fills in the id and the name and, where they are zero, the context, grid, block and registers.
  format::LaunchShape shape(const std::string& name, format::LaunchShape shape = {});

  // These return the correlation id. `launch` records no call.
  std::uint32_t call(const std::string& name, std::uint64_t start, std::uint64_t end,
                     std::uint32_t thread = kMainThread);
  std::uint32_t launch(const format::LaunchShape& shape, std::uint64_t start, std::uint64_t end,
                       format::KernelRecord rest = {});

  void copy(std::uint64_t start, std::uint64_t end, format::CopyRecord rest);
  void overhead(format::OverheadKind kind, std::uint64_t start, std::uint64_t end,
                std::uint32_t correlation = 0);
  void marker(format::MarkerKind kind, std::uint64_t time, const std::string& label = "",
              format::MarkerRecord rest = {});

  // The id of the innermost frame, which is given last.
  std::uint32_t stack(const std::vector<StackEntry>& entries, std::uint32_t caller = 0);
  // As call(), from that frame.
  std::uint32_t call_from(std::uint32_t frame, const std::string& name, std::uint64_t start,
                          std::uint64_t end, std::uint32_t thread = kMainThread);
  void sample(std::uint64_t start, std::uint64_t end, std::uint32_t frame,
              format::HostState state = format::HostState::kRunning,
              std::uint32_t thread = kMainThread, std::uint32_t child = 0);
  // A block of a framework's pool, which is never released if `end` is 0.
  void block(std::uint64_t start, std::uint64_t end, std::uint64_t bytes, std::uint32_t frame);
  void refuse(std::uint64_t time, std::uint64_t bytes, std::uint32_t frame);
  // To a part with a HostInfo, whose string ids are its own.
  void write_from_outside(const format::Payload& payload);

  // Lines are in /src/app.cu. `lost` instructions are counted, but not written.
  void measure(const format::LaunchShape& shape, const Code& code, std::uint32_t correlation = 0,
               std::uint32_t lost = 0);
  // As sums over `nodes` nodes of the graph that the call `correlation` launched.
  void measure_graph(const format::LaunchShape& first, const Code& code, std::uint32_t correlation,
                     std::uint32_t nodes);

  // As under --mode watch: events from here on go to that window's part. Strings, shapes and frames
  // must come before.
  void open_window(std::uint64_t number, std::uint64_t start, std::uint64_t end);
  [[nodiscard]] format::PartId id() const { return id_; }

  // These two write to a part of their own, as gprof-collect does after the run.
  void write_afterwards(const format::Payload& payload);
  void replay(const format::LaunchShape& shape, const Code& code, const format::Replay& replay,
              std::uint32_t correlation = 0, std::uint64_t counted_blocks = 0);

  bool ends = true;  // whether it gets a ProcessEnd

 private:
  friend class GeneratedTrace;

  std::vector<format::InstructionRecord> records_of(const format::LaunchShape& shape,
                                                    const Code& code, std::uint32_t id);
  std::uint32_t write_code(const format::LaunchShape& shape, const Code& code);

  std::filesystem::path trace_;
  format::PartId id_ = format::random_id();
  format::PartWriter writer_;
  std::optional<format::PartWriter> replays_;
  std::optional<format::PartWriter> outside_;
  std::optional<format::PartWriter> window_;
  std::map<std::string, format::StringId> strings_;
  std::uint32_t next_id_ = 1;  // for shapes, correlations, frames and measurements
};

format::LaunchKey key_of(const format::LaunchShape& shape);

struct Loaded {
  analyzer::Trace trace;
  analyzer::Analysis analysis;
};

class GeneratedTrace {
 public:
  GeneratedTrace();

  // With a device and a context, unless `device` has no name.
  GeneratedProcess& process(format::ProcessInfo info = {.pid = 41, .host = "here", .name = "app"},
                            const format::DeviceInfo& device = hopper());

  // Ends the run, packs it, and returns its path.
  std::string finish(std::uint64_t end = 1'000'000);
  Loaded load(std::uint64_t end = 1'000'000);

  format::RunInfo run;
  std::optional<format::RunEnd> run_end = format::RunEnd{};
  std::vector<format::Payload> from_launcher;  // besides those two
  ScratchFolder folder;

 private:
  std::deque<GeneratedProcess> processes_;
};

}  // namespace gprof::testing
