// What the name of a native function says. All but short_name() take what that returns.
#pragma once

#include <string>
#include <string_view>

namespace gprof::analyzer {

// "ns::Grid::step", from "void ns::Grid<float>::step<2>(int) const".
std::string short_name(std::string_view demangled);

// "aten::add_", from "at::_ops::add__Tensor::call". Empty for any other function.
std::string operator_called_by(std::string_view function);

// "AddmmBackward0", from "torch::autograd::generated::AddmmBackward0::apply". Likewise.
std::string_view backward_node_run_by(std::string_view function);

// Whether a library's function only passes a call on, as an interpreter or a dispatcher does.
bool is_plumbing(std::string_view binary, std::string_view function);

}  // namespace gprof::analyzer
