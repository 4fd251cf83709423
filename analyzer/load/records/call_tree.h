// Stores a process's call stacks as the tree that FrameRecords make.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "analyzer/load/records/process_records.h"
#include "analyzer/model/numbering.h"

namespace gprof::analyzer {

// Frames beyond this are left out.
inline constexpr std::size_t kDeepestStack = 1024;

class CallTree {
 public:
  explicit CallTree(ProcessRecords& records) : records_(records) {}

  // Names a function, once, for frame().
  Index function(format::FrameKind kind, format::StringId name, format::StringId file,
                 std::uint32_t line);
  // The id of the frame in which `caller`, or 0 for none, called that function.
  std::uint32_t frame(std::uint32_t caller, Index function);

 private:
  ProcessRecords& records_;
  Numbering<std::uint64_t> names_;        // by name and file
  Numbering<std::uint64_t> functions_;    // by position in names_, and line
  std::vector<format::FrameKind> kinds_;  // one for each of those
  std::unordered_map<std::uint64_t, std::uint32_t> frames_;
};

}  // namespace gprof::analyzer
