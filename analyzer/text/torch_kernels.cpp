#include "analyzer/text/torch_kernels.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

namespace gprof::analyzer {
namespace {

using NameWords = std::span<const std::string>;
using Renaming = std::pair<std::string_view, std::string_view>;

// The first that a name has is its type: the later ones also serve for sums, scalars and indices.
constexpr auto kTorchTypes = std::to_array<Renaming>({{"Float8_e4m3fn", "e4m3"},
                                                      {"Float8_e5m2", "e5m2"},
                                                      {"complex", "complex"},
                                                      {"BFloat16", "bf16"},
                                                      {"Half", "f16"},
                                                      {"float", "f32"},
                                                      {"double", "f64"},
                                                      {"long", "i64"},
                                                      {"bool", "bool"},
                                                      {"<int", "i32"}});

constexpr auto kOperationNames =
    std::to_array<Renaming>({{"direct_copy", "copy"},
                             {"copy_device_to_device", "copy"},
                             {"bfloat16_copy", "to_bf16"},
                             {"float16_copy", "to_f16"},
                             {"bfloat16tofloat32_copy", "to_f32"},
                             {"float16tofloat32_copy", "to_f32"},
                             {"pow_tensor_scalar", "pow"},
                             {"clamp_scalar", "clamp"},
                             {"norm_two", "norm"},
                             {"welford", "variance"},
                             {"normal_and_transform", "random_normal"},
                             {"uniform_and_transform", "random_uniform"},
                             {"arg_max", "argmax"},
                             {"arg_min", "argmin"},
                             {"multiplies", "mul"},
                             {"divides", "div"},
                             {"plus", "add"},
                             {"minus", "sub"}});

template <std::size_t N>
const Renaming* renaming_of(const std::array<Renaming, N>& table, std::string_view word) {
  const auto found = std::ranges::find(table, word, &Renaming::first);
  return found == table.end() ? nullptr : &*found;
}

bool has_word(NameWords words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

// "gelu_backward", from GeluBackwardCUDAKernelImpl.
std::string operation_named(std::string_view functor) {
  constexpr auto kFiller =
      std::to_array<std::string_view>({"cuda", "functor", "impl", "kernel", "op", "ops", "launch",
                                       "on", "self", "other", "out", "math", "internal"});
  std::string operation;
  for (const std::string_view piece : pieces_of(functor)) {
    const std::string small = in_small_letters(piece);
    if (std::ranges::count(kFiller, small) == 0)
      operation += (operation.empty() ? "" : "_") + small;
  }
  const Renaming* renamed = renaming_of(kOperationNames, operation);
  return renamed != nullptr ? std::string(renamed->second) : operation;
}

// That of the first functor that does not merely wrap another.
std::string first_operation(NameWords words) {
  constexpr auto kWrappers = std::to_array<std::string_view>(
      {"AUnaryFunctor", "BUnaryFunctor", "BinaryFunctor", "ReduceOp", "func_wrapper_t",
       "gpu_kernel", "gpu_index_kernel", "binary_internal", "TensorIterator", "TensorList",
       "FusedOptimizerTensorList", "OpaqueType", "_GLOBAL__N"});
  for (const std::string& word : words) {
    const auto wraps = [&](std::string_view wrapper) { return word.starts_with(wrapper); };
    if (pieces_of(word).size() < 2 || std::ranges::any_of(kWrappers, wraps) ||
        renaming_of(kTorchTypes, word) != nullptr) {
      continue;
    }
    if (std::string operation = operation_named(word); !operation.empty()) return operation;
  }
  return {};
}

// One kernel for a list of tensors: BinaryOpScalarFunctor<float, 1, 1, 0>, std::multiplies<float>.
void describe_foreach(NameWords words, TorchKernel& kernel) {
  const std::string functor = kernel.operation;
  const auto applied = std::ranges::find_if(
      words, [](const std::string& word) { return renaming_of(kOperationNames, word) != nullptr; });
  const auto generic = std::ranges::find_if(words, [](const std::string& word) {
    return word.ends_with("Functor") && has_any(word, {"Op"});
  });
  if (applied != words.end()) {
    kernel.operation = (functor.starts_with("pointwise") ? "addc" : "") + operation_named(*applied);
  } else if (generic != words.end()) {
    // Such as Sqrt or LerpFunctor.
    const auto own = std::find_if(generic + 1, words.end(), [](const std::string& word) {
      return word.front() >= 'A' && word.front() <= 'Z' &&
             renaming_of(kTorchTypes, word) == nullptr;
    });
    if (own != words.end() && !own->starts_with("Tensor")) kernel.operation = operation_named(*own);
  }
  if (!kernel.operation.starts_with("fused")) kernel.operation.insert(0, "foreach_");
  if (functor.starts_with("binary_scalar"))
    kernel.traits.emplace_back(functor.ends_with("list") ? "scalars" : "scalar");
}

void describe_elementwise(std::string_view generic, NameWords words, TorchKernel& kernel) {
  if (has_word(words, "AUnaryFunctor") || has_word(words, "CUDAFunctorOnSelf_add"))
    kernel.traits.emplace_back("scalar");
  if (has_word(words, "BUnaryFunctor") || has_word(words, "CUDAFunctorOnOther_add"))
    kernel.traits.emplace_back("scalar2");
  const bool casts = has_word(words, "LoadWithCast");
  if (casts && kernel.operation == "copy" && !kernel.traits.empty()) {
    // Its name has the type that it writes, and it reads any.
    kernel.operation = "to_" + kernel.traits.front();
    kernel.traits.clear();
  } else if (casts) {
    kernel.traits.emplace_back("cast");
  }
  if (generic == "elementwise_kernel" || has_word(words, "OffsetCalculator")) {
    kernel.traits.emplace_back("strided");
  } else if (generic == "unrolled_elementwise_kernel" && !casts) {
    kernel.traits.emplace_back("unrolled");
  }
}

}  // namespace

std::string torch_type(const NameParts& parts) {
  // A kernel that only moves its elements knows just their size.
  const auto opaque = std::ranges::find(parts.words, "OpaqueType");
  if (opaque != parts.words.end() && opaque + 1 != parts.words.end())
    return opaque[1].substr(0, opaque[1].find('u')) + "B";
  for (const auto& [word, type] : kTorchTypes) {
    if (has_any(parts.arguments, {word}) ||
        (parts.arguments == "<...>" && has_word(parts.words, word)))
      return std::string(type);
  }
  return {};
}

std::optional<TorchKernel> torch_kernel(const NameParts& parts, std::string_view called_by) {
  const std::string generic = parts.qualified.substr(parts.qualified.rfind(':') + 1);
  const bool is_elementwise = has_any(generic, {"elementwise_kernel"});
  const bool is_foreach = generic == "multi_tensor_apply_kernel";
  const bool is_random = generic == "distribution_elementwise_grid_stride_kernel";
  const auto own = std::ranges::find(parts.words, generic);
  if (!has_word(parts.words, "native") || own == parts.words.end() ||
      (!is_elementwise && !is_foreach && !is_random && generic != "reduce_kernel")) {
    return std::nullopt;
  }
  const NameWords words(own + 1, parts.words.end());
  TorchKernel kernel{.operation = first_operation(words)};
  // ReLU is a clamp, and its backward pass a threshold.
  const bool misleads =
      kernel.operation.empty() || kernel.operation == "threshold" || kernel.operation == "clamp";
  if (misleads && called_by.starts_with("aten::")) {
    called_by.remove_prefix(called_by.find(':') + 2);
    if (kernel.operation.empty() || has_any(called_by, {"relu", kernel.operation}))
      kernel.operation = called_by.substr(0, called_by.find_last_not_of('_') + 1);
  }
  if (kernel.operation.empty()) return std::nullopt;
  if (std::string type = torch_type(parts); !type.empty()) kernel.traits.push_back(std::move(type));
  if (is_foreach) describe_foreach(words, kernel);
  if (is_elementwise) describe_elementwise(generic, words, kernel);
  return kernel;
}

}  // namespace gprof::analyzer
