// Asks this machine's driver what it has. These start CUDA in the calling process.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "collector/format/metadata.h"

namespace gprof::launcher {

// Nothing if the driver is there, is recent enough, and has a GPU.
std::optional<format::Notice> start_driver();

// Loads CUPTI and names the first GPU's chip. Throws Failure or cuda::Error.
std::string start_first_gpu(const std::string& cupti);

// Runs `work` in a process of its own, so that this one never holds a GPU. Empty if that failed.
std::string in_own_process(const std::function<std::string()>& work);

}  // namespace gprof::launcher
