#include "tests/gui/sample_traces.h"

#include <utility>

namespace gprof::testing {
namespace {

using format::MarkerKind;

void write_source(GeneratedProcess& process, format::SourceFile source) {
  source.path = process.text("/src/app.cu");
  process.write(source);
}

// A call at `time`, and its kernel 10 us later.
void call_and_launch(GeneratedProcess& process, const format::LaunchShape& shape,
                     std::uint64_t time, std::uint64_t duration, std::uint32_t stream = 0,
                     std::uint32_t thread = kMainThread) {
  const std::uint32_t call = process.call("cuLaunchKernel", time, time + 6 * kUs, thread);
  process.launch(shape, time + 10 * kUs, time + 10 * kUs + duration,
                 {.correlation = call, .stream = stream});
}

}  // namespace

Code strided_store(std::uint32_t line) {
  Code code;
  code.line(line == 0 ? 0 : 1).plain(4).line(line).load(4, 4).store(32, 4);
  return code;
}

format::SourceFile sample_source() {
  return {.text =
              "__global__ void slow(float* out, const float* in, int n) {\n"
              "  int x = threadIdx.x, y = blockIdx.x;  // one element each\n"
              "  out[x * n + y] = in[y * n + x];\n"
              "}\n"
              "__global__ void fast(float* out) {\n"
              "  out[threadIdx.x] = 1.5f;\n"
              "}\n"};
}

std::string write_short_run(GeneratedTrace& trace, const format::SourceFile& source) {
  GeneratedProcess& app = trace.process();
  write_source(app, source);
  std::uint64_t time = 400 * kMs;
  app.copy(time + 20 * kUs, time + 900 * kUs,
           {.correlation = app.call("cuMemcpyHtoD", time, time + 910 * kUs),
            .bytes = 1 << 24,
            .kind = format::CopyKind::kHtoD});
  time += kMs;
  for (const bool slow : {true, false}) {
    const format::LaunchShape shape = app.shape(slow ? "slow" : "fast");
    app.overhead(format::OverheadKind::kMeasuring, time, time + 300 * kMs);
    app.measure(shape, slow ? strided_store(3) : Code().line(5).plain(2).line(6).store(4, 4));
    time += 300 * kMs;
    for (int launch = 0; launch < 3; ++launch, time += 500 * kUs) {
      call_and_launch(app, shape, time, (slow ? 300 : 40) * kUs + launch * kUs);
    }
  }
  call_and_launch(app, app.shape("unmeasured"), time, 10 * kUs);
  app.write(format::Skip{{}, format::kWhatSource, "budget", "the time budget was spent"});
  return trace.finish(time + 50 * kMs);
}

std::string write_two_ranks(GeneratedTrace& trace) {
  constexpr std::uint32_t kLoader = kMainThread + 1;
  constexpr std::uint32_t kSideStream = 13;
  for (const int rank : {0, 1}) {
    GeneratedProcess& app =
        trace.process({.pid = 41U + rank, .host = "here", .name = "train", .rank = rank},
                      hopper(rank == 0 ? "GPU-a" : "GPU-b"));
    app.write(format::ThreadName{kLoader, "loader"});
    const format::LaunchShape forward = app.shape("forward");
    const format::LaunchShape scatter = app.shape(rank == 0 ? "gather" : "scatter");
    if (rank == 1) app.measure(scatter, strided_store(3));
    write_source(app, sample_source());
    for (std::uint64_t step = 0; step < 40; ++step) {
      const std::uint64_t time = 10 * kMs + step * kMs + rank * 100 * kUs;
      app.marker(MarkerKind::kPush, time, "step");
      app.marker(MarkerKind::kPush, time + 10 * kUs, "forward pass");
      call_and_launch(app, forward, time + 20 * kUs, 400 * kUs);
      app.marker(MarkerKind::kPop, time + 300 * kUs);
      call_and_launch(app, scatter, time + 310 * kUs, 200 * kUs, kSideStream, kLoader);
      app.marker(MarkerKind::kPop, time + 900 * kUs);
    }
  }
  return trace.finish(60 * kMs);
}

std::string write_slow_job(GeneratedTrace& trace, int ranks, int late, std::uint64_t steps) {
  for (int rank = 0; rank < ranks; ++rank) {
    GeneratedProcess& app =
        trace.process({.pid = 41U + rank, .host = "here", .name = "train", .rank = rank},
                      hopper("GPU-" + std::to_string(rank)));
    const format::LaunchShape forward = app.shape("forward");
    const format::LaunchShape reorder = app.shape("reorder");
    const format::LaunchShape reduce = app.shape("ncclDevKernel_AllReduce_Sum_f32_RING_LL");
    for (std::uint64_t step = 0; step < steps; ++step) {
      const std::uint64_t start = (10 + step + (step > steps / 2 ? 1 : 0)) * kMs;
      const std::uint64_t stall = step == steps / 2 ? kMs : 0;
      app.copy(start, start + 20 * kUs,
               {.correlation = app.call("cuMemcpyHtoDAsync", start - 10 * kUs, start - 4 * kUs),
                .bytes = 1 << 20,
                .kind = format::CopyKind::kHtoD});
      std::uint64_t time = start + 20 * kUs + (rank == late ? stall : 0);
      call_and_launch(app, forward, time - 10 * kUs, 500 * kUs);
      time += 500 * kUs;
      if (rank == late) call_and_launch(app, reorder, time - 10 * kUs, 300 * kUs);
      if (rank == late) time += 300 * kUs;
      const std::uint32_t call = app.call("cuLaunchKernel", time - 10 * kUs, time - 4 * kUs);
      app.launch(reduce, time, start + stall + 950 * kUs, {.correlation = call});
      app.record(format::CollectiveRecord{.time = kEpoch + time - 11 * kUs,
                                          .communicator = 1,
                                          .bytes = 4 << 20,
                                          .sequence = step + 1,
                                          .correlation = call,
                                          .thread = kMainThread,
                                          .ranks = static_cast<std::uint32_t>(ranks),
                                          .kind = format::CollectiveKind::kAllReduce});
    }
  }
  return trace.finish((12 + steps) * kMs);
}

std::string write_training(GeneratedTrace& trace, std::uint64_t gemm_us, int ranks) {
  const std::string script = "/src/train.py";
  const std::string torch = "/env/lib/python3.12/site-packages/torch/";
  const std::uint64_t period = (gemm_us + 400) * kUs;
  for (int rank = 0; rank < ranks; ++rank) {
    GeneratedProcess& app = trace.process(
        {.pid = 41U + rank, .host = "here", .name = "train", .rank = ranks > 1 ? rank : -1},
        hopper("GPU-" + std::to_string(rank)));
    app.write(format::SourceFile{app.text(script),
                                 "def forward(x):\n    return layer(x)\ngraph = capture(tail)\n"
                                 "for batch in loader:\n    loss = forward(batch)\n"
                                 "    graph.replay()\n    print(loss.item())\n"});
    const auto at_line = [&](std::uint32_t line) {
      return app.stack({{"<module>", script, line}});
    };
    const std::uint32_t captured = at_line(3);
    const std::uint32_t loading =
        app.stack({{"__next__", torch + "utils/data/dataloader.py", 700}}, at_line(4));
    const std::uint32_t forward = app.stack({{"forward", script, 2},
                                             {"linear", torch + "nn/functional.py", 1700},
                                             torch_operator("aten::addmm")},
                                            at_line(5));
    const std::uint32_t replay = at_line(6);
    const std::uint32_t item = at_line(7);
    const format::LaunchShape gemm = app.shape("gemm");
    const format::LaunchShape relu = app.shape("relu");
    const format::LaunchShape scale = app.shape("scale");
    app.write(std::vector<format::NodeStackRecord>{{1, 1, captured}, {1, 2, captured}});
    for (std::uint64_t step = 0; step < 20; ++step) {
      const std::uint64_t start = 10 * kMs + step * period;
      const std::uint64_t middle = start + gemm_us * kUs;
      app.launch(gemm, start, middle,
                 {.correlation = app.call_from(forward, "cuLaunchKernel", start - 2 * kUs, start)});
      const std::uint32_t graph =
          app.call_from(replay, "cuGraphLaunch", start + 10 * kUs, start + 20 * kUs);
      app.launch(relu, middle, middle + 60 * kUs,
                 {.correlation = graph, .graph = 1, .graph_node = 1});
      app.launch(scale, middle + 60 * kUs, middle + 100 * kUs,
                 {.correlation = graph, .graph = 1, .graph_node = 2});
      app.call_from(item, "cuStreamSynchronize", start + 30 * kUs, middle + 100 * kUs);
      app.sample(start + 30 * kUs, middle + 100 * kUs, item);
      app.sample(middle + 100 * kUs, start + period - 2 * kUs, loading,
                 format::HostState::kWaitsForPeer);
    }
  }
  return trace.finish(11 * kMs + 20 * period);
}

std::string write_haystack(GeneratedTrace& trace, std::uint64_t count) {
  GeneratedProcess& app = trace.process();
  const std::uint64_t needle_ns = count * 60;
  const format::LaunchShape tiny = app.shape("tiny");
  const format::LaunchShape needle = app.shape("needle");
  app.measure(needle, strided_store(0));
  std::vector<format::KernelRecord> launches;
  for (std::uint64_t launch = 0; launch <= count; ++launch) {
    // The needle is far under a pixel wide, yet takes enough of the kernel time for a warning.
    const bool is_needle = launch == count / 3;
    const std::uint64_t start =
        kEpoch + kMs + launch * 400 * kUs + (launch > count / 3 ? needle_ns : 0);
    launches.push_back({.start = start,
                        .end = start + (is_needle ? needle_ns : 3 * kUs),
                        .shape = is_needle ? needle.id : tiny.id,
                        .stream = kDefaultStream});
    if (launches.size() == 10'000 || launch == count) app.write(std::exchange(launches, {}));
  }
  return trace.finish(2 * kMs + needle_ns + count * 400 * kUs);
}

std::string write_named(GeneratedTrace& trace, const std::string& text) {
  trace.run.command = {text};
  format::DeviceInfo device = hopper();
  device.name = text;
  GeneratedProcess& app = trace.process({.pid = 41, .host = "here", .name = text}, device);
  app.write(format::Notice{"generated", text});
  write_source(app, {.text = "\n\n" + text, .problem = text});
  const format::LaunchShape shape = app.shape(text);
  app.measure(shape, strided_store(3));
  app.marker(MarkerKind::kPush, 100 * kUs, text);
  call_and_launch(app, shape, 110 * kUs, 300 * kUs);
  app.marker(MarkerKind::kPop, 500 * kUs);
  return trace.finish();
}

}  // namespace gprof::testing
