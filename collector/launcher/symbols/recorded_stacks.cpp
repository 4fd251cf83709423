#include "collector/launcher/symbols/recorded_stacks.h"

#include <unordered_set>
#include <utility>

namespace gprof::launcher {
namespace {

struct StacksGatherer {
  void operator()(const format::ProcessInfo& info) const { part.start = info.start; }
  void operator()(const format::HostInfo& info) const { part.process = info.process; }

  void operator()(format::Strings& strings) const {
    for (std::string& text : strings.texts) part.strings[strings.first_id++] = std::move(text);
  }

  void operator()(const std::vector<format::FrameRecord>& records) const {
    for (const format::FrameRecord& record : records) {
      part.positions[record.id] = part.frames.size();
      part.frames.push_back({record});
    }
  }

  template <class Record>
  void operator()(const std::vector<Record>& records) const {
    for (const Record& record : records) ends.insert(record.frame);
  }

  RecordedStacks& part;
  std::unordered_set<std::uint32_t>& ends;
};

template <class... Kinds>
void gather_kinds(const PartsReader& read, std::map<format::PartId, RecordedStacks>& parts) {
  // A record may be stored before its frame is.
  std::map<format::PartId, std::unordered_set<std::uint32_t>> ends;
  std::map<format::PartId, format::PartId> owners;  // of windows, which share their ids
  read(
      [&](format::PartId id, format::Payload&& payload) {
        if (const auto* window = std::get_if<format::WindowInfo>(&payload))
          owners[id] = window->process;
        if (const auto owner = owners.find(id); owner != owners.end()) id = owner->second;
        RecordedStacks& part = parts.try_emplace(id, RecordedStacks{.process = id}).first->second;
        const StacksGatherer gather{part, ends[id]};
        ((std::holds_alternative<Kinds>(payload) ? gather(std::get<Kinds>(payload)) : void()), ...);
      },
      {.wants_kind = [](std::size_t kind) {
        return kind == format::Payload(format::WindowInfo{}).index() ||
               ((kind == format::Payload(Kinds{}).index()) || ...);
      }});
  for (auto& [id, part] : parts) {
    for (RecordedStacks::Frame& frame : part.frames)
      frame.ends_a_stack = ends[id].contains(frame.record.id);
  }
}

}  // namespace

const std::string& RecordedStacks::text(format::StringId id) const {
  static const std::string none;
  const auto found = strings.find(id);
  return found == strings.end() ? none : found->second;
}

std::map<format::PartId, RecordedStacks> read_stacks(const PartsReader& read,
                                                     const MountsOfProcesses& mounts) {
  using std::vector;
  std::map<format::PartId, RecordedStacks> parts;
  gather_kinds<format::ProcessInfo, format::HostInfo, format::Strings, vector<format::FrameRecord>,
               vector<format::StackRecord>, vector<format::NodeStackRecord>,
               vector<format::SampleRecord>, vector<format::PoolRecord>>(read, parts);
  for (auto& [id, part] : parts) {
    if (const auto own = parts.find(part.process); own != parts.end())
      part.start = own->second.start;
    if (const auto own = mounts.find(part.process); own != mounts.end())
      part.mounts = own->second.get();
  }
  return parts;
}

}  // namespace gprof::launcher
