// Reads a loaded binary's dynamic symbols, and redirects its calls of them.
#pragma once

#include <string_view>

#include "collector/inject/stacks/loaded_binary.h"

namespace gprof::inject {

bool links_to(const LoadedBinary& binary, std::string_view library);

// `id` has its bytes.
bool has_build_id(const LoadedBinary& binary, std::string_view id);

// 0 unless the binary exports it.
Address exported_by(const LoadedBinary& binary, std::string_view symbol);

// What its calls of that reach. 0 if it has none, or the loader has yet to bind them.
Address imported_by(const LoadedBinary& binary, std::string_view symbol);

// Makes the calls of `symbol` that go through the binary's GOT reach `replacement`. False if there
// are none, or they are bound to another function than `original`.
bool redirect_calls(const LoadedBinary& binary, std::string_view symbol, Address original,
                    Address replacement);

}  // namespace gprof::inject
