// Tells the user's own code from what was installed or generated. All of it goes by names and reads
// no file, so a trace reads the same on any machine. Each takes microseconds: keep the answer.
#pragma once

#include <string_view>

namespace gprof::format {

// A source file or a binary, outside installed packages, Python's own library, the toolkit, the
// system and generated code. A notebook's cell is the user's. "<string>" is not, though it is under
// `python -c`, which only the whole stack shows.
bool is_users_file(std::string_view path);

// Written by torch.compile, torch.fx, Triton or nvcc.
bool is_generated_file(std::string_view path);

// What stands as the source of a function by which a statically linked library is entered, such as
// libcufft_static.a. All that this function calls is the library's too, whatever its name or lines.
inline bool is_linked_archive(std::string_view source) {
  return source.ends_with("_static.a");
}

// An installed library's debug information names the folders of the machine that built it, so the
// binary counts too. `source` is empty where there is no line table; then the function's name shows
// what was linked in from the toolkit. That name may be mangled.
bool is_users_function(std::string_view binary, std::string_view source, std::string_view function);

// The part of nvcc's host stub that launches the kernel. Its caller has the kernel's own name.
bool is_launch_stub(std::string_view function);

// Whether nvcc named that launch stub after a function with this bare name, such as scale<float>.
bool is_stub_of(std::string_view stub, std::string_view function);

// The start of the path, to the end of the name of the installed Python package that holds it, or
// nothing.
std::string_view package_folder(std::string_view path);

}  // namespace gprof::format
