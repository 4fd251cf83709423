// The host's CUDA calls, with their stacks, waits and overheads.
#include <algorithm>
#include <map>
#include <utility>

#include "analyzer/load/nsys/tables.h"
#include "analyzer/load/records/profiler_words.h"

namespace gprof::analyzer::nsys {
namespace {

// cudaMalloc_v3020 has the release that it came with. The _v2 of cuMemAlloc_v2 is of its name.
std::string_view without_release(std::string_view name) {
  constexpr std::size_t kLongestCall = 256;
  name = name.substr(0, kLongestCall);
  const std::size_t ending = name.rfind("_v");
  const bool has_one = ending != name.npos && name.size() - ending >= 6 &&
                       name.find_first_not_of("0123456789", ending + 2) == name.npos;
  return has_one ? name.substr(0, ending) : name;
}

std::optional<format::SyncKind> wait_named(std::string_view call) {
  using enum format::SyncKind;
  const auto has = [&](std::string_view part) { return call.find(part) != call.npos; };
  if (has("StreamWaitEvent")) return kStreamWaitsForEvent;
  if (!has("Synchronize")) return std::nullopt;
  if (has("Stream")) return kStream;
  return has("Event") ? kEvent : kContext;
}

// With --cudabacktrace.
class CallChains {
 public:
  explicit CallChains(Session& session) : session_(session) {
    session.database().scan("CUDA_CALLCHAINS", {"id", "stackDepth", "symbol", "module"},
                            [&](const Row& row) {
                              links_.push_back({row["id"].number, row["stackDepth"].number,
                                                row["symbol"].number, row["module"].number});
                            });
    // Depth 0 is the innermost.
    std::ranges::stable_sort(links_, {},
                             [](const Link& link) { return std::pair(link.chain, ~link.depth); });
  }

  std::uint32_t innermost_frame(TracedProcess& process, std::int64_t chain) {
    const auto [known, is_new] = frames_.try_emplace({&process, chain}, 0);
    if (!is_new) return known->second;
    const auto name = [&](std::int64_t id) { return session_.intern(process, Cell{true, id}); };
    auto link = std::ranges::lower_bound(links_, chain, {}, &Link::chain);
    for (auto left = kDeepestStack; left > 0 && link != links_.end() && link->chain == chain;
         --left, ++link) {
      session_.database().charge(1);
      // What it could not name, it gives as an address in the process, which changes with each run.
      if (session_.text(Cell{true, link->symbol}).starts_with("0x")) continue;
      const Index function = process.stacks.function(format::FrameKind::kNative, name(link->symbol),
                                                     name(link->module), 0);
      known->second = process.stacks.frame(known->second, function);
    }
    return known->second;
  }

 private:
  struct Link {
    std::int64_t chain = 0;
    std::int64_t depth = 0;
    std::int64_t symbol = 0;
    std::int64_t module = 0;
  };

  Session& session_;
  std::vector<Link> links_;
  std::map<std::pair<const TracedProcess*, std::int64_t>, std::uint32_t> frames_;
};

void read_syncs(Session& session) {
  session.database().scan(
      "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION",
      {"globalPid", "start", "end", "correlationId", "syncType", "contextId", "streamId"},
      [&](const Row& row) {
        TracedProcess& process = session.process(row["globalPid"]);
        format::SyncRecord sync{.start = session.start(process, row["start"]),
                                .end = session.time(row["end"]),
                                .correlation = row["correlationId"].id(),
                                .context = row["contextId"].id(),
                                .stream = row["streamId"].id()};
        const auto kind = static_cast<format::SyncKind>(row["syncType"].id());
        if (kind <= format::SyncKind::kContext) sync.kind = kind;
        // Release 2026.1 numbers the kinds otherwise than its own table of them says.
        if (const auto call = process.waits.find(sync.correlation); call != process.waits.end())
          sync.kind = call->second;
        process.records.add(sync);
      });
}

void read_overhead_table(Session& session, std::string_view table) {
  session.database().scan(
      table, {"globalTid", "nameId", "start", "end", "correlationId"}, [&](const Row& row) {
        TracedProcess* process = session.known_process(row["globalTid"]);
        const auto kind = overhead_named(session.text(row["nameId"]));
        if (process == nullptr || !kind) return;
        const std::uint64_t start = session.time(row["start"]);
        const std::uint64_t end = session.time(row["end"]);
        const std::uint32_t thread = thread_in(row["globalTid"].number);
        if (*kind == format::OverheadKind::kTracing) {
          const bool amid_work = end > process->first_work && start < process->last_work;
          if (!amid_work || end < start + kShortestOverheadRange) return;
          process->records.add_range({.time = start,
                                      .thread = thread,
                                      .text = session.intern(*process, row["nameId"]),
                                      .domain = process->records.intern(kOverheadDomain)},
                                     end);
        } else {
          process->records.add(format::OverheadRecord{.start = start,
                                                      .end = end,
                                                      .correlation = row["correlationId"].id(),
                                                      .kind = *kind,
                                                      .thread = thread});
        }
      });
}

}  // namespace

void read_calls(Session& session, Coverage& coverage) {
  CallChains chains(session);
  coverage.calls = false;
  // It has the driver's calls too.
  session.database().scan(
      "CUPTI_ACTIVITY_KIND_RUNTIME",
      {"globalTid", "nameId", "start", "end", "correlationId", "returnValue", "callchainId"},
      [&](const Row& row) {
        TracedProcess& process = session.process(row["globalTid"]);
        const std::string_view name = without_release(session.text(row["nameId"]));
        const format::ApiRecord call{.start = session.start(process, row["start"]),
                                     .end = session.time(row["end"]),
                                     .correlation = row["correlationId"].id(),
                                     .name = session.intern(process, name),
                                     .thread = thread_in(row["globalTid"].number),
                                     .result = row["returnValue"].id()};
        process.records.add(call);
        coverage.calls = true;
        coverage.call_results = coverage.call_results && row["returnValue"].present;
        if (name.find("Async") != name.npos) process.async_calls.push_back(call.correlation);
        if (const auto wait = wait_named(name)) process.waits[call.correlation] = *wait;
        if (!row["callchainId"].present || call.correlation == 0) return;
        if (const std::uint32_t frame = chains.innermost_frame(process, row["callchainId"].number))
          process.records.add(format::StackRecord{.correlation = call.correlation, .frame = frame});
      });
  for (auto& [id, process] : session.processes()) std::ranges::sort(process.async_calls);
  read_syncs(session);
}

void read_overheads(Session& session) {
  read_overhead_table(session, "CUPTI_ACTIVITY_KIND_OVERHEAD");
  read_overhead_table(session, "PROFILER_OVERHEAD");
}

}  // namespace gprof::analyzer::nsys
