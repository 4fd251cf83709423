#include "analyzer/stats/waits.h"

#include <algorithm>
#include <map>

namespace gprof::analyzer {
namespace {

constexpr double kFewestWaits = 100;
constexpr std::size_t kFarthestLoad = 2048;  // instructions before its use

bool takes_long(const format::InstructionRecord& instruction) {
  return instruction.sectors > 0 || instruction.local_accesses > 0 ||
         instruction.traits.kind == format::InstructionKind::kTextureLoad;
}

}  // namespace

Waits::Waits(const Trace& trace, const SourceSample& counts, const StallSample* stalls)
    : code_(counts.instructions) {
  if (stalls == nullptr || stalls->module != counts.module) return;
  std::map<std::pair<Index, std::uint32_t>, std::optional<std::size_t>> positions;
  for (std::size_t at = 0; at < code_.size(); ++at)
    positions[{code_[at].function, code_[at].offset}] = at;
  for (const format::StallRecord& stall : stalls->stalls) {
    if (trace.texts[stall.reason] == "barrier") continue;
    stalls_.push_back({trace.texts[stall.reason], static_cast<double>(stall.samples),
                       positions[{stall.function, stall.offset}]});
    samples_ += stalls_.back().samples;
  }
}

std::optional<double> Waits::share_of(std::initializer_list<std::string_view> reasons) const {
  if (samples_ < kFewestWaits) return std::nullopt;
  double found = 0;
  for (const Stall& stall : stalls_) {
    if (std::ranges::count(reasons, stall.reason) > 0) found += stall.samples;
  }
  return found / samples_;
}

std::optional<double> Waits::share_at(std::string_view reason,
                                      const InstructionTest& is_chosen) const {
  if (samples_ < kFewestWaits) return std::nullopt;
  double found = 0;
  for (const Stall& stall : stalls_) {
    if (stall.reason == reason && stall.position && is_chosen(code_[*stall.position]))
      found += stall.samples;
  }
  return found / samples_;
}

std::optional<double> Waits::caused_by(const InstructionTest& is_chosen) const {
  if (samples_ < kFewestWaits || code_.empty() ||
      code_.front().traits.kind == format::InstructionKind::kUnknown) {
    return std::nullopt;
  }
  double found = 0;
  for (const auto& [reason, samples, position] : stalls_) {
    if (!position) continue;
    found += samples * (reason.ends_with("_scoreboard")
                            ? part_awaiting(*position, reason.starts_with("long"), is_chosen)
                            : static_cast<double>(is_chosen(code_[*position])));
  }
  return found / samples_;
}

// Goes back to the last wait for the same scoreboards, and round from the end, as a loop does. The
// loads on the way share the blame by their traffic.
double Waits::part_awaiting(std::size_t use, bool is_long, const InstructionTest& is_chosen) const {
  unsigned pending = code_[use].traits.awaits;
  double all = 0;
  double chosen = 0;
  for (std::size_t back = 1; pending != 0 && back <= std::min(code_.size(), kFarthestLoad);
       ++back) {
    const format::InstructionRecord& earlier = code_[(use + code_.size() - back) % code_.size()];
    if ((earlier.traits.holds & pending) != 0 && takes_long(earlier) == is_long) {
      const auto traffic =
          static_cast<double>(std::max({earlier.executed, earlier.sectors, earlier.wavefronts}));
      all += traffic;
      chosen += is_chosen(earlier) ? traffic : 0;
    }
    // One that runs far less often lies outside the loop.
    if (earlier.executed >= code_[use].executed / 2) pending &= ~unsigned{earlier.traits.awaits};
  }
  return all > 0 ? chosen / all : static_cast<double>(is_chosen(code_[use]));
}

}  // namespace gprof::analyzer
