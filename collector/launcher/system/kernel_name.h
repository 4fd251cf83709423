// The parts of a kernel's name, from its mangled form.
#pragma once

#include <string>
#include <vector>

namespace gprof::launcher {

struct KernelName {
  explicit KernelName(const std::string& mangled);

  std::string whole;  // demangled, the same from any file, and safe for a terminal
  std::string bare;   // only letters, digits and _: no namespace, template arguments or parameters
  std::vector<std::string> parameter_types;  // none for an extern "C" kernel
};

}  // namespace gprof::launcher
