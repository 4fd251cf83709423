#include "analyzer/load/parts/native_names.h"

#include <algorithm>
#include <initializer_list>

#include "analyzer/text/kernel_names.h"

namespace gprof::analyzer {
namespace {

using Words = std::initializer_list<std::string_view>;

bool has_start(std::string_view text, Words starts) {
  return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

// The length of the first of these that ends the text, or 0.
std::size_t ending_among(std::string_view text, Words endings) {
  const auto* found = std::ranges::find_if(endings, [&](auto end) { return text.ends_with(end); });
  return found == endings.end() ? 0 : found->size();
}

// PyTorch joins an operator's name and its overload's with an underscore. Most overloads begin with
// a capital; a rare one that is not listed here stays in the name.
std::string_view without_overload(std::string_view name) {
  if (const std::size_t twice = name.find("__", 1); twice != name.npos)
    return name.substr(0, twice + (name.starts_with("__") ? 2 : 1));
  for (std::size_t at = 1; at + 1 < name.size(); ++at) {
    if (name[at] == '_' && name[at + 1] >= 'A' && name[at + 1] <= 'Z') name = name.substr(0, at);
  }
  while (ending_among(name, {"grid_generator", "along_dim", "except_dim", "unique_dim"}) == 0) {
    const std::size_t overload = ending_among(
        name, {"_out",    "_grad_input", "_int",           "_dimname",  "_dim",
               "_dims",   "_dtype",      "_dtype_layout",  "_other",    "_generator",
               "_vec",    "_periodic",   "_tensor_lr",     "_self",     "_correction",
               "_source", "_stable",     "_memory_format", "_start",    "_start_step",
               "_low",    "_src",        "_value",         "_out_mode", "_using_ints"});
    if (overload == 0) break;
    name.remove_suffix(overload);
  }
  for (const std::string_view base : {"to", "sort", "topk", "lstm", "gru", "conv_transpose2d"}) {
    const std::string_view rest = name.substr(std::min(base.size(), name.size()));
    if (name.starts_with(base) && has_start(rest, {"_device", "_values", "_input", "_data"}))
      return base;
  }
  return name;
}

}  // namespace

std::string short_name(std::string_view demangled) {
  if (demangled.starts_with("_Z")) return qualified_name(demangled);
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string name;
  int depth = 0;
  for (std::string_view rest = demangled; !rest.empty();) {
    std::size_t taken = 1;
    if (rest.starts_with(kAnonymous)) {
      taken = kAnonymous.size();
    } else if (depth == 0 && (name == "operator" || name.ends_with("::operator")) &&
               rest.find_first_of("(<>[") == 0) {
      taken = rest.starts_with("()") ? 2 : std::min(rest.find_first_not_of("<>=[]"), rest.size());
      name += rest.substr(0, taken);
    } else if (rest[0] == '(' || rest[0] == '<' || rest[0] == '[') {
      ++depth;
    } else if (depth > 0) {
      depth -= rest[0] == ')' || rest[0] == '>' || rest[0] == ']' ? 1 : 0;
    } else if (rest == " const" || has_start(rest, {" const:", " const "})) {
      taken = std::string_view(" const").size();
    } else if (rest[0] != ' ' || name.ends_with("operator")) {
      name += rest[0];
    } else if (!has_start(rest, {" [", " &", " <"})) {
      name.clear();  // that was a template's return type
    }
    rest.remove_prefix(taken);
  }
  return name.empty() ? std::string(demangled) : name;
}

std::string operator_called_by(std::string_view function) {
  constexpr std::string_view kOperators = "at::_ops::";
  const std::size_t ending = ending_among(function, {"::call", "::redispatch"});
  function.remove_suffix(ending);
  if (ending == 0 || !function.starts_with(kOperators)) return {};
  return "aten::" + std::string(without_overload(function.substr(kOperators.size())));
}

std::string_view backward_node_run_by(std::string_view function) {
  constexpr std::string_view kNodes = "torch::autograd::generated::";
  const std::size_t ending = ending_among(function, {"::apply"});
  function.remove_suffix(ending);
  return ending != 0 && function.starts_with(kNodes) ? function.substr(kNodes.size()) : "";
}

bool is_plumbing(std::string_view binary, std::string_view function) {
  const std::string_view file = binary.substr(binary.rfind('/') + 1);
  if (has_start(file, {"python", "libpython", "libtorch_python", "libffi", "_ctypes", "libcupti",
                       "libgprof", "libstdc++", "__triton_launcher"})) {
    return true;
  }
  if (function.empty()) return has_start(file, {"libcuda", "libc.", "libtorch", "libc10"});
  if (has_start(function, {"at::native::", "at::cuda::", "c10::cuda::"}))
    return function.find("{lambda") != function.npos;
  return function == "_start" || function == "start_thread" ||
         has_start(function,
                   {"at::", "c10::", "torch::", "std::", "pybind11::", "__libc_start", "clone",
                    "__clone", "libcudart_static", "__cuda", "cudaLaunchKernel", "cuLaunchKernel"});
}

}  // namespace gprof::analyzer
