// The parallel job that this launcher is a rank of, as mpirun, srun or torchrun describe it.
#pragma once

#include <cstdint>
#include <optional>

namespace gprof::launcher {

struct Job {
  std::uint64_t key = 0;  // the same for all its ranks, and never 0
  int rank = 0;
  int ranks = 0;
  int ranks_on_host = 0;  // a guess where the job does not say
};

// Nothing outside a job of two or more ranks.
std::optional<Job> find_job();

}  // namespace gprof::launcher
