// Many durations in little room, to be added to those of other processes.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analyzer/model/span.h"

namespace gprof::analyzer {

// Equal durations share a bin, so all its figures are exact until it is coarsened.
class Distribution {
 public:
  struct Bin {
    Time total = 0;
    std::uint64_t count = 0;
    Time shortest = 0;

    [[nodiscard]] Time mean() const;
  };

  Distribution() = default;
  explicit Distribution(std::vector<Time> durations);

  void add(const Distribution& more);
  // In O(n log n), where adding many one by one would be quadratic.
  static Distribution of_all(const std::vector<const Distribution*>& parts);
  // Joins the bins whose durations agree in their leading bits, until there are at most so many, or
  // one for each power of two. That moves the median a little, and no other figure.
  void coarsen_to(std::size_t most_bins);

  [[nodiscard]] const std::vector<Bin>& bins() const { return bins_; }  // shortest first
  [[nodiscard]] std::uint64_t count() const;
  [[nodiscard]] Time total() const;
  [[nodiscard]] std::optional<Time> median() const;
  [[nodiscard]] std::optional<Time> min() const;
  [[nodiscard]] std::optional<Time> max() const;

  // For sending it to another process: `archive` reads or writes all its members.
  template <class Archive>
  void transfer(Archive& archive) {
    archive(bins_, longest_, bits_);
  }

 private:
  [[nodiscard]] Time ranked(std::uint64_t rank) const;
  void append(const Bin& bin);

  std::vector<Bin> bins_;
  Time longest_ = 0;
  int bits_ = 64;
};

}  // namespace gprof::analyzer
