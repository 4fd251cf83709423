#include "collector/launcher/job.h"

#include <algorithm>
#include <string>
#include <vector>

#include "collector/inject/host.h"

namespace gprof::launcher {

std::optional<Job> find_job() {
  const std::optional<int> rank = inject::job_rank();
  const std::optional<int> ranks = inject::number_from_environment(
      {"WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"});
  if (!rank || !ranks || *ranks < 2) return std::nullopt;

  // Under torchrun only its own variables are the same on every node.
  const auto names = std::getenv("WORLD_SIZE") != nullptr
                         ? std::vector{"TORCHELASTIC_RUN_ID", "MASTER_PORT", "SLURM_JOB_ID"}
                         : std::vector{"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "PMI_JOBID",
                                       "SLURM_JOB_ID", "SLURM_STEP_ID"};
  std::string identity = std::to_string(*ranks);
  for (const char* name : names) {
    const char* value = std::getenv(name);
    identity += std::string("/") + (value != nullptr ? value : "");
    // mpirun starts its daemons as one Slurm step, and the first node's ranks outside it.
    if (value != nullptr && std::string_view(name).starts_with("PMI")) break;
  }
  constexpr int kUsualGpusOnHost = 8;
  const int on_host =
      inject::number_from_environment({"LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE",
                                       "MPI_LOCALNRANKS", "SLURM_STEP_TASKS_PER_NODE"})
          .value_or(std::min(*ranks, kUsualGpusOnHost));
  return Job{std::hash<std::string>{}(identity) | 1, *rank, *ranks, std::max(on_host, 1)};
}

}  // namespace gprof::launcher
