#include "analyzer/load/torch/import_torch.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analyzer/load/records/other_content.h"
#include "analyzer/load/torch/json_events.h"
#include "analyzer/load/torch/write_process.h"
#include "analyzer/text/units.h"
#include "collector/format/error.h"

namespace gprof::analyzer::torch {
namespace {

using Ending = JsonWalk::Ending;

// These two bound the memory.
constexpr std::uint64_t kMostEvents = 100'000'000;
constexpr std::uint64_t kMostNameBytes = std::uint64_t{1} << 30;
constexpr double kParsingShare = 0.85;  // of the time

template <class Error = format::TraceError>
[[noreturn]] void refuse_json(const JsonInput& input, std::string_view why) {
  throw Error(fmt::format("{} {}", input.path().string(), why));
}

// A program's output, ahead of a profiler's table, may begin with a bracket too.
bool opens_like_json(std::string_view text) {
  const std::size_t first = text.find_first_not_of(' ');
  if (first == std::string_view::npos || (text[first] != '{' && text[first] != '[')) return false;
  const std::size_t second = text.find_first_not_of(' ', first + 1);
  if (second == std::string_view::npos) return true;
  const std::string_view allowed = text[first] == '{' ? "\"}" : "{[]";
  return allowed.find(text[second]) != std::string_view::npos;
}

// Empty for a whole file.
std::string damage_of(const JsonInput& input, const JsonWalk& walk) {
  if (input.is_corrupt()) return "has damaged gzip data";
  if (walk.ending == Ending::kWhole) return {};
  if (walk.ending == Ending::kCutShort) return "is cut short";
  return fmt::format("is not valid JSON after {} of its text", counted(walk.offset, "byte"));
}

[[noreturn]] void refuse_without_events(const JsonInput& input, const JsonWalk& walk) {
  if (const std::string damage = damage_of(input, walk); !damage.empty())
    refuse_json(input, damage + ", and has none of torch.profiler's events before that");
  if (walk.top.has(Field::kEvents))
    refuse_json(input, "has traceEvents, but none of torch.profiler's operators, calls or kernels");
  refuse_json<OtherContent>(input,
                            "is JSON, but not a trace of torch.profiler: it has no traceEvents");
}

void add_notices(const Recording& recording) {
  if (recording.devices.empty() && recording.has_counter_ranges) {
    recording.records.describe(format::Notice{
        "no-gpu-work",
        "This file was recorded with profiler_metrics, so it has no times of kernels. Its counters "
        "are not read."});
  } else if (recording.devices.empty()) {
    recording.records.describe(format::Notice{
        "no-gpu-work",
        "No CUDA work is in this file. torch.profiler records it only with ProfilerActivity.CUDA "
        "among its activities, and while no other profiler is attached."});
  }
  if (std::ranges::count(recording.spans, HostSpan::Kind::kPythonCall, &HostSpan::kind) > 0) {
    recording.records.describe(format::Notice{
        "function-lines",
        "torch.profiler records only the first line of each Python function. So a line "
        "shown here stands for its whole function; gprof-collect records the line that ran."});
  }
  if (recording.host_pids.size() > 1) {
    recording.records.describe(format::Notice{
        "merged-processes",
        fmt::format("This file joins {} processes, and is read as one: totals hold, but work may "
                    "be tied to the wrong call. Open the folder of each rank's own file instead.",
                    recording.host_pids.size())});
  }
}

}  // namespace

std::optional<Coverage> import_json(const std::filesystem::path& path, const RecordSink& sink,
                                    const ReadProgress& progress) {
  JsonInput input(path, [&](double share) {
    if (progress) progress(share * kParsingShare);
  });
  if (!opens_like_json(input.upcoming())) {
    if (!input.is_gzip()) return std::nullopt;
    if (input.upcoming().empty()) refuse_json(input, "is gzipped, but empty, damaged or cut short");
    refuse_json(input, "is gzipped, and is not torch.profiler's JSON; unpack it with gunzip");
  }
  if (input.upcoming().starts_with(R"({"displayTimeUnit":"ns","traceEvents":[ )"))
    refuse_json<OtherContent>(input,
                              "is an export for Perfetto; open the trace that it was made from");

  ProcessRecords records(1, sink);
  Recording recording(records);
  std::map<std::uint32_t, format::DeviceInfo> devices;
  std::uint64_t events = 0;
  const JsonWalk walk = walk_events(input, [&](Scope scope, const Fields& object) {
    constexpr std::size_t kMostDevices = 1024;
    if (scope == Scope::kEvent) {
      recording.add_event(object);
    } else if (devices.size() < kMostDevices) {
      devices[object.small(Field::kOrdinal)] = read_device(object);
    }
    if (++events > kMostEvents)
      refuse_json(input, "has over 100 million events, which is the limit; record fewer steps");
    if (recording.name_bytes + records.string_bytes() > kMostNameBytes)
      refuse_json(input, "has over 1 GiB of distinct names, which is the limit");
    return true;
  });

  const bool has_header = walk.top.has(Field::kSchema) || walk.top.has(Field::kEvents);
  const std::string damage = damage_of(input, walk);
  // A profile in which nothing ran has only its header.
  const bool is_empty_profile =
      damage.empty() && walk.top.has(Field::kSchema) && walk.top.has(Field::kEvents);
  if (!recording.recognised && !is_empty_profile) {
    const bool may_be_output =
        walk.ending == Ending::kMoreFollows || walk.ending == Ending::kInvalid;
    if (may_be_output && !has_header && !input.is_gzip()) return std::nullopt;
    refuse_without_events(input, walk);
  }

  Coverage coverage{.source = "torch.profiler trace"};
  coverage.whole_run = coverage.call_results = coverage.measurements = false;
  coverage.local_memory = coverage.shared_split = coverage.nvtx = coverage.symbols = false;
  coverage.calls = !recording.calls.empty();
  if (damage.empty()) {
    add_notices(recording);
  } else {
    records.describe(format::Loss{0, "the file " + damage});
  }
  coverage.devices = write_process(recording, walk.top, devices, damage.empty());
  if (std::optional<format::RunInfo> job = job_in(walk.top)) sink(2, std::move(*job));
  return coverage;
}

std::optional<int> rank_before_events(const std::filesystem::path& path) {
  JsonInput input(path, {});
  if (!opens_like_json(input.upcoming())) return std::nullopt;
  return rank_in(
      walk_events(input, [](Scope scope, const Fields&) { return scope != Scope::kEvent; }).top);
}

}  // namespace gprof::analyzer::torch
