// Stacks, samples and memory by line, from generated records into the model.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "analyzer/job/job.h"
#include "analyzer/load/parts/native_names.h"
#include "analyzer/model/stacks.h"
#include "tests/analyzer/generated_trace.h"

namespace gprof::testing {
namespace {

using analyzer::Index;
using analyzer::kNone;
using analyzer::Span;
using format::FrameKind;
using ::testing::ElementsAre;

const std::string kTorch = "/v/lib/python3.12/site-packages/torch/";

StackEntry native_in(const std::string& library, const std::string& function) {
  return {.function = function, .kind = FrameKind::kNative, .binary = kTorch + "lib/" + library};
}

StackEntry own_function(const std::string& function, const std::string& file = "",
                        std::uint32_t line = 0) {
  return {function, file, line, FrameKind::kNative};
}

class HostLoading : public ::testing::Test {
 protected:
  void launch_from(std::uint32_t frame, const std::string& kernel = "_Z5scalePf") {
    const std::uint32_t call = app.call_from(frame, "cuLaunchKernel", now, now + 5);
    app.launch(app.shape(kernel), now + 10, now + 20, {.correlation = call});
    now += 100;
  }

  void load() { trace = analyzer::load_whole_job(generated.finish()).trace; }

  // The user's own have a star.
  [[nodiscard]] std::string shown(Index at) const {
    if (at == kNone) return "";
    const analyzer::Frame& frame = trace.frames[at];
    return shown(frame.caller) + (frame.is_users ? "*" : "") + trace.texts[frame.function] +
           (frame.line != 0 ? fmt::format(":{};", frame.line) : ";");
  }

  std::vector<std::string> stacks() {
    load();
    std::vector<std::string> all;
    for (const analyzer::GpuOp& op : trace.ops) all.push_back(shown(trace.stack_of(op)));
    return all;
  }

  GeneratedTrace generated;
  GeneratedProcess& app = generated.process();
  analyzer::Trace trace;
  std::uint64_t now = 100;
};

TEST(NativeNames, LoseTheirTypesAndOverloads) {
  using analyzer::short_name;
  EXPECT_EQ(short_name("void ns::Grid<float, 2>::step<2>(int (*)(int)) const"), "ns::Grid::step");
  EXPECT_EQ(short_name("(anonymous namespace)::run(int) [clone .cold]"), "run");
  EXPECT_EQ(short_name("f(int)::{lambda(int)#1}::operator()(int) const"),
            "f::{lambda#1}::operator()");
  EXPECT_EQ(short_name("A::operator<<(int)"), "A::operator<<");
  // The names are those in PyTorch's ATen/ops/*_ops.h.
  for (const auto& [symbol, name] : {std::pair{"addmm", "addmm"},
                                     {"add_Tensor", "add"},
                                     {"add__Tensor", "add_"},
                                     {"copy_", "copy_"},
                                     {"_to_copy", "_to_copy"},
                                     {"sum_dim_IntList", "sum"},
                                     {"mm_out", "mm"},
                                     {"to_dtype_layout", "to"},
                                     {"to_device", "to"},
                                     {"__and___Tensor", "__and__"},
                                     {"_foreach_add__List", "_foreach_add_"},
                                     {"take_along_dim", "take_along_dim"},
                                     {"_softmax_backward_data", "_softmax_backward_data"}}) {
    EXPECT_EQ(analyzer::operator_called_by(fmt::format("at::_ops::{}::call", symbol)),
              fmt::format("aten::{}", name));
  }
}

TEST_F(HostLoading, APyTorchStackHasItsOperatorsAndNotTheDispatcher) {
  launch_from(app.stack({{"forward", "/src/model.py", 12},
                         {"Module._call_impl", kTorch + "nn/modules/module.py", 1750},
                         {.function = "Linear", .kind = FrameKind::kModule},
                         {"forward", kTorch + "nn/modules/linear.py", 125},
                         native_in("libtorch_python.so", "_ZN5torch8autograd6linearEv"),
                         native_in("libtorch_cpu.so", "_ZN2at4_ops6linear4callEv"),
                         native_in("libtorch_cpu.so", "_ZN2at6native6linearEv"),
                         native_in("libtorch_cpu.so", "_ZN2at4_ops5addmm4callEv"),
                         native_in("libtorch_cpu.so", "_ZN3c104impl4wrap4callEv"),
                         native_in("libtorch_cpu.so", "_ZN2at4_ops5addmm10redispatchEv"),
                         native_in("libtorch_cuda.so", "_ZN2at4cuda4blas4gemmIfEEvv"),
                         native_in("libcublasLt.so.13", "cublasLtMatmul"),
                         native_in("libcublasLt.so.13", "inner"),
                         native_in("libcuda.so.1", "cuLaunchKernelEx")}));
  app.record(format::OriginRecord{app.shape("_Z5scalePf").id, app.text("libcublasLt.so.13"),
                                  format::CodeOrigin::kLibrary});
  EXPECT_THAT(stacks(), ElementsAre("*forward:12;Linear;forward:125;aten::linear;aten::addmm;"
                                    "at::cuda::blas::gemm;cublasLtMatmul;"));
  EXPECT_EQ(trace.kernels[0].operation, "aten::addmm");
  EXPECT_EQ(trace.kernels[0].origin, format::CodeOrigin::kLibrary);
  EXPECT_EQ(trace.kernels[0].binary, "libcublasLt.so.13");
  EXPECT_TRUE(trace.processes[0].has_stacks);
}

TEST_F(HostLoading, TheLineOfALaunchIsNotThatOfTheKernelsStub) {
  const StackEntry stub = own_function("__device_stub__Z5scalePf", "/tmp/tmpxft_1_a.stub.c", 14);
  const StackEntry caller = own_function("main", "/src/app.cu", 40);
  launch_from(app.stack({caller, own_function("_Z5scalePf", "/src/app.cu", 3), stub}));
  launch_from(app.stack({caller, own_function("scale", "/src/app.cu", 3), stub}));
  launch_from(app.stack({own_function("_start"), own_function("main"), own_function("_Z5scalePf"),
                         own_function("cudaLaunchKernel")}));
  // The stub of the kernel's name was a tail call.
  launch_from(app.stack({caller, own_function("scal", "/src/app.cu", 20), stub}));
  EXPECT_THAT(stacks(), ElementsAre("*main:40;", "*main:40;", "*main;", "*main:40;*scal:20;"));
}

TEST_F(HostLoading, AnAddressHasItsInlinedCallsOrElseItsOffset) {
  const auto frame = [&](std::uint32_t id, std::uint32_t caller, const char* binary) {
    app.record(format::FrameRecord{.id = id,
                                   .caller = caller,
                                   .file = app.text(binary),
                                   .kind = FrameKind::kNative,
                                   .address = id});
    return id;
  };
  launch_from(frame(4098, frame(4096, 0, "/src/app"), "/src/app"));
  launch_from(frame(4097, 0, "/src/stripped"));
  app.write_from_outside(format::Strings{1, {"/src/app", "/src/app.cu", "main", "_Z4stepv"}});
  app.write_from_outside(
      std::vector<format::SymbolRecord>{{4096, 1, 3, 2, 40}, {4096, 1, 4, 2, 9}});
  EXPECT_THAT(stacks(), ElementsAre("*main:40;*step:9;", "stripped+0x1001;"));
}

TEST_F(HostLoading, AKernelBelowTheEntryOfALinkedLibraryIsTheLibrarys) {
  using enum format::CodeOrigin;
  const auto launch_of = [&](std::uint32_t frame, const char* kernel, const char* binary) {
    launch_from(frame, kernel);
    app.record(format::OriginRecord{app.shape(kernel).id, app.text(binary), kProgram});
  };
  launch_of(app.stack({own_function("main"), own_function("cufftExecC2C", "libcufft_static.a"),
                       own_function("_Z7executev"), own_function("cudaLaunchKernel")}),
            "_Z4packv", "/src/app");
  launch_of(app.stack({own_function("main"), own_function("_Z12cufftForwardv")}), "vector_fft",
            "/src/app");
  app.record(format::FrameRecord{
      .id = 4096, .file = app.text("/src/stripped"), .kind = FrameKind::kNative, .address = 16});
  launch_of(4096, "regular_fft", "/src/stripped");
  launch_of(4096, "scale", "/src/stripped");
  EXPECT_THAT(stacks(), ElementsAre("*main;cufftExecC2C;", "*main;*cufftForward;", "stripped+0x10;",
                                    "stripped+0x10;"));
  std::vector<format::CodeOrigin> origins;
  for (const analyzer::GpuOp& op : trace.ops) origins.push_back(trace.kernel_of(op).origin);
  EXPECT_THAT(origins, ElementsAre(kLibrary, kProgram, kLibrary, kProgram));
  EXPECT_EQ(trace.kernel_of(trace.ops[0]).binary, "libcufft_static.a");
}

TEST_F(HostLoading, AnInstalledProgramIsTheUsersIfNothingElseIs) {
  launch_from(app.stack({{"<module>", "/v/bin/serve", 8},
                         {"invoke", "/v/site-packages/click/core.py", 700},
                         {"step", "/v/site-packages/server/engine.py", 31},
                         {"relu", kTorch + "nn/functional.py", 5}}));
  EXPECT_THAT(stacks(), ElementsAre("*<module>:8;invoke:700;*step:31;relu:5;"));
}

TEST_F(HostLoading, WhatFollowsAGraphBreakGoesByItsFunctionsName) {
  launch_from(app.stack({{"Net.torch_dynamo_resume_in_forward_at_9", "/src/model.py", 9},
                         {"wrapper", kTorch + "_functorch/_aot_autograd/runtime_wrappers.py", 5}}));
  EXPECT_THAT(stacks(), ElementsAre("*Net.forward:9;"));
}

TEST_F(HostLoading, ACommandIsTheUsersAndGeneratedCodeOfThatNameIsNot) {
  launch_from(app.stack({{"<module>", "<string>", 9},
                         {"step", "<string>", 2},
                         {"f", "/v/site-packages/a/b.py", 3},
                         {"launcher", "<string>", 5}}));
  EXPECT_THAT(stacks(), ElementsAre("*<module>:9;*step:2;f:3;launcher:5;"));
}

TEST_F(HostLoading, GeneratedCodeAtTheStartOfAStackIsNoCommand) {
  launch_from(app.stack({{"dynamic_func", "<string>", 4}}));
  EXPECT_THAT(stacks(), ElementsAre("dynamic_func:4;"));
}

TEST_F(HostLoading, SamplesFromOutsideJoinTheProcessInAJobOfRanks) {
  GeneratedProcess& second =
      generated.process({.pid = 42, .host = "here", .start = 500}, hopper("GPU-b"));
  launch_from(app.stack({{"first", "/src/a.py", 1}}));
  second.launch(second.shape("k"), 600, 700, {.graph = 1, .graph_node = 2});
  const std::uint32_t own = second.stack({{"main", "/src/a.py", 7}});
  second.record(format::NodeStackRecord{1, 2, own});
  second.block(610, 0, 64, own);
  second.write_from_outside(format::Strings{1, {"main", "/src/a.py"}});
  second.write_from_outside(std::vector{format::FrameRecord{own, 0, 1, 2, 7, FrameKind::kPython}});
  second.write_from_outside(std::vector<format::SampleRecord>{
      {kEpoch + 800, kEpoch + 950, 43, 43, own},
      {kEpoch + 600, kEpoch + 900, 43, 43, 999, static_cast<format::HostState>(200)}});
  EXPECT_THAT(stacks(), ElementsAre("*first:1;", "*main:7;"));
  ASSERT_EQ(trace.samples.size(), 2);
  EXPECT_EQ(trace.samples[0].span, (Span{600, 900}));
  EXPECT_EQ(trace.samples[0].frame, kNone);
  EXPECT_EQ(trace.samples[0].state, format::HostState::kUnknown);
  EXPECT_EQ(trace.samples[1].span, (Span{900, 950}));
  EXPECT_EQ(trace.samples[1].frame, trace.stack_of(trace.ops[1]));
  EXPECT_EQ(trace.threads[trace.samples[1].thread].child, 43);
  EXPECT_EQ(trace.threads[trace.samples[1].thread].process, 1);
  EXPECT_FALSE(trace.processes[0].has_samples);
  ASSERT_EQ(trace.held_blocks.size(), 1);
  EXPECT_EQ(trace.held_blocks[0].span.start, 610);
  EXPECT_EQ(trace.held_blocks[0].gpu, 1);
  EXPECT_EQ(shown(trace.held_blocks[0].frame), "*main:7;");
}

TEST_F(HostLoading, APoolsSegmentsAreNotCountedBesideItsBlocks) {
  const std::uint32_t line = app.stack({{"main", "/src/a.py", 7}});
  std::uint32_t correlation = 1000;
  for (const char* library : {"libc10_cuda.so", "libnccl.so.2"}) {
    const std::uint32_t frame = app.stack({native_in(library, "grow")}, line);
    const std::uint32_t call = app.call_from(frame, "cuMemAlloc_v2", 10, 20);
    app.record(
        format::AllocationRecord{kEpoch + 20, frame, 512, call, 0, format::MemoryKind::kDevice});
    app.record(format::StackRecord{++correlation, frame});
    app.record(format::ApiRecord{kEpoch + 70, kEpoch + 80, correlation, app.text("cuMemAlloc_v2"),
                                 kMainThread, 2});
  }
  app.block(30, 60, 100, line);
  app.refuse(90, 4096, line);
  load();
  std::vector<std::string> all;
  for (const analyzer::HeldBlock& block : trace.held_blocks)
    all.push_back(fmt::format("{} to {} {}", block.bytes, block.span.end, block.is_released));
  for (const analyzer::RefusedBlock& block : trace.refused_blocks)
    all.push_back(fmt::format("{} at {}", block.bytes, block.time));
  EXPECT_THAT(all, ElementsAre("512 to 1000000 false", "100 to 60 true", "0 at 70", "4096 at 90"));
}

TEST_F(HostLoading, AStackPastTheLimitKeepsItsInnermostFrame) {
  std::vector<format::FrameRecord> frames;
  for (std::uint32_t line = 1; line <= 5000; ++line)
    frames.push_back({line, line - 1, app.text("f"), app.text("/a.py"), line, FrameKind::kPython});
  app.write(frames);
  launch_from(5000);
  load();
  EXPECT_EQ(trace.frames.size(), 1024);
  EXPECT_EQ(analyzer::user_place(trace, trace.stack_of(trace.ops[0]))->line, 5000);
}

}  // namespace
}  // namespace gprof::testing
