// Ties the samples of waiting warps to the instructions that they wait for.
#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "analyzer/model/trace.h"

namespace gprof::analyzer {

using InstructionTest = std::function<bool(const format::InstructionRecord&)>;

// Shares leave out warps at a barrier, since those wait for whatever holds up the others.
class Waits {
 public:
  // With no `stalls`, or too few to trust, every share is unknown.
  Waits(const Trace& trace, const SourceSample& counts, const StallSample* stalls);

  // By NVIDIA's names, such as long_scoreboard.
  [[nodiscard]] std::optional<double> share_of(
      std::initializer_list<std::string_view> reasons) const;
  [[nodiscard]] std::optional<double> share_at(std::string_view reason,
                                               const InstructionTest& is_chosen) const;
  // At the chosen instructions, or at the first use of their results.
  [[nodiscard]] std::optional<double> caused_by(const InstructionTest& is_chosen) const;

 private:
  [[nodiscard]] double part_awaiting(std::size_t use, bool is_long,
                                     const InstructionTest& is_chosen) const;

  const std::vector<format::InstructionRecord>& code_;
  struct Stall {
    std::string_view reason;
    double samples = 0;
    std::optional<std::size_t> position;  // in code_
  };
  std::vector<Stall> stalls_;
  double samples_ = 0;
};

}  // namespace gprof::analyzer
