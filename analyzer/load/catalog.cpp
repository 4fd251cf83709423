#include "analyzer/load/catalog.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/model/large_tables.h"

namespace gprof::analyzer {
namespace {

constexpr std::size_t kMostNoticesOfACode = 3;  // ranks tend to say the same in other words
constexpr std::size_t kMostFaultsOfAJob = 16;

void shift_skips(SkipsByMeasure& skips, Index first) {
  for (Index& skip : skips) {
    if (skip != kNone) skip += first;
  }
}

Coverage in_common(Coverage one, const Coverage& other) {
  using C = Coverage;
  for (const auto flag : {&C::whole_run, &C::kernels, &C::copies, &C::overlap, &C::calls,
                          &C::call_results, &C::waiting, &C::measurements, &C::devices,
                          &C::local_memory, &C::shared_split, &C::nvtx, &C::symbols}) {
    one.*flag = one.*flag && other.*flag;
  }
  return one;
}

// Each has its stored lines at their numbers, and the others empty.
std::string with_lines_of_both(std::string_view one, std::string_view other) {
  const auto take_line = [](std::string_view& text) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    return line;
  };
  std::string both;
  while (!one.empty() || !other.empty()) {
    both.append(std::max(take_line(one), take_line(other))).push_back('\n');
  }
  return both;
}

}  // namespace

Renumbering Catalog::add(const Trace& group) {
  Renumbering places{size_of(job_.processes), size_of(job_.configs),    size_of(job_.streams),
                     size_of(job_.threads),   size_of(group.processes), size_of(group.configs),
                     size_of(group.streams),  size_of(group.threads)};
  if (group.processes.empty()) return places;
  axes_.push_back({places.first_process, group.epoch_ns, group.duration});
  job_.coverage = axes_.size() == 1 ? group.coverage : in_common(job_.coverage, group.coverage);

  const Index first_skip = size_of(job_.skips);
  job_.skips.insert(job_.skips.end(), group.skips.begin(), group.skips.end());
  for (Process process : group.processes) {
    // A launcher's reasons are about its own rank.
    for (std::size_t measure = 0; measure < process.skips.size(); ++measure) {
      if (process.skips[measure] == kNone) process.skips[measure] = group.run_skips[measure];
    }
    shift_skips(process.skips, first_skip);
    job_.processes.push_back(std::move(process));
  }
  add_hardware(group, places);
  add_configs(group, places);
  for (Index config = places.first_config; config < job_.configs.size(); ++config) {
    shift_skips(job_.configs[config].skips, first_skip);
  }
  add_measurements(group, places);
  add_run_facts(group);
  for (Fault fault : group.faults) {
    for (Index& kernel : fault.suspects) kernel = places.kernel(kernel);
    if (job_.faults.size() < kMostFaultsOfAJob && std::ranges::count(job_.faults, fault) == 0)
      job_.faults.push_back(std::move(fault));
  }
  return places;
}

void Catalog::add_run_facts(const Trace& group) {
  job_.launchers.insert(job_.launchers.end(), group.launchers.begin(), group.launchers.end());
  job_.replay_time = std::max(job_.replay_time, group.replay_time);
  job_.invalid_times += group.invalid_times;
  job_.unmatched_range_ends += group.unmatched_range_ends;
  for (const format::Notice& notice : group.notices) {
    std::set<std::string>& said = notices_[notice.code];
    if (said.size() < kMostNoticesOfACode && said.insert(notice.message).second)
      job_.notices.push_back(notice);
  }
}

void Catalog::add_hardware(const Trace& group, Renumbering& places) {
  std::vector<bool> uses(group.gpus.size());
  for (const Context& context : group.contexts) uses[context.gpu] = true;
  for (Index own = 0; own < group.gpus.size(); ++own) {
    const Gpu& gpu = group.gpus[own];
    const std::string name =
        gpu.info.uuid.empty() ? fmt::format("{} {}", gpu.host, gpu.info.ordinal) : gpu.info.uuid;
    auto [known, is_new] = gpus_.try_emplace(name);
    // Files that name no host or UUID may each call their GPU 0.
    if (is_new || (uses[own] && is_used_[known->second])) {
      known->second = size_of(job_.gpus);
      job_.gpus.emplace_back();
      is_used_.push_back(false);
      is_new = true;
    }
    if (is_new || uses[own]) job_.gpus[known->second] = {.info = gpu.info, .host = gpu.host};
    if (uses[own]) is_used_[known->second] = true;
    places.gpus.push_back(known->second);
  }
  const Index first_context = size_of(job_.contexts);
  for (Context context : group.contexts) {
    context.process += places.first_process;
    context.gpu = places.gpus[context.gpu];
    job_.contexts.push_back(context);
  }
  for (Stream stream : group.streams) {
    stream.context += first_context;
    job_.streams.push_back(stream);
  }
  for (const Thread& thread : group.threads) {
    job_.threads.push_back(
        {thread.process + places.first_process, thread.id, thread.name, {}, thread.child});
  }
}

void Catalog::add_configs(const Trace& group, Renumbering& places) {
  places.kernels.resize(group.kernels.size());
  places.shapes.resize(group.shapes.size());
  for (LaunchConfig config : group.configs) {
    const Index own_shape = config.shape;
    const Index own_kernel = group.shapes[own_shape].kernel;
    const Kernel& kernel = group.kernels[own_kernel];
    config.process += places.first_process;
    config.gpu = places.gpus[config.gpu];
    const bool goes_by_name = kernel.mangled_name.empty() && !group.coverage.symbols;
    config.shape = shapes_.find(job_, goes_by_name ? kernel.name : kernel.mangled_name,
                                config.launch, config.gpu);
    places.shapes[own_shape] = config.shape;
    places.kernels[own_kernel] = job_.shapes[config.shape].kernel;
    Kernel& shared = job_.kernels[places.kernels[own_kernel]];
    if (shared.origin == format::CodeOrigin::kUnknown) {
      shared.origin = kernel.origin;
      shared.binary = kernel.binary;
    }
    if (shared.operation.empty()) shared.operation = kernel.operation;
    job_.configs.push_back(config);
  }
}

void Catalog::add_measurements(const Trace& group, const Renumbering& places) {
  std::vector<Index> sources;
  sources.reserve(group.sources.size());
  for (const Source& source : group.sources) sources.push_back(add_source(source));
  const auto renumber = [&](auto& records) {
    for (auto& record : records) {
      if constexpr (requires { record.function; })
        record.function = texts_[group.texts[record.function]];
      if constexpr (requires { record.reason; }) record.reason = texts_[group.texts[record.reason]];
      if constexpr (requires { record.file; }) {
        if (record.file != kNone) record.file = sources[record.file];
      }
    }
  };
  const auto append = [&](auto& to, const auto& sample) -> auto& {
    to.push_back(sample);
    to.back().launch.config += places.first_config;
    return to.back();
  };
  for (const CounterSample& sample : group.counter_samples) append(job_.counter_samples, sample);
  for (const StallSample& sample : group.stall_samples)
    renumber(append(job_.stall_samples, sample).stalls);
  for (const SourceSample& sample : group.source_samples) {
    SourceSample& copy = append(job_.source_samples, sample);
    renumber(copy.instructions);
    renumber(copy.accesses);
    renumber(copy.blocks);
    renumber(copy.calls);
  }
  job_.disassemblies.insert(group.disassemblies.begin(), group.disassemblies.end());
}

// A file that one group lacks is another's copy of it.
Index Catalog::add_source(const Source& source) {
  for (auto [entry, end] = sources_.equal_range(source.path); entry != end; ++entry) {
    Source& known = job_.sources[entry->second];
    if (!known.is_stored) known = source;
    if (!source.is_stored) return entry->second;
    if (known.excerpt_of != source.excerpt_of || known.problem != source.problem) continue;
    if (known.excerpt_of != 0) known.text = with_lines_of_both(known.text, source.text);
    if (known.excerpt_of != 0 || known.text == source.text) return entry->second;
  }
  sources_.emplace(source.path, size_of(job_.sources));
  job_.sources.push_back(source);
  return size_of(job_.sources) - 1;
}

std::vector<Time> Catalog::set_time_axis(const std::vector<Time>& corrections) {
  // A group with no valid time has no epoch.
  const auto start_of = [&](const Axis& axis) {
    return static_cast<Time>(axis.epoch) + corrections[axis.first_process];
  };
  std::optional<Time> origin;
  for (const Axis& axis : axes_) {
    if (axis.epoch != 0) origin = std::min(origin.value_or(INT64_MAX), start_of(axis));
  }
  job_.epoch_ns = std::max<Time>(0, origin.value_or(0));

  std::vector<Time> shifts(job_.processes.size());
  for (const Axis& axis : axes_) {
    const Time shift = axis.epoch != 0 ? start_of(axis) - *origin : 0;
    const Index end = &axis == &axes_.back() ? size_of(shifts) : (&axis)[1].first_process;
    std::fill(shifts.begin() + axis.first_process, shifts.begin() + end, shift);
    job_.duration = std::max(job_.duration, shift + axis.duration);
  }
  for (Index position = 0; position < shifts.size(); ++position) {
    Process& process = job_.processes[position];
    process.life = process.life.shifted(shifts[position]);
    if (process.captured) process.captured = process.captured->shifted(shifts[position]);
    if (process.all_blocks_at) *process.all_blocks_at += shifts[position];
  }
  const auto shift_starts = [&](auto& samples) {
    for (auto& sample : samples) {
      shift_time(sample.launch.start, shifts[job_.configs[sample.launch.config].process]);
    }
  };
  shift_starts(job_.counter_samples);
  shift_starts(job_.source_samples);
  shift_starts(job_.stall_samples);
  return shifts;
}

}  // namespace gprof::analyzer
