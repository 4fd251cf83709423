// Matches the items of two lists by a series of keys, the strictest first.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace gprof::analyzer::compare {

// One of the two is null if the item has no partner.
template <class Item>
struct Pair {
  const Item* before = nullptr;
  const Item* after = nullptr;

  [[nodiscard]] bool matched() const { return before != nullptr && after != nullptr; }
  [[nodiscard]] const Item& latest() const { return after != nullptr ? *after : *before; }
};

template <class Item>
class Pairing {
 public:
  enum class Ties { kInOrder, kLeaveAlone };

  Pairing(const std::vector<Item>& before, const std::vector<Item>& after) {
    for (const Item& item : before) unmatched_before_.push_back(&item);
    for (const Item& item : after) pairs_.push_back({nullptr, &item});
  }

  // Pairs the items still single that have the same key. An empty key matches nothing.
  template <class Key>
  void match(Key key_of, Ties ties = Ties::kInOrder) {
    std::map<std::string, std::pair<std::vector<const Item**>, std::vector<Pair<Item>*>>> groups;
    for (const Item*& item : unmatched_before_) groups[key_of(*item)].first.push_back(&item);
    for (Pair<Item>& pair : pairs_) {
      if (!pair.matched()) groups[key_of(*pair.after)].second.push_back(&pair);
    }
    groups.erase("");
    for (const auto& [key, group] : groups) {
      const auto& [olds, news] = group;
      if (ties == Ties::kLeaveAlone && (olds.size() > 1 || news.size() > 1)) continue;
      for (std::size_t tie = 0; tie < std::min(olds.size(), news.size()); ++tie) {
        news[tie]->before = std::exchange(*olds[tie], nullptr);
      }
    }
    std::erase(unmatched_before_, nullptr);
  }

  // In the order of `after`, then what only `before` has.
  [[nodiscard]] std::vector<Pair<Item>> pairs() const {
    std::vector<Pair<Item>> all = pairs_;
    for (const Item* item : unmatched_before_) all.push_back({item, nullptr});
    return all;
  }

 private:
  std::vector<const Item*> unmatched_before_;
  std::vector<Pair<Item>> pairs_;
};

}  // namespace gprof::analyzer::compare
