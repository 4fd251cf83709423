// The stacks that were sampled in one process and its children, each stored once.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "collector/format/part_writer.h"

namespace gprof::launcher {

class FrameTree {
 public:
  using Node = std::uint32_t;  // 0 for no stack

  format::StringId intern(const std::string& text);
  // The node of `frame`, whose ids are ignored, below `caller`. That of the caller itself once the
  // tree is full.
  Node add(Node caller, format::FrameRecord frame);

  // Its id in the trace. Only nodes that are asked for, and their callers, are ever written.
  std::uint32_t id_of(Node node);
  void write_new(format::PartWriter& writer);
  // For a new part, in which all that is asked for is written again.
  void forget_written();

 private:
  struct Hash {
    std::size_t operator()(const format::FrameRecord& frame) const;
  };
  struct Equal {
    bool operator()(const format::FrameRecord& one, const format::FrameRecord& other) const;
  };

  std::unordered_map<std::string, format::StringId> string_ids_;
  format::Strings new_strings_{1};
  // In these two, `caller` is a Node.
  std::unordered_map<format::FrameRecord, Node, Hash, Equal> nodes_;
  std::vector<format::FrameRecord> frames_{1};
  std::vector<format::FrameRecord> new_frames_;
  std::uint32_t last_id_ = 0;
};

}  // namespace gprof::launcher
