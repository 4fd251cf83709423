// Kinds of kernels, the rules about a library's kernels and about memory, on generated traces.
#include <gmock/gmock.h>

#include <functional>

#include "analyzer/job/job.h"
#include "analyzer/stats/kinds/kernel_kinds.h"
#include "tests/analyzer/advice_fixture.h"

namespace gprof::testing::framework_rules_test {
namespace {

using namespace analyzer;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;
using Entries = std::vector<StackEntry>;

constexpr std::uint64_t kSteps = 40;
constexpr std::uint64_t kStepTime = 10 * kMs;
constexpr std::uint64_t kMiB = 1 << 20;
constexpr const char* kFastGemm = "nvjet_tst_128x128_64x6_2x4_h_bz_NTT";
constexpr const char* kSgemm = "ampere_sgemm_128x64_nn";
constexpr const char* kUnalignedGemm =
    "cutlass_80_tensorop_bf16_s16816gemm_bf16_64x64_32x6_tn_align1";

std::string elementwise(const std::string& functor) {
  return "void at::native::vectorized_elementwise_kernel<4, at::native::" + functor +
         "<float> >(int)";
}

StackEntry own_line(std::uint32_t line) {
  return {"forward", "/src/model.py", line};
}

StackEntry backward_node(const std::string& name) {
  return {.function = name, .kind = format::FrameKind::kBackward};
}

StackEntry installed(const std::string& file) {
  return {"forward", "/env/lib/python3.12/site-packages/" + file, 1};
}

// Each step has a healthy product of 1 ms at line 1, then whatever is added, back to back.
struct Training {
  explicit Training(const format::DeviceInfo& device = round_gpu())
      : app(generated.process({.pid = 41, .name = "python"}, device)) {
    add(kFastGemm, 1000, {own_line(1), torch_operator("aten::mm")});
  }

  void add(const std::string& kernel, std::uint64_t microseconds, const Entries& stack) {
    auto& [line, frame] = last_line;
    if (std::exchange(line, stack.front().line) != stack.front().line)
      frame = app.stack({stack.front()});
    work.emplace_back(app.shape(kernel), microseconds * kUs,
                      app.stack({stack.begin() + 1, stack.end()}, frame));
  }

  // In each step, for as many steps as `lifetime` says; 0 is for good.
  void allocate(std::uint32_t line, const std::function<std::uint64_t(std::uint64_t)>& bytes,
                std::uint64_t lifetime = 0) {
    const std::uint32_t frame = app.stack({own_line(line), torch_operator("aten::empty")});
    for (std::uint64_t step = 0; step < kSteps; ++step) {
      const std::uint64_t time = (step + 1) * kStepTime + 500 * kUs;
      if (bytes(step) > 0)
        app.block(time, lifetime == 0 ? 0 : time + lifetime * kStepTime, bytes(step), frame);
    }
  }

  void run() {
    for (std::uint64_t step = 0; step < kSteps; ++step) {
      std::uint64_t time = (step + 1) * kStepTime;
      for (const auto& [shape, duration, frame] : work) {
        app.launch(shape, time, time + duration,
                   {.correlation = app.call_from(frame, "cuLaunchKernel", time - kUs, time)});
        time += duration;
      }
    }
  }

  // "warning copy-kernel 7", for each finding of the rules in question.
  std::string judge() {
    run();
    loaded = generated.load(100 * kStepTime);
    std::erase_if(loaded.analysis.findings, [](const Finding& finding) {
      return std::string("no-tensor-cores unaligned-gemm copy-kernel unfused-kernels memory-growth")
                 .find(finding.rule) == std::string::npos;
    });
    std::string text;
    for (const Finding& finding : loaded.analysis.findings) {
      text += (text.empty() ? "" : "; ") + std::string(name_of(finding.severity)) + " " +
              std::string(finding.rule) + " " +
              std::to_string(finding.host.value_or(HostPlace{}).line);
    }
    return text;
  }

  [[nodiscard]] const Finding& top() const { return loaded.analysis.findings.at(0); }
  [[nodiscard]] double microseconds_at_stake() const {
    return static_cast<double>(top().time_at_stake.value_or(0)) / 1000 /
           static_cast<double>(loaded.analysis.steps.count);
  }

  GeneratedTrace generated;
  GeneratedProcess& app;
  std::pair<std::uint32_t, std::uint32_t> last_line;  // and its frame, which its launches share
  std::vector<std::tuple<format::LaunchShape, std::uint64_t, std::uint32_t>> work;
  Loaded loaded;
};

TEST(NoTensorCores, BlamesTheForwardLineForBothPasses) {
  Training job;
  const Entries forward = {own_line(7), installed("torch/nn/modules/linear.py"),
                           torch_operator("aten::linear")};
  Entries backward = forward;
  backward.push_back(backward_node("MmBackward0"));
  job.add(kSgemm, 400, forward);
  job.add(kSgemm, 800, backward);
  job.add(kSgemm, 10, {own_line(8), torch_operator("aten::mm")});
  ASSERT_EQ(job.judge(), "warning no-tensor-cores 7");
  EXPECT_NEAR(job.microseconds_at_stake(), 1200 - 1200 / 12., 1);
  EXPECT_THAT(job.top().advice, HasSubstr("torch.bfloat16"));
}

TEST(NoTensorCores, AdvisesOnlyWhatTheGpuHas) {
  const auto advice_on = [](std::uint32_t major, std::uint32_t minor, const std::string& name) {
    format::DeviceInfo device = round_gpu();
    std::tie(device.compute_major, device.compute_minor, device.name) =
        std::tie(major, minor, name);
    Training job(device);
    job.add(kSgemm, 400, {own_line(7), torch_operator("aten::mm")});
    return job.judge().empty() ? "" : job.top().advice;
  };
  EXPECT_THAT(advice_on(7, 0, "Tesla V100"),
              AllOf(HasSubstr("torch.float16"), Not(HasSubstr("precision"))));
  EXPECT_EQ(advice_on(7, 5, "NVIDIA GeForce GTX 1660"), "");
  EXPECT_EQ(advice_on(6, 1, "NVIDIA GeForce GTX 1080"), "");
}

TEST(NoTensorCores, SpeaksOfCublasToNativeCode) {
  Training job;
  job.add(kSgemm, 400, {{"solve()", "/src/app.cu", 9, format::FrameKind::kNative}});
  ASSERT_EQ(job.judge(), "warning no-tensor-cores 9");
  EXPECT_THAT(job.top().advice, AllOf(HasSubstr("cublasSetMathMode"), Not(HasSubstr("torch"))));
}

TEST(UnalignedGemm, IsOnlyANoteInAReadyMadeModel) {
  Training job;
  job.add(kUnalignedGemm, 600, {own_line(7), torch_operator("aten::mm")});
  job.add(kUnalignedGemm, 900,
          {own_line(8), installed("transformers/gpt2.py"), torch_operator("aten::mm")});
  job.add(kUnalignedGemm, 900, {own_line(9), torch_operator("aten::conv2d")});
  EXPECT_EQ(job.judge(), "warning unaligned-gemm 7; note unaligned-gemm 8");
  EXPECT_THAT(job.top().title, HasSubstr("multiple of 8"));
}

TEST(CopyKernel, WarnsOfTheCopiesThatTheLineAskedFor) {
  Training job;
  const std::string copy = elementwise("direct_copy_kernel_cuda");
  job.add(copy, 100,
          {own_line(7), torch_operator("aten::contiguous"), torch_operator("aten::copy_")});
  job.add(elementwise("bfloat16_copy_kernel_cuda"), 300,
          {own_line(8), torch_operator("aten::cross_entropy_loss"), torch_operator("aten::copy_")});
  job.add(copy, 200,
          {own_line(9), installed("transformers/llama.py"), torch_operator("aten::contiguous")});
  job.add(copy, 5, {own_line(10), torch_operator("aten::contiguous")});
  EXPECT_EQ(job.judge(), "warning copy-kernel 7; note copy-kernel 8; note copy-kernel 9");
  EXPECT_NEAR(job.microseconds_at_stake(), 100, 1);
}

TEST(CopyKernel, ABackwardCopyCountsIfItUndoesTheLinesOwn) {
  Training job;
  const std::string cast = elementwise("bfloat16_copy_kernel_cuda");
  job.add(cast, 200, {own_line(7), torch_operator("aten::to")});
  job.add(cast, 150, {own_line(7), backward_node("ToCopyBackward0")});
  job.add(cast, 2, {own_line(8), torch_operator("aten::to")});
  job.add(cast, 300, {own_line(8), backward_node("ToCopyBackward0")});
  ASSERT_EQ(job.judge(), "warning copy-kernel 7; note copy-kernel 8");
  EXPECT_NEAR(job.microseconds_at_stake(), 200 + 150, 1);
}

TEST(UnfusedKernels, ABackwardRowCountsOnlyForALineWithAForwardOne) {
  Training job;
  for (const std::uint32_t line : {7, 8}) {
    for (const std::string functor : {"pow_kernel", "add_kernel", "MulFunctor", "tanh_kernel"}) {
      if (line == 7 || functor == "MulFunctor")
        job.add(elementwise(functor), 20, {own_line(line), torch_operator("aten::any")});
    }
    for (const char* functor : {"tanh_kernel", "MulFunctor", "add_kernel", "pow_kernel"})
      job.add(elementwise(functor), 30, {own_line(line), backward_node("AnyBackward0")});
  }
  ASSERT_EQ(job.judge(), "warning unfused-kernels 7");
  EXPECT_NEAR(job.microseconds_at_stake(), 3 * 20 + 3 * 30, 1);
}

TEST(UnfusedKernels, ARowMayTakeSeveralLinesOfOneFunction) {
  Training job;
  job.add(elementwise("pow_kernel"), 30, {own_line(7), torch_operator("aten::pow")});
  for (const char* functor : {"mean_kernel", "add_kernel", "rsqrt_kernel"})
    job.add(elementwise(functor), 20, {own_line(8), torch_operator("aten::any")});
  job.add(elementwise("MulFunctor"), 40, {own_line(9), torch_operator("aten::mul")});
  ASSERT_EQ(job.judge(), "warning unfused-kernels 8");
  EXPECT_NEAR(job.microseconds_at_stake(), 30 + 3 * 20, 1);
}

TEST(UnfusedKernels, CopiesOfSeveralTensorsAreNoRow) {
  Training job;
  for (const std::uint32_t line : {7, 8})
    job.add(
        "void at::native::index_elementwise_kernel<4, at::native::index_copy_kernel_impl<float> "
        ">(long)",
        3, {own_line(line), torch_operator("aten::index_copy_")});
  for (const std::uint32_t line : {9, 10})
    job.add(elementwise("direct_copy_kernel_cuda"), 60 - line,
            {own_line(line), torch_operator("aten::repeat_interleave")});
  EXPECT_EQ(job.judge(), "warning copy-kernel 9; warning copy-kernel 10");
}

TEST(UnfusedKernels, ASortIsToldOfTopk) {
  Training job;
  for (const char* pass : {"Histogram", "ExclusiveSum", "Onesweep", "Onesweep"})
    job.add(std::string("at_cuda_detail::cub::DeviceRadixSort") + pass, 20,
            {own_line(7), torch_operator("aten::sort")});
  job.add(elementwise("MulFunctor"), 2, {own_line(8), torch_operator("aten::mul")});
  ASSERT_EQ(job.judge(), "note unfused-kernels 7");
  EXPECT_THAT(job.top().advice, HasSubstr("topk"));
}

TEST(UnfusedKernels, ALoopOverLargeTensorsHasNothingToGain) {
  Training job;
  for (int tensor = 0; tensor < 8; ++tensor)
    job.add(elementwise("MulFunctor"), 300, {own_line(7), torch_operator("aten::mul")});
  EXPECT_EQ(job.judge(), "");
}

TEST(UnfusedKernels, AnOptimizersLoopIsToldOfFusedOnes) {
  Training job;
  for (int tensor = 0; tensor < 20; ++tensor) {
    for (const char* functor : {"MulFunctor", "add_kernel"})
      job.add(elementwise(functor), 3,
              {own_line(7), installed("torch/optim/sgd.py"), torch_operator("aten::any")});
  }
  ASSERT_EQ(job.judge(), "warning unfused-kernels 7");
  EXPECT_THAT(job.top().advice, HasSubstr("fused=True"));
}

TEST(Kinds, GoByNameAndByStackAndAddUpOverRanks) {
  GeneratedTrace generated;
  for (const int rank : {0, 1}) {
    GeneratedProcess& app = generated.process({.pid = 41U + rank, .name = "python", .rank = rank},
                                              hopper("GPU-" + std::to_string(rank)));
    std::uint64_t time = 10 * kUs;
    const auto launch = [&](const std::string& name, std::uint64_t duration, const Entries& stack) {
      app.launch(
          app.shape(name), time, time + duration,
          {.correlation = app.call_from(app.stack(stack), "cuLaunchKernel", time - 1, time)});
      time += duration;
    };
    launch(kFastGemm, 500, {own_line(1), torch_operator("aten::mm")});
    launch(kFastGemm, 400, {own_line(2), torch_operator("aten::conv2d")});
    launch(elementwise("MulFunctor"), 300, {own_line(3), installed("torch/optim/adam.py")});
    launch(elementwise("MulFunctor"), 200,
           {own_line(3), installed("torch/optim/lbfgs.py"), own_line(4),
            installed("torch/nn/modules/module.py")});
    launch("ncclDevKernel_AllReduce_Sum_f32_RING_LL", 100, {own_line(5)});
  }
  const Job job = analyze_job(generated.finish());
  std::vector<std::pair<std::string_view, Time>> totals;
  totals.reserve(job.analysis.kinds.size());
  for (const KindTotal& total : job.analysis.kinds)
    totals.emplace_back(name_of(total.kind), total.time);
  EXPECT_THAT(totals,
              ElementsAre(Pair("gemm", 1000), Pair("convolution", 800), Pair("optimizer", 600),
                          Pair("elementwise", 400), Pair("communication", 200)));
}

TEST(MemoryGrowth, OnlyWhatPilesUpToTheEndIsALeak) {
  Training job;
  job.allocate(2, [](std::uint64_t) { return 3 * kMiB; });
  job.allocate(3, [](std::uint64_t step) { return step % 5 == 0 ? 10 * kMiB : 0; });
  job.allocate(4, [](std::uint64_t) { return 512; });                            // losses
  job.allocate(5, [](std::uint64_t step) { return step < 25 ? 8 * kMiB : 0; });  // a cache fills
  job.allocate(
      6, [](std::uint64_t) { return 8 * kMiB; }, 12);  // a ring
  job.allocate(
      7, [](std::uint64_t step) { return (step + 1) * 8 * kMiB; }, 1);  // torch.cat
  ASSERT_EQ(job.judge(), "warning memory-growth 2; warning memory-growth 3");
  const std::vector<MemoryLine>& lines = job.loaded.analysis.memory.lines;
  EXPECT_EQ(lines.at(0).growth_per_step, 3 * kMiB);
  EXPECT_EQ(lines.at(1).growth_per_step, 2 * kMiB);
  EXPECT_FALSE(job.loaded.analysis.memory.refusal);
}

TEST(MemoryGrowth, LoadingWeightsIsNoLeak) {
  Training job;
  job.work.clear();
  job.allocate(2, [](std::uint64_t) { return 3 * kMiB; });
  for (std::uint64_t step = 1; step <= kSteps; ++step)
    job.app.copy(step * kStepTime, step * kStepTime + kMs, {.kind = format::CopyKind::kHtoD});
  EXPECT_EQ(job.judge(), "");
  EXPECT_EQ(job.loaded.analysis.steps.loops.size(), 1);
}

TEST(MemoryGrowth, NamesASampledLineThatStoresTheSameVariable) {
  Training job;
  job.app.write(format::SourceFile{.path = job.app.text("/src/model.py"),
                                   .text = "y = a @ b\nh = norm(y)\nlog.append(h.sum().item())\n"
                                           "outputs.append(hidden)\nhistory.append(h[:, -1])\n"});
  job.allocate(2, [](std::uint64_t) { return 8 * kMiB; });
  for (const std::uint32_t line : {3, 4, 5})
    job.app.sample(line * kMs, line * kMs + kUs, job.app.stack({own_line(line)}));
  ASSERT_EQ(job.judge(), "warning memory-growth 2");
  EXPECT_THAT(job.loaded.analysis.findings[0].title, HasSubstr("kept at model.py:5"));
}

TEST(OutOfMemory, IsSaidFirstWithWhoHeldWhat) {
  Training job;
  job.add(kSgemm, 400, {own_line(7), torch_operator("aten::mm")});
  job.allocate(2, [](std::uint64_t) { return 1024 * kMiB; });
  job.app.block(1, 0, 512 * kMiB, job.app.stack({own_line(3)}));
  job.app.refuse((kSteps + 1) * kStepTime, 1024 * kMiB, job.app.stack({own_line(2)}));
  EXPECT_EQ(job.judge(), "warning memory-growth 2; warning no-tensor-cores 7");
  EXPECT_THAT(
      job.loaded.analysis.notices.at(0).message,
      AllOf(HasSubstr("at model.py:2, which asked for 1.00 GiB."), HasSubstr("held 40.5 GiB"),
            HasSubstr("40.0 GiB from model.py:2"), HasSubstr("512 MiB from model.py:3")));
}

TEST(OutOfMemory, AWorkspaceThatCudnnDidWithoutIsNone) {
  // The product at line 1 follows at once.
  for (const std::uint32_t line : {1, 2}) {
    Training job;
    job.app.refuse(kStepTime / 2, 1024 * kMiB,
                   line == 1 ? std::get<2>(job.work.front()) : job.app.stack({own_line(line)}));
    job.judge();
    const std::optional<MemoryRefusal>& refusal = job.loaded.analysis.memory.refusal;
    EXPECT_EQ(refusal.has_value(), line == 2);
    EXPECT_EQ(refusal && refusal->went_on, line == 2);
  }
}

// Of one launch with strided loads, and no line information.
std::string report_on(const std::string& name, format::CodeOrigin origin,
                      const std::string& binary) {
  Scenario run;
  const auto shape = run.app.shape(name);
  run.app.record(format::OriginRecord{shape.id, run.app.text(binary), origin});
  run.app.measure(shape, Code().load(32, 4), run.app.launch(shape, 0, 1000));
  run.judge();
  return run.written_by(write_text_report);
}

TEST(Origins, DecideWhoseKernelItIsWhateverItsName) {
  using enum format::CodeOrigin;
  EXPECT_THAT(report_on("cutlass_mine", kProgram, "/src/app"),
              AllOf(HasSubstr("warning [unco"), HasSubstr("-lineinfo")));
  for (const format::CodeOrigin origin : {kLibrary, kGenerated}) {
    EXPECT_THAT(report_on("blur", origin, "/usr/lib/libblur.so"),
                AllOf(HasSubstr("note [unco"), Not(HasSubstr("-lineinfo"))));
  }
  EXPECT_THAT(report_on("void cub::DeviceScanKernel<int>(int*)", kProgram, "/src/app"),
              HasSubstr("note [unco"));
}

TEST(LibraryNotes, AreLeftOutWhereNoOtherSizeWouldHelp) {
  const auto judged = [](const std::string& name) {
    Scenario run;
    run.launch(run.app.shape(name, {.grid = {8, 1, 1}}), kMs, kMs);
    return run.judge();
  };
  EXPECT_EQ(judged(kFastGemm), "note too-few-blocks");
  EXPECT_EQ(judged("void at::native::multi_tensor_apply_kernel<FusedAdamMathFunctor<float> >(int)"),
            "");
}

TEST(Report, OfManyKernelsHasDetailsOfTheUsersAndOfTheCostliest) {
  Scenario run;
  for (std::uint64_t kernel = 1; kernel <= 30; ++kernel)
    run.launch(run.app.shape("at::op" + std::to_string(kernel)), kernel * kMs, kernel * 10 * kUs);
  run.launch(run.app.shape("mine"), 40 * kMs, kUs);
  run.judge();
  EXPECT_THAT(run.written_by(write_text_report),
              AllOf(HasSubstr("\nmine\n"), HasSubstr("\nop26\n"), Not(HasSubstr("\nop25\n")),
                    HasSubstr("\nop1 "), HasSubstr("the other 25 library kernels")));
}

TEST(Advice, IsInTheKernelsLanguage) {
  const auto is_cuda = ::testing::AnyOf(HasSubstr("threadIdx"), HasSubstr("-lineinfo"));
  Scenario run;
  const auto shape = run.app.shape("scale");
  run.app.measure(shape, Code().line(3).load(32, 4), run.app.launch(shape, 0, 1000));
  run.judge();
  EXPECT_THAT(run.top().advice, is_cuda);
  run.loaded.trace.sources.at(0).path = "/src/scale.py";
  EXPECT_THAT(analyze(run.loaded.trace).findings.at(0).advice,
              AllOf(HasSubstr("tl.arange"), Not(is_cuda)));

  EXPECT_THAT(
      report_on("_ZN8__main__4rowsB2v1B6cw51cXE5ArrayIfLi2EE", format::CodeOrigin::kProgram, ""),
      AllOf(HasSubstr("cuda.grid"), HasSubstr("lineinfo=True"), Not(is_cuda)));
}

TEST(OperatorRanges, HaveOneRowForEachOperator) {
  Scenario run;
  std::uint64_t time = 0;
  for (const char* text : {"aten::mm, seq = 1, op_id = 5, sizes = [[2, 2]]", "aten::mm, op_id = 6",
                           "load, then train"}) {
    run.app.marker(format::MarkerKind::kPush, time += 10, text);
    run.app.marker(format::MarkerKind::kPop, time += 100);
  }
  run.judge();
  std::vector<std::pair<std::string, Time>> rows;
  for (const RangeTotal& total : run.loaded.analysis.activity.ranges)
    rows.emplace_back(run.loaded.trace.texts[total.text], total.total.value_or(0));
  EXPECT_THAT(rows, ElementsAre(Pair("aten::mm", 200), Pair("load, then train", 100)));
}

}  // namespace
}  // namespace gprof::testing::framework_rules_test
