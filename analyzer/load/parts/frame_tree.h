// Makes one tree in Trace::frames of the FrameRecords of a process's parts, with native addresses
// named and with the frames that say nothing left out.
#pragma once

#include <map>
#include <set>
#include <span>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "analyzer/load/parts/frame_namer.h"

namespace gprof::analyzer {

class FrameTree {
 public:
  // Whom a stack's native frames show to have made the call.
  enum class Caller : std::uint8_t { kUnknown, kPool, kOther };

  // As for FrameNamer.
  FrameTree(std::span<Part* const> parts, Trace& trace, TextTable& texts);

  // The position in Trace::frames of the frame with that id in parts[part], or kNone. Only frames
  // that are asked for get there, with their callers.
  Index frame(std::size_t part, std::uint32_t id);
  // Of a frame of the process's own part.
  [[nodiscard]] Caller caller(std::uint32_t id) const { return stack(0, id).caller; }
  // Whether the stacks have only offsets in that binary of the user's.
  [[nodiscard]] bool lacks_names(Index binary) const { return unnamed_.contains(binary); }

 private:
  struct Node {
    Frame frame;              // its caller is in nodes_
    Index anchor = kNone;     // itself or, for a library's function, the nearest caller that is not
    Index binary = 0;         // these two are for a library's function
    std::uint32_t tail = 0;   // how far it is from its anchor
    std::uint32_t depth = 0;  // of its anchor
    bool has_line = false;    // of the user's, here or in a caller
    Index placed = kNone;     // in Trace::frames
  };

  struct Stack {
    Index node = kNone;
    Caller caller = Caller::kUnknown;
    bool has_left_command = false;  // for Python code other than that of `python -c`
    bool is_in_archive = false;     // below the entry point of a library that was linked in
    Index last_symbol = 0;          // of the user's function in `node`, if that was the last frame
  };

  // Of one address.
  struct Symbols {
    const Part* part = nullptr;
    std::span<const format::SymbolRecord> records = {};
  };

  void index_symbols(const Part& part);
  Symbols symbols_at(Index binary, std::uint64_t address);
  [[nodiscard]] Stack stack(std::size_t part, std::uint32_t id) const;
  void push_native(Stack& stack, const Part& part, const format::FrameRecord& record);
  void push_other(Stack& stack, const Part& part, const format::FrameRecord& record);
  void push(Stack& stack, const NamedFrame& named, Index binary);
  void push_shown(Stack& stack, Frame frame);
  void push_librarys(Stack& stack, Frame frame, Index binary);
  [[nodiscard]] Node node_at(Index node) const { return node == kNone ? Node{} : nodes_[node]; }
  [[nodiscard]] std::string_view text(Index position) const {
    return std::string_view(trace_.texts[position]).substr(0, kLongestSystemName);
  }

  Trace& trace_;
  FrameNamer namer_;
  std::map<std::pair<Index, std::uint64_t>, Symbols> symbols_;  // by binary and address
  std::set<Index> unnamed_;
  std::size_t inlined_ = 0;
  std::vector<Node> nodes_;
  std::vector<std::unordered_map<std::uint32_t, Stack>> stacks_;  // by part and id
  std::map<std::tuple<Index, Index, Index, std::uint32_t, format::FrameKind>, Index> placed_;
};

}  // namespace gprof::analyzer
