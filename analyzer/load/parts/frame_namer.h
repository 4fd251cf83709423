// Gives the frames of one process their names and kinds, and says which are the user's.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <unordered_map>

#include "analyzer/load/parts/part.h"
#include "analyzer/model/renumbering.h"

namespace gprof::analyzer {

struct NamedFrame {
  enum class Role : std::uint8_t {
    kShown,
    kPlumbing,
    kLibrarys,    // a native function, which is shown only near the end of a stack
    kKernelStub,  // the function that nvcc gives the kernel's own name and line
    kLaunchStub,  // what that one calls
  };

  Frame frame;  // without its caller
  Role role = Role::kShown;
  Index symbol = 0;  // its name as it was recorded
};

// All names are positions in Trace::texts.
class FrameNamer {
 public:
  // The first part is the process's own, whose kernels are in the trace.
  FrameNamer(std::span<Part* const> parts, Trace& trace, TextTable& texts);

  NamedFrame native(Index binary, Index function, Index source, std::uint32_t line);
  NamedFrame unnamed(Index binary, std::uint64_t address);
  NamedFrame other(format::FrameKind kind, Index function, Index file, std::uint32_t line);
  bool is_users(Index file);
  // Whether the process ran `python -c`, whose file has the name that generated code has too.
  [[nodiscard]] bool may_be_command(Index file) const;

 private:
  void find_program(std::span<Part* const> parts);
  NamedFrame describe_native(Index binary, Index function, Index source);
  Index clipped(Index text);

  const Trace& trace_;
  TextTable& texts_;
  std::set<std::string> kernels_;  // demangled
  std::string program_;  // the installed package that stands for the user's code, if one does
  bool has_command_ = false;
  std::unordered_map<Index, bool> users_files_;
  std::map<std::tuple<Index, Index, Index>, NamedFrame> natives_;
};

}  // namespace gprof::analyzer
