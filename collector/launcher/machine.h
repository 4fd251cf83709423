// Asks this machine's driver what it has. These start CUDA in the calling process.
#pragma once

#include <optional>
#include <string>

#include "collector/format/metadata.h"

namespace gprof::launcher {

// Nothing if the driver is there, is recent enough, and has a GPU.
std::optional<format::Notice> start_driver();

// Loads CUPTI and names the first GPU's chip. Throws Failure or cuda::Error.
std::string start_first_gpu(const std::string& cupti);

}  // namespace gprof::launcher
