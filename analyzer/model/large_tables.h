// For the tables that hold an entry for each event.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <type_traits>
#include <vector>

namespace gprof::analyzer {

template <class T>
std::uint32_t size_of(const std::vector<T>& table) {
  return static_cast<std::uint32_t>(table.size());
}

// Only a hint: pages that are never written cost nothing, and a failure is left to the real growth.
// Growing by doubling would hold a table twice over.
template <class T>
void make_room(std::vector<T>& table, std::uint64_t count) {
  try {
    if (count <= table.max_size()) table.reserve(count);
  } catch (const std::bad_alloc&) {
    return;
  }
  // Faulting small pages in takes longer than filling them. The first stretch keeps them, since
  // the table may stay short.
  constexpr std::uintptr_t kHugePage = 2 << 20;
  const auto start = reinterpret_cast<std::uintptr_t>(table.data());
  const std::uintptr_t end = (start + table.capacity() * sizeof(T)) & -kHugePage;
  const std::uintptr_t from = (start + 8 * kHugePage) & -kHugePage;
  if (from < end) ::madvise(reinterpret_cast<void*>(from), end - from, MADV_HUGEPAGE);
}

// Gives `from`'s pages back as it goes, so that the two tables together never hold much twice.
template <class T>
void append_and_release(std::vector<T>& from, std::vector<T>& to) {
  static_assert(std::is_trivially_copyable_v<T>);
  constexpr std::uintptr_t kStep = 1 << 20;  // a multiple of any page size
  const auto address = [&](std::size_t entry) {
    return reinterpret_cast<std::uintptr_t>(from.data() + entry);
  };
  std::uintptr_t released = (address(0) + kStep - 1) / kStep * kStep;
  for (std::size_t done = 0; done < from.size();) {
    const std::size_t end = std::min(from.size(), done + kStep / sizeof(T));
    to.insert(to.end(), from.data() + done, from.data() + end);
    done = end;
    for (; released + kStep <= address(done); released += kStep) {
      ::madvise(reinterpret_cast<void*>(released), kStep, MADV_DONTNEED);
    }
  }
  from.clear();
}

namespace detail {

template <class T, class Less>
void insertion_sort(T* first, T* last, Less less) {
  for (T* next = first + 1; next < last; ++next) {
    if (!less(*next, next[-1])) continue;
    const T moved = *next;
    T* hole = next;
    for (; hole != first && less(moved, hole[-1]); --hole) *hole = hole[-1];
    *hole = moved;
  }
}

template <class T, class Less>
void merge_sort(T* first, T* last, Less less, std::vector<T>& spare) {
  constexpr std::ptrdiff_t kShortRun = 64;
  // Bounds the memory that merging the events of several processes takes.
  constexpr std::ptrdiff_t kLargestSpare = 1 << 20;
  if (last - first <= kShortRun) return insertion_sort(first, last, less);
  T* const middle = first + (last - first) / 2;
  merge_sort(first, middle, less, spare);
  merge_sort(middle, last, less, spare);

  const auto merge = [&](const auto& self, T* left, T* right, T* end) -> void {
    if (left == right || right == end || !less(*right, right[-1])) return;
    left = std::upper_bound(left, right, *right, less);
    if (right - left > kLargestSpare) {
      T* const left_cut = left + (right - left) / 2;
      T* const right_cut = std::lower_bound(right, end, *left_cut, less);
      T* const joint = std::rotate(left_cut, right, right_cut);
      self(self, left, left_cut, joint);
      return self(self, joint, right_cut, end);
    }
    spare.assign(left, right);
    for (const T& waiting : spare) {
      while (right != end && less(*right, waiting)) *left++ = *right++;
      *left++ = waiting;
    }
  };
  merge(merge, first, middle, last);
}

}  // namespace detail

// A stable sort that merges only where its halves overlap. Events are recorded nearly in order, so
// it takes O(n log d), where none is more than d places from where it belongs.
template <class T, class Key>
void sort_nearly_sorted(std::vector<T>& table, Key key) {
  const auto less = [&](const T& one, const T& other) { return key(one) < key(other); };
  std::vector<T> spare;
  if (!table.empty()) detail::merge_sort(table.data(), table.data() + table.size(), less, spare);
}

}  // namespace gprof::analyzer
