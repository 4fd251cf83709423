// The nodes of each executable graph, as the program has last set them.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "collector/inject/capture/graph_reader.h"
#include "collector/inject/capture/snapshot.h"

namespace gprof::inject {

// What each launch of a graph needs to know.
struct GraphSummary : GraphClasses {
  bool may_wait = false;
  bool prints = false;
};

// Any thread may call.
class GraphBook {
 public:
  struct Launch {
    std::shared_ptr<const GraphSummary> summary;  // null if its nodes are not known
    std::uint64_t number = 0;                     // since it was instantiated
    bool is_new = false;                          // one of its kernels has never been launched so
  };

  explicit GraphBook(ClassBook& classes) : classes_(classes) {}

  // For a call that has built, instantiated or changed a graph.
  void call_ended(const DriverCall& call, const CUpti_CallbackData& data);
  void forget(CUgraphExec executable);

  Launch launched(CUgraphExec executable);
  std::vector<LaunchClass*> wanted_classes(CUgraphExec executable);
  // With no steps if its nodes are not known.
  Draft draft_of(CUgraphExec executable, CUcontext context);

 private:
  struct Graph {
    std::vector<GraphNode> nodes;  // in an order in which they can run
    std::multimap<CUgraphNode, std::size_t> positions;
    std::shared_ptr<const GraphSummary> summary;  // null after a change
    std::uint64_t launches = 0;
    std::uint64_t updates = 0;
  };

  GraphReader reader_in(CUcontext context);
  void node_added(const CUpti_CallbackData& data);
  void set_nodes(CUgraphExec executable, std::vector<GraphNode> nodes);
  void update(CUgraphExec executable, CUgraph from, CUcontext context);
  void change_node(const DriverCall& call, const CUpti_CallbackData& data);

  ClassBook& classes_;
  std::mutex mutex_;  // never held over a driver call
  std::map<CUgraphExec, Graph> graphs_;
  std::map<CUgraphNode, std::vector<CUgraph>> bodies_;
};

}  // namespace gprof::inject
