// One process's work on one GPU, in the order in which it was launched.
#pragma once

#include <cstdint>
#include <vector>

namespace gprof::loops {

using Position = std::uint32_t;  // in Sequence::launches

enum class Role : std::uint8_t { kKernel, kOptimizer, kUpload, kDownload, kOtherTransfer };

// A kernel with one shape and machine code, or a kind of copy.
struct Form {
  std::uint32_t name = 0;   // a small number, which all forms of a kernel share
  std::uint64_t build = 0;  // differs with the code or the block, but not with the grid
  Role role = Role::kKernel;
  std::uint32_t stream = 0;  // of its first launch

  [[nodiscard]] bool is_kernel() const { return role <= Role::kOptimizer; }
};

// There is one for each launch of a trace, so it is small.
struct Launch {
  std::int64_t start = 0;
  float duration = 0;
  std::uint32_t form : 29 = 0;
  bool continues_graph : 1 = false;  // it is of the same launch of a graph as the one before
  bool follows_wait : 1 = false;     // the host has waited for the GPU since the one before
  bool is_trial : 1 = false;         // of an autotuner
};

struct Stretch {
  Position begin = 0;
  Position end = 0;

  [[nodiscard]] Position size() const { return end - begin; }
};

struct Sequence {
  std::vector<Form> forms;
  std::uint32_t names = 0;  // above every Form::name
  std::vector<Launch> launches;

  [[nodiscard]] const Form& form_at(Position at) const { return forms[launches[at].form]; }
};

}  // namespace gprof::loops
