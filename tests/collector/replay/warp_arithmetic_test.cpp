// The patches' arithmetic, run on the CPU against arithmetic by hand and against brute force.
#include "collector/replay/warp_arithmetic.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <random>
#include <set>

namespace gprof::replay {
namespace {

using Lanes = std::array<std::optional<std::uint32_t>, 32>;  // an address for each active lane

// Runs every lane again for each warp function: a run knows the answers up to that one, and
// hands in its key for the next.
class SimulatedWarp {
 public:
  template <class Work>
  static std::pair<unsigned, unsigned> run(const Lanes& lanes, const Work& work) {
    SimulatedWarp warp;
    for (int lane = 0; lane < 32; ++lane) warp.active_ |= lanes[lane] ? 1U << lane : 0;
    for (std::size_t known = 0;; ++known) {
      std::set<std::pair<unsigned, unsigned>> answers;
      warp.keys_.emplace_back();
      for (warp.lane_ = 0; warp.lane_ < 32; ++warp.lane_) {
        if (!lanes[warp.lane_]) continue;
        warp.calls_ = 0;
        const Cost cost = work(warp, *lanes[warp.lane_]);
        answers.emplace(cost.actual, cost.ideal);
      }
      if (warp.calls_ > known) continue;
      EXPECT_EQ(answers.size(), 1U);
      return *answers.begin();
    }
  }

  [[nodiscard]] std::uint32_t lane() const { return lane_; }
  [[nodiscard]] std::uint32_t active() const { return active_; }
  std::uint32_t ballot(bool vote) { return lanes_with(vote ? 1 : 0, 1); }
  std::uint32_t match(std::uint64_t key) { return lanes_with(key, key); }

 private:
  std::uint32_t lanes_with(std::uint64_t own, std::uint64_t wanted) {
    const std::size_t call = calls_++;
    if (call + 1 == keys_.size()) keys_[call][lane_] = own;
    std::uint32_t lanes = 0;
    for (int lane = 0; lane < 32 && call + 1 < keys_.size(); ++lane) {
      lanes |= keys_[call][lane] == wanted ? 1U << lane : 0;
    }
    return lanes & active_;
  }

  std::vector<std::array<std::uint64_t, 32>> keys_;
  std::uint32_t active_ = 0;
  std::uint32_t lane_ = 0;
  std::size_t calls_ = 0;
};

std::pair<unsigned, unsigned> sectors(const Lanes& lanes, unsigned bytes) {
  return SimulatedWarp::run(lanes, [&](auto& warp, std::uint64_t address) {
    return global_cost(warp, (std::uint64_t{0x7f} << 40) + address, bytes);
  });
}

std::pair<unsigned, unsigned> wavefronts(const Lanes& lanes, unsigned bytes, Action action) {
  return SimulatedWarp::run(lanes, [&](auto& warp, std::uint32_t address) {
    return shared_cost(warp, address, bytes, action);
  });
}

template <class Address>
Lanes lanes_at(const Address& address, int active = 32) {
  Lanes lanes;
  for (int lane = 0; lane < active; ++lane) lanes[lane] = address(lane);
  return lanes;
}

TEST(WarpArithmetic, GivesTheKnownAnswers) {
  using Pair = std::pair<unsigned, unsigned>;
  const auto every = [](int bytes, int active = 32) {
    return lanes_at([=](int lane) { return lane * bytes; }, active);
  };
  EXPECT_EQ(sectors(every(4), 4), Pair(4, 4));
  EXPECT_EQ(sectors(lanes_at([](int lane) { return 4 * lane + 4; }), 4), Pair(5, 4));
  EXPECT_EQ(sectors(every(32), 4), Pair(32, 4));
  EXPECT_EQ(sectors(every(0), 4), Pair(1, 1));
  EXPECT_EQ(sectors(every(16), 16), Pair(16, 16));
  EXPECT_EQ(sectors(every(1), 1), Pair(1, 1));
  EXPECT_EQ(sectors(every(4096, 9), 4), Pair(9, 2));
  EXPECT_EQ(wavefronts(every(128), 4, Action::kLoad), Pair(32, 1));
  EXPECT_EQ(wavefronts(every(132), 4, Action::kLoad), Pair(1, 1));
  EXPECT_EQ(wavefronts(every(16), 16, Action::kLoad), Pair(4, 4));
  EXPECT_EQ(wavefronts(every(0), 4, Action::kLoad), Pair(1, 1));
  EXPECT_EQ(wavefronts(every(0), 4, Action::kAtomic), Pair(32, 1));
}

TEST(WarpArithmetic, FindsEachOfASortedListAndNoOther) {
  const std::array<int, 5> values = {1, 3, 5, 7, 9};
  for (int count = 0; count <= 5; ++count) {
    for (int wanted = 0; wanted <= 10; ++wanted)
      EXPECT_EQ(is_in_sorted(values.data(), count, wanted), wanted % 2 == 1 && wanted < 2 * count);
  }
}

// The most words that one bank must serve for these lanes.
unsigned busiest_bank(const Lanes& lanes, int first, int count, unsigned bytes, Action action) {
  std::map<unsigned, std::multiset<unsigned>> banks;
  for (int lane = first; lane < first + count; ++lane) {
    for (unsigned byte = 0; lanes[lane] && byte < bytes; byte += 4) {
      const unsigned word = (*lanes[lane] + byte) / 4;
      if (action == Action::kAtomic || !banks[word % 32].contains(word))
        banks[word % 32].insert(word);
    }
  }
  std::size_t most = 0;
  for (const auto& [bank, words] : banks) most = std::max(most, words.size());
  return most;
}

bool read_in_pairs(const Lanes& lanes, int first, int count, int distance) {
  for (int lane = first; lane < first + count; ++lane) {
    if (lanes[lane] && lanes[lane ^ distance] && lanes[lane] != lanes[lane ^ distance])
      return false;
  }
  return true;
}

unsigned count_wavefronts(const Lanes& lanes, unsigned bytes, Action action) {
  if (bytes <= 4) return busiest_bank(lanes, 0, 32, bytes, action);
  std::multiset<unsigned> all;
  for (const auto& address : lanes) {
    if (address) all.insert(*address);
  }
  if (action == Action::kLoad && *all.begin() == *all.rbegin())
    return (all.size() * bytes + 255) / 256;
  const int phase = static_cast<int>(128 / bytes);
  unsigned total = 0;
  for (int first = 0; first < 32; first += 2 * phase) {
    const unsigned together = busiest_bank(lanes, first, 2 * phase, bytes, action);
    const bool merge =
        action == Action::kLoad && together == 1 &&
        (read_in_pairs(lanes, first, 2 * phase, 1) || read_in_pairs(lanes, first, 2 * phase, 2));
    total += merge ? 1
                   : busiest_bank(lanes, first, phase, bytes, action) +
                         busiest_bank(lanes, first + phase, phase, bytes, action);
  }
  return total;
}

TEST(WarpArithmetic, EqualsBruteForceOnSeededRandomAddresses) {
  std::mt19937 random(7);
  for (int trial = 0; trial < 1500; ++trial) {
    const unsigned bytes = 1U << random() % 5;
    const unsigned range = 1U << random() % 11;
    const unsigned alike = random() % 2 == 0 ? 0 : random() % 32;
    const unsigned active = random() % 2 == 0 ? ~0U : random() | 1U << random() % 32;
    const Lanes drawn = lanes_at([&](int) { return random() % range * bytes; });
    Lanes lanes;
    std::set<unsigned> touched;
    for (int lane = 0; lane < 32; ++lane) {
      if (!has_lane(active, lane)) continue;
      lanes[lane] = drawn[lane & ~alike];
      for (unsigned byte = 0; byte < bytes; ++byte) touched.insert((*lanes[lane] + byte) / 32);
    }
    const auto with_ideal = [&](unsigned actual, unsigned unit) {
      return std::pair(actual, std::min(actual, (std::popcount(active) * bytes + unit - 1) / unit));
    };
    ASSERT_EQ(sectors(lanes, bytes), with_ideal(touched.size(), 32)) << trial;
    for (const Action action : {Action::kLoad, Action::kStore, Action::kAtomic}) {
      ASSERT_EQ(wavefronts(lanes, bytes, action),
                with_ideal(count_wavefronts(lanes, bytes, action), 128))
          << trial;
    }
  }
}

}  // namespace
}  // namespace gprof::replay
