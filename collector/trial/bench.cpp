#include "collector/trial/bench.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "collector/cuda/device.h"
#include "collector/launcher/system/kernel_name.h"
#include "collector/replay/stopwatch.h"

namespace gprof::trial {
namespace {

using cuda::api;

constexpr std::uint64_t kStagingBytes = 16 << 20;

// The first of that model, or else the first.
std::uint32_t start_gpu(const std::string& model) {
  cuda::load_driver();
  api().cuInit.checked(0);
  int count = 0;
  api().cuDeviceGetCount.checked(&count);
  int device = 0;
  while (device < count && cuda::describe_device(device).name != model) ++device;
  if (device == count) device = 0;
  CUcontext context = nullptr;
  api().cuDevicePrimaryCtxRetain.checked(&context, device);
  api().cuCtxPushCurrent.checked(context);
  return device;
}

// Each parameter's offset and size.
std::vector<std::pair<std::size_t, std::size_t>> parameters_of(CUfunction function) {
  std::vector<std::pair<std::size_t, std::size_t>> all;
  for (std::size_t offset = 0, bytes = 0;
       api().cuFuncGetParamInfo(function, all.size(), &offset, &bytes) == CUDA_SUCCESS;) {
    all.emplace_back(offset, bytes);
  }
  return all;
}

std::string parameter_sizes(CUfunction function) {
  std::vector<std::size_t> sizes;
  for (const auto& [offset, bytes] : parameters_of(function)) sizes.push_back(bytes);
  return fmt::format("({})", fmt::join(sizes, ", "));
}

CUdeviceptr variable_in(CUmodule module, const std::string& name) {
  CUdeviceptr address = 0;
  api().cuModuleGetGlobal.checked(&address, nullptr, module, name.c_str());
  return address;
}

}  // namespace

Bench::Bench(const store::LaunchFile& file, std::optional<Edit> edit, std::uint64_t limit_ns)
    : edit_(std::move(edit)) {
  const store::KeptLaunch& kept = file.described();
  captures_.push_back(file.load(owner_.address()).capture);
  request_ = {.step = capture().steps.size() - 1,
              .carveout_percent = kept.carveout_percent,
              .limit_ns = limit_ns,
              .with_margins = true,
              .wants_output = false};
  const std::uint32_t device = start_gpu(kept.gpu);
  gpu_ = cuda::describe_device(device).name;
  replay::require_distance(kept.landmarks, device);
  stage_.emplace(device, store_, captures_);
  const store::Launch& launch = stage_->launch_of(request_);
  try {
    kept_function_ = stage_->function_in(stage_->module_of(launch), launch, kept.carveout_percent);
  } catch (const cuda::Error& error) {
    throw Refusal(fmt::format("its code is for {}, and does not load on this {}: {}",
                              kept.gpu.empty() ? "the GPU that it ran on" : kept.gpu, gpu_,
                              error.what()));
  }
  if (!edit_) return;
  api().cuMemAlloc.checked(&staging_, kStagingBytes);
  load_edit();
  find_allocations();
  find_variables();
}

void Bench::load_edit() {
  api().cuModuleLoadData.checked(&edited_module_, edit_->cubin.data());
  edited_function_ = stage_->function_in(edited_module_, edit_->launch, request_.carveout_percent);
  if (parameters_of(edited_function_) == parameters_of(kept_function_)) return;
  throw Refusal(fmt::format(
      "the edited kernel gets the kept arguments, whose sizes in bytes are {}, but it takes {}",
      parameter_sizes(kept_function_), parameter_sizes(edited_function_)));
}

// A framework puts many arrays into one allocation, so each pointer begins an area.
void Bench::find_allocations() {
  const store::Launch& launch = stage_->launch_of(request_);
  const std::vector<std::string> types = launcher::KernelName(launch.kernel).parameter_types;
  const auto parameters = parameters_of(kept_function_);
  std::map<CUdeviceptr, Area> starts;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const auto [offset, bytes] = parameters[i];
    const bool is_typed = types.size() == parameters.size() && types[i].ends_with('*');
    for (std::size_t at = offset; at + sizeof(CUdeviceptr) <= offset + bytes;
         at += sizeof(CUdeviceptr)) {
      CUdeviceptr address = 0;
      std::memcpy(&address, &launch.arguments.at(at), sizeof address);
      Area& area = starts[address];
      // Of two arguments that point to one place, the one that may write names it.
      if (!area.name.empty() && area.type.find("const") == std::string::npos) continue;
      area.name = bytes == sizeof address ? fmt::format("argument {}", i + 1)
                                          : fmt::format("argument {}, byte {}", i + 1, at - offset);
      area.type = is_typed ? types[i] : "";
    }
  }
  for (const store::Region& region : capture().regions) {
    const CUdeviceptr end = region.address + region.contents.bytes;
    auto next =
        starts.try_emplace(region.address, Area{fmt::format("memory at {:#x}", region.address)})
            .first;
    while (next != starts.end() && next->first < end) {
      Area& area = areas_.emplace_back(next->second);
      area.kept = area.edited = next->first;
      area.bytes = (++next != starts.end() ? std::min(next->first, end) : end) - area.kept;
    }
  }
  std::ranges::stable_sort(areas_, {}, &Area::name);
}

void Bench::find_variables() {
  const store::Launch& launch = stage_->launch_of(request_);
  for (const store::Variable& variable : capture().variables) {
    const auto edited = edit_->variables.find(variable.name);
    if (variable.module != launch.module) continue;
    const bool is_in_both = edited != edit_->variables.end();
    areas_.push_back({.name = "variable " + launcher::KernelName(variable.name).whole,
                      .bytes = variable.contents.bytes,
                      .kept = variable_in(stage_->module_of(launch), variable.name),
                      .edited = is_in_both ? variable_in(edited_module_, edited->second) : 0});
  }
}

void Bench::prepare(Version version, const std::vector<const Area*>& cleared) {
  stage_->prepare(request_);
  for (const Area* area : cleared)
    api().cuMemsetD8Async.checked(area->kept, 0, area->bytes, nullptr);
  for (const Area& area : areas_) {
    if (version == Version::kEdited && area.edited != 0 && area.edited != area.kept)
      api().cuMemcpyAsync.checked(area.edited, area.kept, area.bytes, nullptr);
  }
  api().cuCtxSynchronize.checked();
}

void Bench::run(Version version) {
  api().cuProfilerStart();
  replay::Stage::run(request_, [&] {
    if (version == Version::kKept) return stage_->launch(request_, kept_function_);
    replay::Stage::launch(edit_->launch, edited_function_);
  });
  api().cuProfilerStop();
}

replay::Reply Bench::time() {
  return replay::Stopwatch(*stage_).time(request_);
}

// By way of the GPU, since only that can reach what stands in for the program's pinned memory.
store::Bytes Bench::read(const Area& area, Version version) const {
  store::Bytes bytes(area.bytes);
  for (std::uint64_t at = 0; at < area.bytes; at += kStagingBytes) {
    const std::uint64_t count = std::min(kStagingBytes, area.bytes - at);
    api().cuMemcpyAsync.checked(staging_, area.in(version) + at, count, nullptr);
    api().cuMemcpyDtoH.checked(&bytes[at], staging_, count);
  }
  return bytes;
}

}  // namespace gprof::trial
