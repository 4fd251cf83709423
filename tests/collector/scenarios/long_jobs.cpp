// A job that runs until it is told to stop, and that files in its folder can change meanwhile.
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include "tests/collector/scenarios/scenario.h"

namespace gprof::scenarios {
namespace {

bool is_told(const char* file) {
  return ::access(file, F_OK) == 0;
}

// As a job's launcher that looks for GPUs.
SCENARIO(idles_until_told) {
  check(cuInit(0));
  print("running");
  wait_until([] { return is_told("stop"); });
}

SCENARIO(runs_until_told) {  // ROUNDS
  start_cuda();
  const CUdeviceptr values = zeros();
  const CUdeviceptr scratch = zeros(1 << 20);
  CUstream stream = new_stream();
  CUgraphExec graph = instantiate(capture(stream, [&] { add_one(values, 2, stream); }));
  nvtxNameCategoryA(7, "steps");
  nvtxRangePushA("the whole job");
  print("running");
  const auto deadline = std::chrono::steady_clock::now() + 1h;
  int steps = 0;
  for (; !is_told("stop") && std::chrono::steady_clock::now() < deadline; ++steps) {
    const std::string name = "step " + std::to_string(steps);
    nvtxEventAttributes_t range{NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE, /*category=*/7};
    range.messageType = NVTX_MESSAGE_TYPE_ASCII;
    range.message.ascii = name.c_str();
    nvtxRangePushEx(&range);
    launch("churn", {1024, 256, stream}, scratch, std::stoi(arguments.at(0)));
    check(cuGraphLaunch(graph, stream));
    if (is_told("change")) launch("empty", {1, 1, stream});
    check(cuStreamSynchronize(stream));
    std::this_thread::sleep_for(1ms);
    if (is_told("slow")) std::this_thread::sleep_for(30ms);  // planted: slower
    if (is_told("hang")) print("hanging");
    while (is_told("hang")) std::this_thread::sleep_for(50ms);  // planted: hang
    nvtxRangePop();
  }
  nvtxRangePop();
  int first = 0;
  check(cuMemcpyDtoH(&first, values, sizeof first));
  print(first == 2 * steps ? "right" : "wrong");
}

}  // namespace
}  // namespace gprof::scenarios
