#include "tests/analyzer/generated_trace.h"

#include "analyzer/job/job.h"
#include "collector/format/pack.h"

namespace gprof::testing {
namespace {

constexpr std::uint64_t kRun = 77;
constexpr std::uint32_t kContext = 1;
constexpr std::uint32_t kInstructionBytes = 16;
constexpr const char* kFileName = "generated.gprof";

}  // namespace

format::DeviceInfo hopper(const std::string& uuid) {
  return {.uuid = uuid,
          .name = "Generated GPU",
          .compute_major = 9,
          .sm_count = 132,
          .warp_size = 32,
          .max_threads_per_block = 1024,
          .max_threads_per_sm = 2048,
          .max_blocks_per_sm = 32,
          .registers_per_sm = 65536,
          .registers_per_block = 65536,
          .shared_bytes_per_sm = 228 * 1024,
          .shared_bytes_per_block = 48 * 1024,
          .shared_bytes_per_block_opt_in = 227 * 1024,
          .reserved_shared_bytes_per_block = 1024};
}

Code& Code::line(std::uint32_t number) {
  line_ = number;
  return *this;
}

Code& Code::warps(std::uint64_t count) {
  warps_ = count;
  return *this;
}

Code& Code::plain(int count, double lanes) {
  for (int added = 0; added < count; ++added) {
    records.push_back(
        {.offset = static_cast<std::uint32_t>(records.size()) * kInstructionBytes,
         .line = line_,
         .executed = warps_,
         .thread_executed = static_cast<std::uint64_t>(lanes * static_cast<double>(warps_))});
  }
  return *this;
}

Code& Code::branch(std::uint64_t splits, double lanes) {
  plain(1, lanes).records.back().branches = warps_;
  records.back().divergent_branches = splits;
  return *this;
}

Code& Code::atomic(std::uint64_t sectors, std::uint64_t ideal) {
  plain(1).records.back().sectors = sectors * warps_;
  records.back().ideal_sectors = ideal * warps_;
  return *this;
}

Code& Code::load(std::uint64_t sectors, std::uint64_t ideal) {
  atomic(sectors, ideal).records.back().global_loads = warps_;
  return *this;
}

Code& Code::store(std::uint64_t sectors, std::uint64_t ideal) {
  atomic(sectors, ideal).records.back().global_stores = warps_;
  return *this;
}

Code& Code::shared(std::uint64_t wavefronts, std::uint64_t ideal) {
  plain(1).records.back().wavefronts = wavefronts * warps_;
  records.back().ideal_wavefronts = ideal * warps_;
  return *this;
}

GeneratedProcess::GeneratedProcess(const std::filesystem::path& trace, format::ProcessInfo info)
    : trace_(trace), writer_(trace, kRun, format::PartRole::kProcess, id_) {
  info.start += kEpoch;
  write(info);
}

format::StringId GeneratedProcess::text(const std::string& text) {
  if (text.empty()) return 0;
  const auto [entry, added] = strings_.try_emplace(text, strings_.size() + 1);
  if (added) write(format::Strings{entry->second, {text}});
  return entry->second;
}

format::LaunchShape GeneratedProcess::shape(const std::string& name, format::LaunchShape shape) {
  shape.id = next_id_++;
  shape.name = text(name);
  if (shape.context == 0) shape.context = kContext;
  if (shape.grid[0] == 0) shape.grid = {4096, 1, 1};
  if (shape.block[0] == 0) shape.block = {256, 1, 1};
  if (shape.registers_per_thread == 0) shape.registers_per_thread = 32;
  record(shape);
  return shape;
}

std::uint32_t GeneratedProcess::call(const std::string& name, std::uint64_t start,
                                     std::uint64_t end, std::uint32_t thread) {
  record(format::ApiRecord{kEpoch + start, kEpoch + end, next_id_, text(name), thread});
  return next_id_++;
}

std::uint32_t GeneratedProcess::launch(const format::LaunchShape& shape, std::uint64_t start,
                                       std::uint64_t end, format::KernelRecord rest) {
  rest.start = kEpoch + start;
  rest.end = kEpoch + end;
  rest.shape = shape.id;
  if (rest.correlation == 0) rest.correlation = next_id_++;
  if (rest.stream == 0) rest.stream = kDefaultStream;
  record(rest);
  return rest.correlation;
}

void GeneratedProcess::copy(std::uint64_t start, std::uint64_t end, format::CopyRecord rest) {
  rest.start = kEpoch + start;
  rest.end = kEpoch + end;
  rest.context = kContext;
  if (rest.stream == 0) rest.stream = kDefaultStream;
  record(rest);
}

void GeneratedProcess::overhead(format::OverheadKind kind, std::uint64_t start, std::uint64_t end,
                                std::uint32_t correlation) {
  record(format::OverheadRecord{kEpoch + start, kEpoch + end, correlation, kind, kMainThread});
}

void GeneratedProcess::marker(format::MarkerKind kind, std::uint64_t time, const std::string& label,
                              format::MarkerRecord rest) {
  rest.time = kEpoch + time;
  rest.kind = kind;
  rest.text = text(label);
  if (rest.thread == 0) rest.thread = kMainThread;
  record(rest);
}

std::uint32_t GeneratedProcess::stack(const std::vector<StackEntry>& entries,
                                      std::uint32_t caller) {
  for (const StackEntry& entry : entries) {
    const std::uint32_t id = next_id_++;
    if (entry.kind == format::FrameKind::kNative) {
      record(format::FrameRecord{.id = id,
                                 .caller = caller,
                                 .file = text(entry.binary),
                                 .kind = entry.kind,
                                 .address = id});
      write_from_outside(format::Strings{3 * id, {entry.binary, entry.function, entry.file}});
      write_from_outside(
          std::vector{format::SymbolRecord{id, 3 * id, 3 * id + 1, 3 * id + 2, entry.line}});
    } else {
      record(format::FrameRecord{id, caller, text(entry.function), text(entry.file), entry.line,
                                 entry.kind});
    }
    caller = id;
  }
  return caller;
}

std::uint32_t GeneratedProcess::call_from(std::uint32_t frame, const std::string& name,
                                          std::uint64_t start, std::uint64_t end,
                                          std::uint32_t thread) {
  record(format::StackRecord{.correlation = next_id_, .frame = frame});
  return call(name, start, end, thread);
}

void GeneratedProcess::sample(std::uint64_t start, std::uint64_t end, std::uint32_t frame,
                              format::HostState state, std::uint32_t thread, std::uint32_t child) {
  record(format::SampleRecord{kEpoch + start, kEpoch + end, thread, child, frame, state});
}

void GeneratedProcess::block(std::uint64_t start, std::uint64_t end, std::uint64_t bytes,
                             std::uint32_t frame) {
  const std::uint64_t address = std::uint64_t{next_id_++} << 36;
  record(format::PoolRecord{kEpoch + start, address, bytes, frame});
  if (end != 0)
    record(format::PoolRecord{kEpoch + end, address, bytes, 0, 0, format::PoolEvent::kRelease});
}

void GeneratedProcess::refuse(std::uint64_t time, std::uint64_t bytes, std::uint32_t frame) {
  record(format::PoolRecord{kEpoch + time, 0, bytes, frame, 0, format::PoolEvent::kRefuse});
}

void GeneratedProcess::write_from_outside(const format::Payload& payload) {
  if (!outside_) {
    outside_.emplace(trace_, kRun);
    outside_->write(format::HostInfo{id_});
  }
  outside_->write(payload);
}

std::vector<format::InstructionRecord> GeneratedProcess::records_of(
    const format::LaunchShape& shape, const Code& code, std::uint32_t id) {
  std::vector<format::InstructionRecord> records = code.records;
  for (format::InstructionRecord& instruction : records) {
    instruction.measurement = id;
    instruction.function = shape.name;
    if (instruction.line != 0) instruction.file = text("/src/app.cu");
  }
  return records;
}

std::uint32_t GeneratedProcess::write_code(const format::LaunchShape& shape, const Code& code) {
  const std::uint32_t id = next_id_++;
  write(records_of(shape, code, id));
  return id;
}

void GeneratedProcess::open_window(std::uint64_t number, std::uint64_t start, std::uint64_t end) {
  if (window_) window_->finish();
  const format::WindowInfo info{id_, number, kEpoch + start};
  window_.emplace(trace_, kRun, format::PartRole::kWindow, info.part());
  write(info);
  write(format::CaptureSwitch{kEpoch + start, true});
  write(format::CaptureSwitch{kEpoch + end, false});
}

void GeneratedProcess::write_afterwards(const format::Payload& payload) {
  if (!replays_) {
    replays_.emplace(trace_, kRun, format::PartRole::kReplay);
    replays_->write(format::ReplayInfo{id_});
  }
  replays_->write(payload);
}

void GeneratedProcess::replay(const format::LaunchShape& shape, const Code& code,
                              const format::Replay& replay, std::uint32_t correlation,
                              std::uint64_t counted_blocks) {
  const std::uint32_t id = next_id_++;
  write_afterwards(records_of(shape, code, id));
  write_afterwards(format::SourceMeasurement{
      .key = key_of(shape),
      .correlation = correlation,
      .method = counted_blocks != 0 ? format::kMethodPatched : format::kMethodReplay,
      .id = id,
      .instruction_records = static_cast<std::uint32_t>(code.records.size()),
      .replay = replay,
      .counted_blocks = counted_blocks});
}

void GeneratedProcess::measure(const format::LaunchShape& shape, const Code& code,
                               std::uint32_t correlation, std::uint32_t lost) {
  write(format::SourceMeasurement{key_of(shape), correlation, format::kMethodReplay,
                                  write_code(shape, code),
                                  static_cast<std::uint32_t>(code.records.size()) + lost});
}

void GeneratedProcess::measure_graph(const format::LaunchShape& first, const Code& code,
                                     std::uint32_t correlation, std::uint32_t nodes) {
  write(format::SourceMeasurement{key_of(first), correlation, format::kMethodGraph,
                                  write_code(first, code),
                                  static_cast<std::uint32_t>(code.records.size()), 0, nodes});
}

format::LaunchKey key_of(const format::LaunchShape& shape) {
  return {shape.name, shape.device,   shape.grid, shape.block, shape.dynamic_shared_bytes,
          shape.code, shape.arguments};
}

GeneratedTrace::GeneratedTrace()
    : run{.tool_version = "generated",
          .command = {"generated-by-a-test"},
          .mode = "auto",
          .start = kEpoch} {
  format::create_trace(folder / kFileName, {.run = kRun});
}

GeneratedProcess& GeneratedTrace::process(format::ProcessInfo info,
                                          const format::DeviceInfo& device) {
  GeneratedProcess& added = processes_.emplace_back(folder / kFileName, std::move(info));
  if (!device.name.empty()) {
    added.write(device);
    added.write(format::ContextInfo{kContext, device.ordinal, kDefaultStream});
  }
  return added;
}

std::string GeneratedTrace::finish(std::uint64_t end) {
  const std::filesystem::path path = folder / kFileName;
  for (GeneratedProcess& one : processes_) {
    if (one.window_) one.window_->finish();
    one.window_.reset();
    if (one.ends) one.write(format::ProcessEnd{kEpoch + end});
    one.writer_.finish();
    if (one.replays_) one.replays_->finish();
    if (one.outside_) one.outside_->finish();
  }
  format::PartWriter launcher(path, kRun, format::PartRole::kLauncher);
  launcher.write(run);
  for (const format::Payload& payload : from_launcher) launcher.write(payload);
  if (run_end) launcher.write(format::RunEnd{kEpoch + end, run_end->exit_code, run_end->signal});
  launcher.finish();
  format::pack_trace(path);
  return path;
}

Loaded GeneratedTrace::load(std::uint64_t end) {
  analyzer::Job job = analyzer::load_whole_job(finish(end));
  return {std::move(job.trace), std::move(job.analysis)};
}

}  // namespace gprof::testing
