// A table for the path of every launch, where a search must touch one cache line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace gprof::inject {

// Adds a value to a hash. At 64 bits, equal hashes are taken for equal values.
inline std::uint64_t hash_with(std::uint64_t hash, std::uint64_t value) {
  hash = (hash + value + 1) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

inline std::uint64_t hash_of(std::uint64_t first, std::uint64_t second = 0) {
  return hash_with(hash_with(0, first), second);
}

// Its keys are hashes, and never 0. Adding or erasing moves the other values.
template <class Value>
class HashTable {
 public:
  // It forgets everything when it would grow past `most`.
  explicit HashTable(std::size_t most) : most_(most) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool is_full() const { return size_ == most_; }

  Value* find(std::uint64_t key) {
    Slot& slot = slot_for(key);
    return slot.key != 0 ? &slot.value : nullptr;
  }

  void prefetch(std::uint64_t key) const {
    const char* slot = reinterpret_cast<const char*>(&slots_[wrap(key)]);
    __builtin_prefetch(slot);
    __builtin_prefetch(slot + sizeof(Slot) - 1);
  }

  Value& set(std::uint64_t key, const Value& value) {
    if (is_full()) clear();
    if (2 * size_ == slots_.size()) grow();
    Slot& slot = slot_for(key);
    if (slot.key == 0) ++size_;
    slot = {key, value};
    return slot.value;
  }

  void erase(std::uint64_t key) {
    auto hole = static_cast<std::size_t>(&slot_for(key) - slots_.data());
    if (slots_[hole].key == 0) return;
    // A search stops at a hole, so those that had passed this slot move up.
    for (std::size_t next = wrap(hole + 1); slots_[next].key != 0; next = wrap(next + 1)) {
      if (wrap(next - slots_[next].key) < wrap(next - hole)) continue;
      slots_[hole] = slots_[next];
      hole = next;
    }
    slots_[hole].key = 0;
    --size_;
  }

  [[gnu::cold]] void clear() {
    slots_ = std::vector<Slot>(kFirstSlots);
    size_ = 0;
  }

  template <class Visit>
  void for_each(const Visit& visit) {
    for (Slot& slot : slots_) {
      if (slot.key != 0) visit(slot.value);
    }
  }

 private:
  static constexpr std::size_t kFirstSlots = 64;

  struct Slot {
    std::uint64_t key = 0;
    Value value{};
  };

  [[nodiscard]] std::size_t wrap(std::uint64_t index) const { return index & (slots_.size() - 1); }

  [[gnu::cold]] void grow() {
    for (const Slot& old : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (old.key != 0) slot_for(old.key) = old;
    }
  }

  Slot& slot_for(std::uint64_t key) {
    std::size_t index = wrap(key);
    while (slots_[index].key != key && slots_[index].key != 0) index = wrap(index + 1);
    return slots_[index];
  }

  std::size_t most_;
  std::size_t size_ = 0;
  std::vector<Slot> slots_ = std::vector<Slot>(kFirstSlots);
};

}  // namespace gprof::inject
