// The twins of scenarios/kernels.cu, and of the replay process's own kernels.
#include <algorithm>

#include "tests/collector/stand_in/machine.h"

namespace gprof::stand_in {
namespace {

using A = const Arguments&;

volatile int* integers(std::uint64_t address) {
  return reinterpret_cast<int*>(address);
}

int integer(std::uint64_t bits) {
  return static_cast<int>(bits);
}

bool add_to(std::uint64_t address, int count, int amount) {
  for (int i = 0; i < count; ++i) integers(address)[i] = integers(address)[i] + amount;
  return true;
}

bool add_checksum(A a) {
  const std::string_view bytes(reinterpret_cast<const char*>(a[0]), a[1]);
  *reinterpret_cast<std::uint64_t*>(a[2]) += std::hash<std::string_view>{}(bytes);
  return true;
}

std::uint64_t stride_of(A a) {
  return std::clamp(integer(a[2]), 1, 8);
}

// By the last two indices, which lie beyond any sample of the array's start.
std::uint64_t stride_in_memory(A a) {
  const volatile int* last = integers(a[1]) + integer(a[2]) - 1;
  return std::min(std::abs(last[0] - last[-1]), 8);
}

// Of the kernels that write a third of every so many of 1,024 floats.
Kernel third(const char* name, int stride, int step, float (*third_of)(float)) {
  const auto run = [=](A a) {
    for (int i = 0; i < 1024; i += step) {
      reinterpret_cast<float*>(a[1])[i] = third_of(reinterpret_cast<const float*>(a[0])[i]);
    }
    return true;
  };
  return {name, {8, 8}, run, [=](A) { return 30'000 * stride; }, [=](A) { return 4 * stride; }};
}

std::vector<Kernel> make_kernels() {
  const auto nothing = [](A) { return true; };
  const auto brief = [](A) { return 1000; };
  const auto divide = [](float value) { return value / 3; };
  const auto fault = [](A) {
    machine().sticky_error = CUDA_ERROR_LAUNCH_FAILED;
    return true;
  };
  return {
      third("_Z5thirdPKfPf", 8, 1, divide),
      third("_Z14third_in_orderPKfPf", 1, 1, divide),
      third("_Z16third_by_productPKfPf", 1, 1, [](float value) { return value * (1.0F / 3); }),
      third("_Z13third_roughlyPKfPf", 1, 1, [](float value) { return value * 0.333F; }),
      third("_Z13third_of_evenPKfPf", 1, 2, divide),
      {"_Z12third_faultsPKfPf", {8, 8}, fault, brief},
      {"_Z11third_hangsPKfPf", {8, 8}, [](A) { return false; }, brief},
      {"gprof_clean_cache", {8, 4}, nothing, brief},
      {"gprof_idle", {4}, nothing, brief},
      {"gprof_add_checksum", {8, 8, 8}, add_checksum, brief},
      {"empty", {}, nothing, brief},
      {"add_one", {8, 4}, [](A a) { return add_to(a[0], integer(a[1]), 1); }, brief},
      {"add_through",
       {8, 4},
       [](A a) { return add_to(*reinterpret_cast<std::uint64_t*>(a[0]), integer(a[1]), 1); },
       brief},
      {"read_strided",
       {8, 8, 4},
       nothing,
       [](A a) { return 30'000 * stride_of(a); },
       [](A a) { return 4 * stride_of(a); }},
      {"read_by_index",
       {8, 8, 4},
       nothing,
       [](A a) { return 30'000 * std::max<std::uint64_t>(1, stride_in_memory(a)); },
       [](A a) { return 4 + std::max<std::uint64_t>(1, 4 * stride_in_memory(a)); }},
      {.name = "read_column",
       .parameter_bytes = {8},
       .run = nothing,
       .duration = [](A) { return 200'000; },
       .wavefronts = 32},
      {.name = "split_by_lane",
       .parameter_bytes = {8, 4},
       .run = nothing,
       .duration = [](A) { return 100'000; },
       .splits = true},
      {"churn", {8, 4}, [](A a) { return add_to(a[0], 1, 1); }, [](A a) { return 5 * a[1]; }},
      {"churn_widely", {8, 4}, nothing, [](A a) { return 500 * a[1]; }},
      {.name = "churn_guarded",
       .parameter_bytes = {8, 4, 8},
       .run = [](A a) { return is_instrumented() || add_to(a[0], 1, 1); },
       .duration = [](A a) { return 5 * a[1]; },
       .instructions = 100},
      {"wait_for_flag",
       {8, 8, 4},
       [](A a) { return *integers(a[1]) == integer(a[2]) && add_to(a[0], 1, 1); },
       brief},
      {"wait_for_flush", {}, [](A) { return machine().has_flushed_before_whole_graph; }, brief},
      {"raise_flag",
       {8, 4},
       [](A a) { return add_to(a[0], 1, integer(a[1]) - *integers(a[0])); },
       brief},
      {"launches_kernel", {8}, nothing, [](A) { return 2'000'000; }},
      {"multiply", {8}, nothing, brief},
      {.name = "copy_between_barriers",
       .parameter_bytes = {8},
       .run = nothing,
       .duration = brief,
       .splits = true},
      {"meet", {8, 4}, nothing, brief},
      {"ncclDevKernel_AllReduce", {}, nothing, brief},
      {"say",
       {4},
       [](A a) {
         machine().pending_output += "device " + std::to_string(a[0]) + "\n";
         return true;
       },
       brief},
      {"fault", {}, fault, brief},
  };
}

}  // namespace

const Kernel* find_kernel(std::string_view name) {
  static const auto* const kernels = new std::vector(make_kernels());
  const auto found = std::ranges::find(*kernels, name, &Kernel::name);
  return found != kernels->end() ? &*found : nullptr;
}

}  // namespace gprof::stand_in
