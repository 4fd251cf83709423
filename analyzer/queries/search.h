// Finds events by name.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analyzer/queries/navigation.h"

namespace gprof::analyzer {

// Matches any part of a name as it is shown, in any case, and of a kernel's whole name too.
class NameFilter {
 public:
  // O(names). Empty text matches everything.
  NameFilter(const EventTables& tables, std::string_view text);

  [[nodiscard]] bool matches(EventRef event) const;  // O(1)
  [[nodiscard]] bool matches_frame(Index frame) const { return frames_[frame]; }

 private:
  [[nodiscard]] bool matches(const Stretch& stretch) const;

  EventTables tables_;
  std::vector<bool> frames_;
  std::vector<bool> kernels_;
  std::vector<bool> texts_;
  std::vector<bool> copies_;  // these six are by kind
  std::vector<bool> steps_;
  std::vector<bool> causes_;
  std::vector<bool> states_;
  std::vector<bool> overheads_;
  std::vector<bool> migrations_;
  bool memsets_;
};

struct SearchResult {
  std::uint64_t matches = 0;
  std::uint64_t number = 0;  // of `event` among them, counting from 1
  std::optional<EventRef> event;
};

// The next match in time after `from`, or before it. It goes round at the ends, and with no `from`
// starts at one. Events with invalid times have no place, and are not found. O(events).
SearchResult find_event(const EventTables& tables, const NameFilter& filter,
                        std::optional<EventRef> from, bool backwards);

}  // namespace gprof::analyzer
