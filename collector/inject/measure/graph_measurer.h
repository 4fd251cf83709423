// --measure-graphs: source counts for kernels inside graphs, in place, on a graph's second launch.
//
// CUPTI can instrument a graph only if it was also on while the graph was instantiated. Switched on
// around any other graph, it makes the launch vanish with no error. So a graph is measured only if
// we saw it instantiated, and it has not been updated since.
#pragma once

#include <map>
#include <memory>

#include "collector/inject/measure/measurement.h"

namespace gprof::inject {

void warn_of_lost_graph_launch(Session& session);

// For threads inside the gate. The caller releases the bench, if it was claimed.
class GraphMeasurer {
 public:
  struct Node {
    const KernelEntry* kernel;
    format::LaunchKey key;
  };

  GraphMeasurer(Tools tools, KernelBook& book, LaunchTimes& times, ProgramState& program)
      : tools_(tools), book_(book), times_(times), program_(program) {}

  std::unique_ptr<Measurement> before_instantiation(const CUpti_CallbackData& data);
  std::unique_ptr<Measurement> before_launch(const CUpti_CallbackData& data);
  void before_change(const DriverCall& call, const CUpti_CallbackData& data);
  void forget_graphs();

 private:
  struct Graph {
    CUcontext context;
    std::vector<Node> nodes;
    std::uint64_t launches = 0;
  };
  class Instantiation;
  class Launch;

  // False if some node makes measuring unsafe.
  bool list_kernels(CUcontext context, CUgraph graph, std::vector<Node>& nodes);
  bool add_kernel(CUcontext context, CUgraphNode node, std::vector<Node>& nodes);
  [[nodiscard]] bool affordable(const std::vector<Node>& nodes) const;
  void explain(const std::vector<Node>& nodes, const Reason& reason);

  // Claims the bench and makes the measurement, or explains why not.
  template <class Kind>
  std::unique_ptr<Measurement> begin(const CUpti_CallbackData& data,
                                     const std::vector<Node>& nodes);

  Tools tools_;
  KernelBook& book_;
  LaunchTimes& times_;
  ProgramState& program_;
  std::mutex mutex_;
  std::map<CUgraphExec, Graph> prepared_;
};

}  // namespace gprof::inject
