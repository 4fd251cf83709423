#include "collector/inject/measure/result_writer.h"

#include <fcntl.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "collector/cuda/metric_formula.h"
#include "collector/format/error.h"
#include "collector/format/file.h"

namespace gprof::inject {
namespace {

constexpr std::uint64_t kMaxSourceBytes = 4 << 20;
constexpr std::size_t kInstructionsInChunk = 1 << 16;

format::SourceFile read_source(const cuda::CompiledFile& compiled) {
  try {
    std::error_code absent;
    if (!std::filesystem::is_regular_file(compiled.path, absent)) {
      return {.problem = "the file was not there when the program ran"};
    }
    const format::File file(compiled.path, O_RDONLY | O_NONBLOCK);
    if (file.size() > kMaxSourceBytes) return {.problem = "the file is larger than 4 MiB"};
    format::SourceFile source{.text = file.read_at(0, file.size())};
    if (compiled.bytes != 0 && compiled.bytes != source.text.size()) {
      source.problem = "the file has changed since it was compiled";
    }
    return source;
  } catch (const format::TraceError& error) {
    return {.problem = error.what()};
  }
}

}  // namespace

void ResultWriter::write_counters(const ShapeEntry& shape, std::uint32_t correlation,
                                  const char* method) {
  format::CounterMeasurement measurement{shape.key, correlation, method,
                                         cuda::as_trace_counters(shape.values)};
  for (const MetricRequest& request : session_.settings().metrics) {
    measurement.metrics[request.name] = cuda::evaluate_formula(request.formula, shape.values)
                                            .value_or(std::numeric_limits<double>::quiet_NaN());
  }
  session_.recorder().store(std::move(measurement));
}

bool ResultWriter::write_source(format::SourceMeasurement measurement, std::string_view kernel,
                                std::uint64_t warps,
                                const std::vector<cuda::FunctionCounts>& functions) {
  const auto own = std::ranges::find(functions, kernel, &cuda::FunctionCounts::name);
  const auto is_other_kernel = [&](const cuda::FunctionCounts& function) {
    return &function != &*own && catalog_.find_kernel(function.name);
  };
  if (own == functions.end() || own->instructions.front().offset != 0 ||
      own->instructions.front().executed != warps ||
      std::ranges::any_of(functions, is_other_kernel)) {
    return false;
  }

  const std::lock_guard lock(mutex_);
  Recorder& recorder = session_.recorder();
  measurement.id = ++source_measurements_;
  measurement.module = own->cubin_crc;
  std::vector<format::InstructionRecord> records;
  for (const cuda::FunctionCounts& function : functions) {
    const format::StringId name = recorder.intern(function.name);
    const auto lines = catalog_.find_lines(function.cubin_crc);
    for (format::InstructionRecord record : function.instructions) {
      record.measurement = measurement.id;
      record.function = name;
      if (const auto place = lines ? lines->find(function.name, record.offset) : std::nullopt) {
        record.file = add_file(*place->file);
        record.line = place->line;
      }
      records.push_back(record);
      ++measurement.instruction_records;
      if (records.size() == kInstructionsInChunk) recorder.store(std::exchange(records, {}));
    }
  }
  if (!records.empty()) recorder.store(std::move(records));
  said_[measurement.key].has_source = true;
  recorder.store(std::move(measurement));
  return true;
}

void ResultWriter::write_skip(const format::LaunchKey& key, const char* what,
                              const Reason& reason) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(said_[key].reasons[what], reason.text) == reason.text) return;
  session_.recorder().store(format::Skip{key, what, reason.code, reason.text});
}

bool ResultWriter::has_source(const format::LaunchKey& key) {
  const std::lock_guard lock(mutex_);
  return said_[key].has_source;
}

format::StringId ResultWriter::add_file(const cuda::CompiledFile& file) {
  const format::StringId path = session_.recorder().intern(file.path);
  if (files_.insert(file.path).second) {
    format::SourceFile source = session_.settings().embed_source
                                    ? read_source(file)
                                    : format::SourceFile{.problem = "--no-source was given"};
    source.path = path;
    session_.recorder().store(std::move(source));
  }
  return path;
}

}  // namespace gprof::inject
