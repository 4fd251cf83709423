// Follows graphs' nodes through instantiation and change, for what CUPTI's records lack: the stack
// that captured each, added it or last set it, and a copy's present size.
#pragma once

#include <cstdint>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "collector/cuda/api.h"
#include "collector/inject/driver_calls.h"
#include "collector/inject/stacks/frame_tree.h"
#include "collector/inject/trace/copy_sizes.h"

namespace gprof::inject {

// Any thread may call. Nodes are known by CUPTI's ids, whose upper half is their graph's.
class GraphNodes {
 public:
  GraphNodes(Recorder& recorder, CopySizes& sizes) : recorder_(recorder), sizes_(sizes) {}

  void made(CUgraphNode node, FrameId frame);
  // A graph that is instantiated or cloned has clones of the nodes, with ids of their own.
  void cloned(CUgraphNode node, CUgraphNode original);
  void destroying(CUgraphNode node);

  // Around each call that instantiates a graph.
  static void instantiation_begins();
  void instantiation_ended(const CUpti_CallbackData& data, bool has_succeeded);

  // After a call of the kind kChangeGraph has succeeded, whose stack is `frame`.
  void changed(const DriverCall& call, const CUpti_CallbackData& data, FrameId frame);

  // Each window of --mode watch has the stacks of the graphs that can be launched in it.
  void record_all();

 private:
  struct Node {
    std::uint64_t first_id = 0;
    std::uint64_t id = 0;  // once it has been instantiated
    FrameId frame = 0;
    std::uint64_t bytes = 0;  // of a copy; 0 for any other, and at first for a nested one
    bool is_nested = false;   // in a child graph, or in a conditional node's body
    std::uint32_t changed_by = 0;
  };
  // The driver pairs two graphs' nodes by their edges. Where all of those agree, so do the pairs'
  // numbers.
  struct Layout {
    std::uint64_t graph = 0;                                  // the upper half of its nodes' ids
    std::uint64_t hash = 0;                                   // 0 if it can't be read
    std::unordered_map<std::uint64_t, std::uint64_t> copies;  // bytes, by the node's number
  };
  struct Executable {
    std::unordered_map<std::uint64_t, Node> nodes;  // by the id of the original
    Layout layout;
  };

  static Layout layout_of(CUgraph graph, bool may_have_copies);
  FrameId frame_of(std::uint64_t id);
  void set(Node& node, FrameId frame, std::uint32_t correlation);
  void resize(Node& node, std::uint64_t bytes, std::uint32_t correlation);
  void update(const CUpti_CallbackData& data);
  void set_one(const DriverCall& call, const CUpti_CallbackData& data, FrameId frame);

  Recorder& recorder_;
  CopySizes& sizes_;
  std::mutex mutex_;  // never held over a call of CUDA
  HashTable<FrameId> frames_{1 << 20};
  std::unordered_map<CUgraphExec, Executable> executables_;
};

}  // namespace gprof::inject
