#include "collector/addresses/tally_reader.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "collector/cuda/basic_blocks.h"

namespace gprof::addresses {
namespace {

constexpr std::size_t kExamplesOfWaste = 4;
constexpr std::uint64_t kLanes = 32;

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
  int narrow_shards = 0;
  std::vector<const Tally::Example*> examples;
};

// By their place in the table. Nothing if one lies in no known function.
std::optional<std::map<std::uint32_t, Site>> list_sites(const HostTally& tally,
                                                        const KernelCode& code) {
  std::map<std::uint32_t, Site> sites;
  for (std::uint32_t place = 0; place < Tally::kSites; ++place) {
    const Tally::Count key = tally.sums->keys[place];
    if (key == 0) continue;
    Site& site = sites[place];
    site.hook = static_cast<Hook>(key >> Tally::kHookShift);
    const std::uint64_t pc = key % (Tally::Count{1} << Tally::kHookShift);
    const auto function = std::ranges::find_if(code.functions, [&](const LoadedFunction& each) {
      return pc - each.range.start < each.range.bytes;
    });
    if (site.hook != Hook::kEntry) {
      if (function == code.functions.end()) return std::nullopt;
      site.function = function - code.functions.begin();
      site.offset = pc - function->range.start;
    }
    for (const Tally::Counts& shard : tally.sums->counts[place]) {
      site.counts.requests += shard.requests;
      site.counts.lanes += shard.lanes;
      site.counts.actual += shard.actual;
      site.counts.ideal += shard.ideal;
      site.narrow_shards += shard.lanes < kLanes * shard.requests ? 1 : 0;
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

// A block's lanes are those of an instruction in it that no predicate can switch off.
std::vector<format::BlockRecord> count_blocks(const std::map<std::uint32_t, Site>& sites,
                                              const KernelCode& code) {
  const cuda::FunctionCode kernel(code.cubin, code.functions.front().name);
  std::vector<format::BlockRecord> blocks = kernel.basic_blocks();
  if (blocks.empty()) return blocks;
  for (const auto& [place, site] : sites) {
    if (site.function != 0 || kernel.is_predicated(site.offset)) continue;
    format::BlockRecord& block =
        *std::prev(std::ranges::upper_bound(blocks, site.offset, {}, &format::BlockRecord::offset));
    if (site.counts.lanes <= block.thread_executed) continue;
    block.executed = site.counts.requests;
    block.thread_executed = site.counts.lanes;
    block.flags &= ~block.kSeveralWarpsSplit;
    if (site.narrow_shards > 1) block.flags |= block.kSeveralWarpsSplit;
  }
  return blocks;
}

}  // namespace

std::optional<inject::AddressCounts> read_tally(const HostTally& tally, const KernelCode& code,
                                                std::uint64_t warps) {
  const auto sites = list_sites(tally, code);
  if (!sites) return std::nullopt;

  std::uint64_t entries = 0;
  std::map<std::size_t, std::map<std::uint32_t, format::InstructionRecord>> instructions;
  std::map<std::size_t, std::vector<format::WarpAccessRecord>> accesses;
  for (const auto& [place, site] : *sites) {
    if (site.hook == Hook::kEntry) entries += site.counts.requests;
    add_to(instructions[site.function][site.offset], site);
    add_examples(site, accesses[site.function]);
  }
  if (entries != warps) return std::nullopt;

  inject::AddressCounts counts{.cubin_crc = code.cubin_crc, .blocks = count_blocks(*sites, code)};
  for (const auto& [position, by_offset] : instructions) {
    inject::AddressCounts::Function& function = counts.functions.emplace_back();
    function.name = code.functions[position].name;
    function.accesses = std::move(accesses[position]);
    for (const auto& [offset, record] : by_offset) function.instructions.push_back(record);
  }
  return counts;
}

}  // namespace gprof::addresses
