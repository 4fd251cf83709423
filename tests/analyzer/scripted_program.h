// Made-up programs whose loops are known.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <tuple>

#include "analyzer/job/job.h"
#include "tests/analyzer/generated_trace.h"

namespace gprof::testing::scripted {

// Lays GPU work end to end. Times are in microseconds.
class Program {
 public:
  explicit Program(GeneratedProcess& process) : app(process) {}

  const format::LaunchShape& shape(const std::string& name, std::uint32_t grid = 1024,
                                   std::uint32_t block = 256) {
    const auto [entry, added] = shapes_.try_emplace({name, grid, block});
    if (added) entry->second = app.shape(name, {.grid = {grid, 1, 1}, .block = {block, 1, 1}});
    return entry->second;
  }

  Program& run(const std::string& name, std::uint64_t time = 10, std::uint32_t grid = 1024,
               std::uint32_t block = 256) {
    app.launch(shape(name, grid, block), now, now + time * 1000);
    return idle(time);
  }

  Program& copy(format::CopyKind kind = format::CopyKind::kDtoH, std::uint64_t time = 10) {
    app.copy(now, now + time * 1000, {.bytes = 4, .kind = kind});
    return idle(time);
  }

  Program& idle(std::uint64_t time) {
    now += time * 1000;
    return *this;
  }

  // 380 us.
  Program& forward(std::uint32_t batch = 1024) {
    run("embed", 10, batch);
    for (int layer = 0; layer < 12; ++layer)
      run("norm", 10, batch).run("attend", 10, batch).run("mlp", 10, batch);
    return run("head", 10, batch);
  }

  // 500 us.
  Program& backward() {
    run("loss").run("head_grad");
    for (int layer = 0; layer < 12; ++layer) run("mlp_grad", 20).run("attend_grad", 20);
    return *this;
  }

  // 900 us.
  Program& train() { return forward().backward().run("adam", 20); }

  // The block of 128 is the fastest.
  Program& autotune(int trials) {
    for (const std::uint32_t block : {32, 128, 512}) {
      for (int trial = 0; trial < trials; ++trial)
        run("flush").run("tuned", block == 128 ? 100 : 300, 1024, block);
    }
    return *this;
  }

  GeneratedProcess& app;
  std::uint64_t now = 1'000'000;

 private:
  std::map<std::tuple<std::string, std::uint32_t, std::uint32_t>, format::LaunchShape> shapes_;
};

using Script = std::function<void(Program&)>;

inline std::string record(GeneratedTrace& trace, const Script& script) {
  Program program(trace.process());
  script(program);
  return trace.finish(program.now);
}

inline analyzer::Analysis analysis_of(const Script& script) {
  GeneratedTrace trace;
  return analyzer::analyze_job(record(trace, script)).analysis;
}

}  // namespace gprof::testing::scripted
