#include "collector/replay/tally_reader.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "collector/cubin/sass_instruction.h"

namespace gprof::replay {
namespace {

constexpr std::size_t kExamplesOfWaste = 4;

constexpr format::AccessKind access_of(Hook hook) {
  return static_cast<format::AccessKind>(static_cast<int>(hook) -
                                         static_cast<int>(Hook::kGlobalLoad));
}
static_assert(access_of(Hook::kSharedAtomic) == format::AccessKind::kSharedAtomic);

struct Site {
  Hook hook{};
  std::size_t function = 0;
  std::uint32_t offset = 0;
  Tally::Counts counts{};
  std::vector<const Tally::Example*> examples;
};

// By their place in the table. Nothing if one lies in no known function.
std::optional<std::map<std::uint32_t, Site>> list_sites(
    const HostTally& tally, const std::vector<PatchedFunction>& functions) {
  std::map<std::uint32_t, Site> sites;
  for (std::uint32_t place = 0; place < Tally::kSites; ++place) {
    const Tally::Count key = tally.sums->keys[place];
    if (key == 0) continue;
    Site& site = sites[place];
    site.hook = static_cast<Hook>(key >> Tally::kHookShift);
    const std::uint64_t pc = key % (Tally::Count{1} << Tally::kHookShift);
    const auto function = std::ranges::find_if(functions, [&](const PatchedFunction& each) {
      return pc - each.range.start < each.range.bytes;
    });
    if (site.hook != Hook::kEntry) {
      if (function == functions.end()) return std::nullopt;
      site.function = function - functions.begin();
      site.offset = pc - function->range.start;
    }
    for (const Tally::Counts& shard : tally.sums->counts[place]) {
      site.counts.requests += shard.requests;
      site.counts.lanes += shard.lanes;
      site.counts.actual += shard.actual;
      site.counts.ideal += shard.ideal;
    }
  }
  for (const Tally::Example& example : tally.examples) {
    const auto site = sites.find(example.site);
    if (site != sites.end()) site->second.examples.push_back(&example);
  }
  return sites;
}

void add_to(format::InstructionRecord& record, const Site& site) {
  const Tally::Counts& counts = site.counts;
  record.offset = site.offset;
  // Where its basic block is counted, that also has the runs in which no lane's predicate held.
  record.executed += counts.requests;
  record.thread_executed += counts.lanes;
  if (site.hook == Hook::kLocal) record.local_accesses += counts.requests;
  if (site.hook == Hook::kGlobalLoad) record.global_loads += counts.requests;
  if (site.hook == Hook::kGlobalStore) record.global_stores += counts.requests;
  const bool shared = site.hook >= Hook::kSharedLoad;
  (shared ? record.wavefronts : record.sectors) += counts.actual;
  (shared ? record.ideal_wavefronts : record.ideal_sectors) += counts.ideal;
}

// The most typical first: its waste is nearest to the instruction's, and it has most lanes.
void add_examples(Site site, std::vector<format::WarpAccessRecord>& accesses) {
  const auto ratio = [](double actual, double ideal) { return actual / std::max(ideal, 1.0); };
  const double typical =
      ratio(static_cast<double>(site.counts.actual), static_cast<double>(site.counts.ideal));
  std::ranges::stable_sort(site.examples, {}, [&](const Tally::Example* example) {
    const bool wasteless = example->actual == example->ideal;
    return std::tuple(wasteless, std::abs(ratio(example->actual, example->ideal) - typical),
                      -std::popcount(example->active));
  });
  const std::size_t wanted = site.counts.actual > site.counts.ideal ? kExamplesOfWaste : 1;
  site.examples.resize(std::min(wanted, site.examples.size()));
  for (const Tally::Example* example : site.examples) {
    format::WarpAccessRecord& access = accesses.emplace_back();
    access.offset = site.offset;
    access.active = example->active;
    access.bytes = example->bytes;
    access.kind = access_of(site.hook);
    access.actual = example->actual;
    access.ideal = example->ideal;
    std::ranges::copy(example->addresses, access.addresses.begin());
  }
}

using Records = std::map<std::uint32_t, format::InstructionRecord>;  // by offset
using Runs = std::map<std::uint32_t, Tally::Counts>;                 // likewise

void add_runs(Tally::Counts& to, const Tally::Counts& more) {
  to.requests += more.requests;
  to.lanes += more.lanes;
}

// A block with no probe has what flows into it.
void count_blocks(const std::vector<cubin::ProbedBlock>& blocks, Runs probes,
                  const Tally::Counts& entries, Records& records) {
  Runs inflow = {{0, entries}};
  for (const auto& [block, entered, taken, not_taken] : blocks) {
    const Tally::Counts runs = entered != 0 ? probes[entered] : inflow[block.offset];
    if (runs.requests == 0) continue;
    if (block.target && (taken != 0 || !block.falls_through)) {
      add_runs(inflow[*block.target], taken != 0 ? probes[taken] : runs);
    }
    if (block.falls_through) add_runs(inflow[block.end], taken != 0 ? probes[not_taken] : runs);

    for (std::uint32_t at = block.offset; at < block.end; at += cubin::kInstructionBytes) {
      format::InstructionRecord& record = records[at];
      record.offset = at;
      record.executed = runs.requests;
      record.thread_executed = runs.lanes;
    }
    if (!block.target) continue;
    format::InstructionRecord& branch = records[block.end - cubin::kInstructionBytes];
    branch.branches = runs.requests;
    // A warp that splits is seen on both sides.
    const std::uint64_t sides = probes[taken].requests + probes[not_taken].requests;
    branch.divergent_branches = sides - std::min<std::uint64_t>(sides, runs.requests);
  }
}

}  // namespace

std::optional<std::vector<cuda::FunctionCounts>> read_tally(
    const HostTally& tally, const std::vector<PatchedFunction>& functions, std::uint64_t warps) {
  const auto sites = list_sites(tally, functions);
  if (!sites) return std::nullopt;

  Tally::Counts entries{};
  std::vector<Records> records(functions.size());
  std::vector<Runs> probes(functions.size());
  std::vector<cuda::FunctionCounts> counts(functions.size());
  for (const auto& [place, site] : *sites) {
    if (site.hook == Hook::kEntry) {
      add_runs(entries, site.counts);
    } else if (site.hook == Hook::kProbe) {
      probes[site.function][site.offset] = site.counts;
    } else {
      add_to(records[site.function][site.offset], site);
      add_examples(site, counts[site.function].accesses);
    }
  }
  if (entries.requests != warps) return std::nullopt;

  for (std::size_t i = 0; i < functions.size(); ++i) {
    count_blocks(functions[i].blocks, probes[i], i == 0 ? entries : Tally::Counts{}, records[i]);
    counts[i].name = functions[i].name;
    for (const auto& [offset, record] : records[i]) counts[i].instructions.push_back(record);
  }
  return counts;
}

}  // namespace gprof::replay
