#include "collector/launcher/measure/traced_classes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <set>
#include <unordered_map>

#include "collector/format/likeness.h"
#include "collector/launcher/measure/launch_weights.h"

namespace gprof::launcher {
namespace {

// As the driver takes a cache preference: none, shared memory, L1, equal.
int carveout_of(const format::LaunchShape& shape) {
  constexpr std::array kByPreference = {-1, 100, 0, 50};
  if ((shape.flags & shape.kCarveoutRequested) != 0) return shape.carveout_percent;
  return kByPreference[shape.cache_requested % kByPreference.size()];
}

template <class... Each>
struct KindList {
  static bool has(std::size_t kind) { return ((kind == format::Payload(Each{}).index()) || ...); }

  static void visit(const format::Payload& payload, const auto& visitor) {
    ((std::holds_alternative<Each>(payload) ? visitor(std::get<Each>(payload)) : void()), ...);
  }
};

using Kinds = KindList<format::Strings, format::DeviceInfo, format::KernelFault,
                       std::vector<format::LaunchShape>, std::vector<format::KernelRecord>>;

class ClassReader {
 public:
  explicit ClassReader(const store::Log& log) {
    for (const store::Process& process : log.processes) parts_[process.part];
    for (const store::Capture& capture : log.captures) {
      parts_[capture.process].captured.insert(capture.correlation);
    }
  }

  [[nodiscard]] bool wants(format::PartId part) const { return parts_.contains(part); }
  TracedRun take() {
    weigh_launches();
    return std::move(run_);
  }

  void add(format::PartId part, const format::Strings& strings) {
    format::StringId id = strings.first_id;
    for (const std::string& text : strings.texts) parts_[part].texts[id++] = text;
  }

  void add(format::PartId part, const format::DeviceInfo& gpu) {
    parts_[part].gpus[gpu.ordinal] = gpu;
  }

  void add(format::PartId part, const format::KernelFault& fault) {
    run_.faults.emplace(part, fault);
  }

  void add(format::PartId id, const std::vector<format::LaunchShape>& shapes) {
    Part& part = parts_[id];
    for (const format::LaunchShape& shape : shapes) {
      const std::string& kernel = part.texts[shape.name];
      const format::DeviceInfo& gpu = part.gpus[shape.device];
      const std::uint64_t identity = std::hash<std::string>{}(
          fmt::format("{} {} {} {} {} {} {}", kernel, shape.grid, shape.block,
                      shape.dynamic_shared_bytes, shape.code, shape.arguments, gpu.name));
      const auto [known, is_new] = positions_.try_emplace(identity, run_.classes.size());
      if (is_new) {
        run_.classes.push_back({.kernel = kernel,
                                .key = {0, 0, shape.grid, shape.block, shape.dynamic_shared_bytes,
                                        shape.code, shape.arguments},
                                .gpu = gpu,
                                .identity = identity,
                                .arguments_vary = (shape.flags & shape.kArgumentsVary) != 0,
                                .carveout_percent = carveout_of(shape)});
      }
      run_.classes[known->second].devices[id] = shape.device;
      part.classes[shape.id] = known->second;
    }
  }

  void add(format::PartId id, const std::vector<format::KernelRecord>& launches) {
    Part& part = parts_[id];
    for (const format::KernelRecord& launch : launches) {
      const auto position = part.classes.find(launch.shape);
      if (position == part.classes.end() || launch.start == 0 || launch.end <= launch.start)
        continue;
      TracedClass& traced = run_.classes[position->second];
      const std::uint64_t work = part.work_times.next(launch.stream, launch.start, launch.end);
      if (++launches_ > kMostLaunchesWeighed) {
        traced.add(work);
      } else {
        part.launches[traced.devices[id]].push_back({launch.start, work, launch.correlation,
                                                     static_cast<std::uint32_t>(position->second),
                                                     launch.stream});
      }
      const bool is_first_in_a_body =
          launch.correlation == 0 && !traced.captured_ns.contains({id, 0});
      if ((launch.flags & launch.kEstimated) != 0) continue;
      if (is_first_in_a_body || part.captured.contains(launch.correlation)) {
        traced.captured_ns[{id, launch.correlation}].push_back(work);
      }
    }
  }

 private:
  struct Part {
    std::unordered_map<format::StringId, std::string> texts;
    std::map<std::uint32_t, format::DeviceInfo> gpus;
    std::unordered_map<std::uint32_t, std::size_t> classes;  // by shape id
    std::set<std::uint32_t> captured;                        // correlation ids
    format::WorkTimes work_times;
    std::map<std::uint32_t, std::vector<TracedLaunch>> launches;  // by device
  };

  void weigh_launches() {
    for (auto& [id, part] : parts_) {
      for (auto& [device, launches] : part.launches) add_weighed(std::move(launches), run_.classes);
    }
  }

  // Start-up is over long before so many, and they bound the memory.
  static constexpr std::uint64_t kMostLaunchesWeighed = 1 << 20;

  std::map<format::PartId, Part> parts_;
  std::unordered_map<std::uint64_t, std::size_t> positions_;  // by identity
  std::uint64_t launches_ = 0;
  TracedRun run_;
};

}  // namespace

void TracedClass::add(std::uint64_t duration_ns, loops::Purpose purpose) {
  constexpr std::uint64_t kSetUpDivisor = 32;
  constexpr double kBucketsInOctave = 8;
  const bool is_work = purpose == loops::Purpose::kWork;
  is_set_apart = !is_work && (is_set_apart || buckets.empty());
  Bucket& bucket = buckets[static_cast<int>(kBucketsInOctave * std::log2(duration_ns))];
  ++bucket.launches;
  bucket.total_ns += duration_ns;
  if (purpose == loops::Purpose::kAutotuning) return;
  const std::uint64_t weight = is_work ? duration_ns : duration_ns / kSetUpDivisor + 1;
  bucket.weight_ns += weight;
  weight_ns += weight;
}

TracedRun read_traced_run(const ReadProcesses& read, const store::Log& log,
                          const std::function<void()>& meanwhile) {
  ClassReader reader(log);
  read(
      [&](format::PartId part, format::Payload&& payload) {
        Kinds::visit(payload, [&](const auto& content) { reader.add(part, content); });
      },
      {.progress = [&](double /*share*/) { meanwhile(); },
       .wants_kind = Kinds::has,
       .wants_part = [&](format::PartId part) { return reader.wants(part); }});
  return reader.take();
}

}  // namespace gprof::launcher
