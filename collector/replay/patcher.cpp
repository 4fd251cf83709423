#include "collector/replay/patcher.h"

#include <algorithm>

#include "collector/cubin/cubin_inspector.h"
#include "collector/cubin/instruction_traits.h"
#include "collector/replay/block_choice.h"
#include "collector/replay/tally_reader.h"

namespace gprof::replay {
namespace {

using cuda::api;

// The kernel first.
std::vector<PatchedFunction> functions_of(const store::Launch& launch, std::string_view image) {
  std::vector<PatchedFunction> functions = {{launch.kernel}};
  const auto contents = cubin::inspect_cubin(image).value_or(cubin::CubinContents{});
  const auto code = std::ranges::find(contents.kernels, launch.kernel, &cubin::KernelCode::name);
  if (code == contents.kernels.end()) return functions;
  for (const std::string& callee : code->callees) functions.push_back({callee});
  return functions;
}

format::Dim3 cluster_of(const store::Launch& launch, CUfunction function) {
  format::Dim3 cluster = launch.cluster;
  for (int axis = 0; axis < 3; ++axis) {
    int required = 0;
    api().cuFuncGetAttribute(
        &required,
        static_cast<CUfunction_attribute>(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + axis),
        function);
    cluster[axis] = std::max({cluster[axis], static_cast<std::uint32_t>(required), 1U});
  }
  return cluster;
}

// Nothing if there are too many.
std::optional<Tally::Merging> merging_in(std::string_view image,
                                         const std::vector<PatchedFunction>& functions) {
  Tally::Merging merging{};
  for (const PatchedFunction& function : functions) {
    for (const std::uint32_t at : cubin::merging_atomics(cubin::code_of(image, function.name))) {
      if (merging.count == Tally::Merging::kMost) return std::nullopt;
      merging.places[merging.count++] = function.range.start + at;
    }
  }
  std::sort(merging.places, merging.places + merging.count);
  return merging;
}

Reply too_large() {
  return {.problem = {"too-large", "it has more memory accesses and branches than can be counted"}};
}

HostTally read_from_device(CUdeviceptr tally) {
  HostTally copy{std::make_unique_for_overwrite<Tally::Sums>()};
  api().cuMemcpyDtoH.checked(copy.sums.get(), tally + offsetof(Tally, sums), sizeof(Tally::Sums));
  copy.examples.resize(std::min(copy.sums->examples_taken, Tally::kExamples));
  if (!copy.examples.empty()) {
    api().cuMemcpyDtoH.checked(copy.examples.data(), tally + offsetof(Tally, examples),
                               copy.examples.size() * sizeof(Tally::Example));
  }
  return copy;
}

}  // namespace

Patcher::Patcher(Stage& stage, CUcontext context) : stage_(stage) {
  load_patches(context);
  api().cuMemAlloc.checked(&tally_, sizeof(Tally));
}

// A copy of the module is patched, so that a graph's earlier steps run as they are.
Reply Patcher::count(const Request& request) {
  const store::Launch& launch = stage_.launch_of(request);
  const bool has_probes = request.task == Task::kPatchedSource;
  std::string image = stage_.cubin_of(launch);
  std::vector<PatchedFunction> functions = functions_of(launch, image);
  for (PatchedFunction& function : functions) {
    if (has_probes) function.blocks = cubin::add_probes(image, function.name);
  }
  CUmodule module = nullptr;
  api().cuModuleLoadData.checked(&module, image.data());
  const auto unload = [](CUmodule loaded) { api().cuModuleUnload(loaded); };
  const std::unique_ptr<CUmod_st, decltype(unload)> unloaded_at_end(module);
  CUfunction kernel = stage_.function_in(module, launch, request.carveout_percent);
  patch_module(module, has_probes);
  set_tally(kernel, tally_);
  for (PatchedFunction& function : functions) {
    function.range = find_function(module, function.name).value_or(CodeRange{});
  }

  const std::optional<Tally::Merging> merging = merging_in(image, functions);
  if (!merging) return too_large();

  const format::Dim3 cluster = cluster_of(launch, kernel);
  const std::uint64_t all = volume(launch.key.grid) / volume(cluster);
  const BlockChoice chosen =
      choose_blocks(all, (request.blocks + volume(cluster) - 1) / volume(cluster));
  const Tally::Choice choice{chosen.stride, chosen.first, {cluster[0], cluster[1], cluster[2]}};
  api().cuMemsetD8Async.checked(tally_, 0, offsetof(Tally, examples), nullptr);
  api().cuMemcpyHtoD.checked(tally_, &choice, sizeof choice);
  api().cuMemcpyHtoD.checked(tally_ + offsetof(Tally, merging), &*merging, sizeof *merging);

  stage_.prepare(request);
  stage_.copy_variables(request, module, /*into_copy=*/true);
  Stage::run(request, [&] { stage_.launch(request, kernel); });
  stage_.copy_variables(request, module, /*into_copy=*/false);

  const HostTally tally = read_from_device(tally_);
  if (tally.sums->overflowed != 0) return too_large();
  const std::uint64_t blocks = chosen.count * volume(cluster);
  auto counts = read_tally(tally, functions, warps_in(blocks, launch.key));
  if (!counts) throw cuda::Error("the counts were not those of exactly this launch");
  return {.output = stage_.output_checksum(request),
          .functions = std::move(*counts),
          .blocks = chosen.count < all ? blocks : 0};
}

}  // namespace gprof::replay
