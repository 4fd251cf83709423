#include "collector/launcher/measure/result_writer.h"

#include <algorithm>
#include <limits>

#include "collector/cubin/cubin_inspector.h"
#include "collector/cubin/elf_image.h"
#include "collector/cubin/instruction_traits.h"
#include "collector/cubin/operations.h"
#include "collector/cuda/further_groups.h"
#include "collector/cuda/standard_counters.h"
#include "collector/format/further_counters.h"
#include "collector/format/lane_width.h"

namespace gprof::launcher {
namespace {

// A replay's part shares its ids with the process's own, which begin at 1.
constexpr format::StringId kFirstStringId = 1U << 31;

}  // namespace

ResultWriter::Part::Part(const ResultTarget& target, format::PartId process, SourceExtent extent)
    : writer(target.trace, target.run, format::PartRole::kReplay, format::random_id(),
             target.subfolder),
      sources(extent, target.trace, writer.open_path()),
      unwritten_{kFirstStringId} {
  if (!target.joined_rank) {
    writer.write(format::ReplayInfo{process});
    return;
  }
  writer.write(format::ProcessInfo{.host = format::host_name(),
                                   .rank = *target.joined_rank,
                                   .start = inject::now(),
                                   .untimed = true});
}

format::StringId ResultWriter::Part::intern(const std::string& text) {
  const auto [entry, is_new] = ids_.try_emplace(text, kFirstStringId + ids_.size());
  if (is_new) unwritten_.texts.push_back(text);
  return entry->second;
}

void ResultWriter::Part::write(const format::Payload& payload) {
  if (!unwritten_.texts.empty()) writer.write(unwritten_);
  unwritten_ = {static_cast<format::StringId>(kFirstStringId + ids_.size())};
  writer.write(payload);
}

ResultWriter::ResultWriter(ResultTarget target, const MeasureOptions& options,
                           store::OpenStore& store)
    : target_(std::move(target)), options_(options), store_(store) {}

void ResultWriter::note_processes(const std::vector<store::Process>& processes) {
  for (const store::Process& process : processes)
    program_times_[process.part] = process.program_time;
}

void ResultWriter::expect(const Candidate& candidate) {
  lines_of(candidate.launch());
  disassembler_.advance();
}

void ResultWriter::write_counters(const Candidate& candidate, const cuda::MetricValues& values) {
  const store::Capture& capture = *candidate.capture;
  format::CounterMeasurement measurement{.key = key_of(*candidate.traced, capture.process),
                                         .correlation = capture.correlation,
                                         .method = format::kMethodReplay,
                                         .counters = cuda::as_trace_counters(values),
                                         .replay = candidate.replay};
  const auto tensor = measurement.counters.find(format::kCounterTensorBusy);
  if (tensor != measurement.counters.end() && tensor->second > 0 &&
      cuda::halves_fp32_accumulation(candidate.traced->gpu) &&
      cubin::accumulates_in_fp32(store_.read(candidate.launch().cubin),
                                 candidate.launch().kernel)) {
    cuda::rescale_to_half_rate(measurement.counters);
  }
  for (const cuda::MetricRequest& request : options_.metrics) {
    measurement.metrics[request.name] = cuda::evaluate_formula(request.formula, values)
                                            .value_or(std::numeric_limits<double>::quiet_NaN());
  }
  part_of(capture.process).write(measurement);
}

void ResultWriter::write_further_counters(const Candidate& candidate,
                                          const cuda::MetricValues& values) {
  const store::Capture& capture = *candidate.capture;
  const format::CounterMeasurement measurement{.key = key_of(*candidate.traced, capture.process),
                                               .correlation = capture.correlation,
                                               .method = format::kMethodFurther,
                                               .counters = cuda::as_further_counters(values),
                                               .replay = candidate.replay};
  part_of(capture.process).write(measurement);
}

std::uint32_t ResultWriter::write_source(const Candidate& candidate, const replay::Reply& counted,
                                         const char* method) {
  const store::Capture& capture = *candidate.capture;
  const std::uint32_t id = ++measurements_;
  std::vector<format::InstructionRecord> records;
  const bool is_patched = std::string_view(method) == format::kMethodPatched;
  Part& part = part_of(capture.process);
  NumberedCalls calls;
  for (const cuda::FunctionCounts& function : counted.functions) {
    for (format::InstructionRecord record : function.instructions) {
      record.measurement = id;
      const cubin::SourceLine* call = locate(record, candidate, function.name);
      record.flags |= format::width_as_flags(
          cubin::lane_width_at(code_of(candidate.launch(), function.name), record.offset));
      record.inlined_at = number_call(call, part, calls);
      if (is_patched && record.traits.kind == format::InstructionKind::kCopyToShared)
        record.flags |= record.kUncountedCopy;
      // The patches count only accesses, which would pass for the whole mix.
      if (!is_patched)
        record.flags |= as_flags(operation_at(candidate, function.name, record.offset));
      records.push_back(record);
    }
  }
  write_sources(candidate);
  format::in_chunks(records, [&](const format::Payload& chunk) { part.write(chunk); });
  write_accesses(candidate, id, counted);
  part.write(
      format::SourceMeasurement{.key = key_of(*candidate.traced, capture.process),
                                .correlation = capture.correlation,
                                .method = method,
                                .id = id,
                                .instruction_records = static_cast<std::uint32_t>(records.size()),
                                .module = candidate.launch().module,
                                .replay = candidate.replay,
                                .counted_blocks = counted.blocks,
                                .calls = std::move(calls.all)});
  return id;
}

bool ResultWriter::uses_tensor_cores(const Candidate& candidate, const replay::Reply& counted) {
  return std::ranges::any_of(counted.functions, [&](const cuda::FunctionCounts& function) {
    return std::ranges::any_of(function.instructions, [&](const format::InstructionRecord& each) {
      return operation_at(candidate, function.name, each.offset).kind ==
             format::OperationKind::kTensor;
    });
  });
}

void ResultWriter::write_accesses(const Candidate& candidate, std::uint32_t measurement,
                                  const replay::Reply& seen) {
  Part& part = part_of(candidate.capture->process);
  std::vector<format::WarpAccessRecord> accesses;
  for (const cuda::FunctionCounts& function : seen.functions) {
    for (format::WarpAccessRecord access : function.accesses) {
      access.measurement = measurement;
      access.function = part.intern(function.name);
      accesses.push_back(access);
    }
  }
  format::in_chunks(accesses, [&](const format::Payload& chunk) { part.write(chunk); });
}

void ResultWriter::write_stalls(const Candidate& candidate, const replay::StallSamples& samples) {
  const store::Capture& capture = *candidate.capture;
  Part& part = part_of(capture.process);
  const std::uint32_t id = ++measurements_;
  std::vector<format::StallRecord> records;
  for (const replay::StallCount& count : samples.counts) {
    records.push_back({.measurement = id,
                       .offset = count.offset,
                       .reason = part.intern(count.reason),
                       .samples = count.samples});
    locate(records.back(), candidate, count.function);
  }
  write_sources(candidate);
  format::in_chunks(records, [&](const format::Payload& chunk) { part.write(chunk); });
  part.write(
      format::StallMeasurement{key_of(*candidate.traced, capture.process), capture.correlation, id,
                               static_cast<std::uint32_t>(records.size()),
                               candidate.launch().module, samples.dropped, candidate.replay});
}

void ResultWriter::write_tracing_cost(const Candidate& candidate, std::uint64_t nanoseconds) {
  const format::PartId process = candidate.capture->process;
  part_of(process).write(format::TracingCost{key_of(*candidate.traced, process), nanoseconds});
}

void ResultWriter::write_fault(format::PartId process, format::KernelFault fault,
                               const std::string& kernel) {
  fault.kernel = part_of(process).intern(kernel);
  part_of(process).write(fault);
}

void ResultWriter::write_skip(const TracedClass& traced, const char* what, const Reason& reason) {
  for (const auto& [process, device] : traced.devices) {
    part_of(process).write(format::Skip{key_of(traced, process), what, reason.code, reason.text});
  }
}

void ResultWriter::write_skip(format::PartId process, const char* what, const Reason& reason) {
  part_of(process).write(format::Skip{{}, what, reason.code, reason.text});
}

std::vector<std::filesystem::path> ResultWriter::open_parts() const {
  std::vector<std::filesystem::path> paths;
  paths.reserve(parts_.size());
  for (const auto& [process, part] : parts_) paths.push_back(part.writer.open_path());
  return paths;
}

format::OpenParts ResultWriter::finish() {
  format::OpenParts finished;
  for (auto& [process, part] : parts_) {
    if (target_.joined_rank) part.write(format::ProcessEnd{inject::now()});
    finished.add(part.writer.finish());
  }
  parts_.clear();
  return finished;
}

ResultWriter::Part& ResultWriter::part_of(format::PartId process) {
  return parts_.try_emplace(process, target_, process, options_.stored_source).first->second;
}

format::LaunchKey ResultWriter::key_of(const TracedClass& traced, format::PartId process) {
  format::LaunchKey key = traced.key;
  key.kernel = part_of(process).intern(traced.kernel);
  key.device = traced.devices.at(process);
  return key;
}

const cubin::LineTable* ResultWriter::lines_of(const store::Launch& launch) {
  const auto [entry, is_new] = lines_.try_emplace(launch.module);
  if (!is_new) return entry->second.get();
  std::string image = store_.read(launch.cubin);
  if (!cubin::ElfImage(image).find(".debug_line")) return nullptr;
  entry->second = std::make_unique<cubin::LineTable>(image);
  if (is_assembled_at_run_time(image)) assembled_at_run_time_.insert(launch.module);
  if (options_.stored_source != SourceExtent::kNone) {
    disassembler_.add_module(launch.module, std::move(image));
  }
  return entry->second.get();
}

std::string_view ResultWriter::code_of(const store::Launch& launch, const std::string& function) {
  const auto [entry, is_new] = code_.try_emplace({launch.module, function});
  if (is_new) entry->second = cubin::code_of(store_.read(launch.cubin), function);
  return entry->second;
}

format::Operation ResultWriter::operation_at(const Candidate& candidate,
                                             const std::string& function, std::uint32_t offset) {
  return cubin::operation_at(code_of(candidate.launch(), function), offset,
                             candidate.traced->gpu.compute_major);
}

template <class Record>
const cubin::SourceLine* ResultWriter::locate(Record& record, const Candidate& candidate,
                                              const std::string& function) {
  Part& part = part_of(candidate.capture->process);
  record.function = part.intern(function);
  record.traits = cubin::traits_at(code_of(candidate.launch(), function), record.offset);
  const cubin::LineTable* lines = lines_of(candidate.launch());
  const auto place = lines != nullptr ? lines->find(function, record.offset) : std::nullopt;
  if (!place) return nullptr;
  disassembler_.add_function(candidate.launch().module, function);
  record.file = part.intern(place->file->path);
  record.line = place->line;
  located_[place->file].insert(place->line);
  return place->inlined_at;
}

std::uint32_t ResultWriter::number_call(const cubin::SourceLine* call, Part& part,
                                        NumberedCalls& calls) {
  std::vector<const cubin::SourceLine*> unnumbered;
  for (; call != nullptr && !calls.numbers.contains(call); call = call->inlined_at)
    unnumbered.push_back(call);
  std::uint32_t number = call == nullptr ? 0 : calls.numbers[call];
  for (; !unnumbered.empty(); unnumbered.pop_back()) {
    call = unnumbered.back();
    calls.all.push_back({part.intern(call->file->path), call->line, number});
    located_[call->file].insert(call->line);
    number = calls.numbers[call] = static_cast<std::uint32_t>(calls.all.size());
  }
  return number;
}

void ResultWriter::write_sources(const Candidate& candidate) {
  Part& part = part_of(candidate.capture->process);
  const CodeOrigin origin{assembled_at_run_time_.contains(candidate.launch().module),
                          program_times_[candidate.capture->process], run_start_};
  for (const auto& [file, lines] : std::exchange(located_, {})) {
    std::optional<format::SourceFile> source = part.sources.keep(*file, lines, origin);
    if (!source) continue;
    source->path = part.intern(file->path);
    part.write(*source);
  }
}

}  // namespace gprof::launcher
