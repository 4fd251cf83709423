#include "analyzer/load/groups.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace gprof::analyzer {
namespace {

template <class... Kinds>
bool is_kind_among(std::size_t kind) {
  return ((kind == format::Payload(Kinds{}).index()) || ...);
}

// Each set goes by its first member.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  std::size_t find(std::size_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  void join(std::size_t one, std::size_t other) {
    const auto [first, second] = std::minmax({find(one), find(other)});
    parents_[second] = first;
  }

 private:
  std::vector<std::size_t> parents_;
};

}  // namespace

bool GroupPlanner::wants(std::size_t kind) {
  return is_kind_among<format::RunInfo, format::ProcessInfo, format::ReplayInfo, format::HostInfo,
                       format::WindowInfo, format::DeviceInfo, format::ContextInfo,
                       std::vector<format::LaunchShape>>(kind);
}

void GroupPlanner::add(format::PartId id, const format::Payload& payload) {
  Writer& writer = writers_[id];
  if (const auto* run = std::get_if<format::RunInfo>(&payload)) {
    std::tie(writer.rank, writer.host, writer.start) = std::tie(run->rank, run->host, run->start);
    has_addresses_run_ = has_addresses_run_ || run->mode == format::kMethodAddresses;
  } else if (const auto* process = std::get_if<format::ProcessInfo>(&payload)) {
    std::tie(writer.rank, writer.host, writer.start, writer.pid) =
        std::tie(process->rank, process->host, process->start, process->pid);
  } else if (const auto* replay = std::get_if<format::ReplayInfo>(&payload)) {
    writer.owner = replay->process;
  } else if (const auto* window = std::get_if<format::WindowInfo>(&payload)) {
    writer.owner = window->process;
    windows_.insert(id);
  } else if (const auto* host = std::get_if<format::HostInfo>(&payload)) {
    writer.owner = host->process;
  } else if (const auto* device = std::get_if<format::DeviceInfo>(&payload)) {
    writer.uuids[device->ordinal] = device->uuid;
  } else if (const auto* context = std::get_if<format::ContextInfo>(&payload)) {
    writer.used.insert(context->device);
  } else if (const auto* shapes = std::get_if<std::vector<format::LaunchShape>>(&payload)) {
    for (const format::LaunchShape& shape : *shapes) writer.used.insert(shape.device);
  }
}

std::vector<std::vector<format::PartId>> GroupPlanner::groups(
    const format::TraceIndex& index) const {
  static const Writer unknown;
  std::vector<std::pair<format::PartId, const Writer*>> parts;
  for (const auto& [id, part] : index.parts()) {
    const auto writer = writers_.find(id);
    parts.emplace_back(id, writer != writers_.end() ? &writer->second : &unknown);
  }
  std::ranges::stable_sort(parts, {}, [](const auto& part) {
    return std::tie(part.second->rank, part.second->host, part.second->start, part.second->pid);
  });

  DisjointSets sets(parts.size());
  std::map<format::PartId, std::size_t> positions;
  std::map<std::string, std::size_t> by_gpu;
  std::map<std::pair<std::string, int>, std::size_t> by_rank;  // and host; the first with a GPU
  for (std::size_t at = 0; at < parts.size(); ++at) {
    const Writer& writer = *parts[at].second;
    positions[parts[at].first] = at;
    for (const std::uint32_t ordinal : writer.used) {
      const auto uuid = writer.uuids.find(ordinal);
      const bool has_uuid = uuid != writer.uuids.end() && !uuid->second.empty();
      const std::string gpu = has_uuid ? uuid->second : writer.host + " " + std::to_string(ordinal);
      sets.join(at, by_gpu.try_emplace(gpu, at).first->second);
      by_rank.try_emplace({writer.host, writer.rank}, at);
    }
  }
  // What used no GPU goes with the nearest rank of its host that did, or else of any host.
  const auto companion_of = [&](const Writer& writer) {
    auto near = by_rank.lower_bound({writer.host, writer.rank});
    if (near != by_rank.begin() && (near == by_rank.end() || near->first.first != writer.host))
      --near;
    return near->second;
  };
  for (std::size_t at = 0; at < parts.size(); ++at) {
    const Writer& writer = *parts[at].second;
    // An addresses run is joined to the traced one as a whole.
    if (has_addresses_run_ || by_rank.empty()) {
      sets.join(at, 0);
    } else if (const auto owner = positions.find(writer.owner); owner != positions.end()) {
      sets.join(at, owner->second);
    } else if (writer.used.empty()) {
      sets.join(at, companion_of(writer));
    }
  }

  // A part without a GPU must not decide where its group comes.
  std::vector<std::vector<format::PartId>> all;
  std::map<std::size_t, std::size_t> places;
  for (const bool has_gpu : {true, false}) {
    for (std::size_t at = 0; at < parts.size(); ++at) {
      if (parts[at].second->used.empty() == has_gpu) continue;
      const auto [place, is_new] = places.try_emplace(sets.find(at), all.size());
      if (is_new) all.emplace_back();
      all[place->second].push_back(parts[at].first);
    }
  }
  if (all.empty()) all.emplace_back();
  return all;
}

}  // namespace gprof::analyzer
