// --with: builds the edited kernel, and has child processes compare and profile the two.
#pragma once

#include "collector/launcher/system/child_process.h"
#include "collector/store/launch_file.h"
#include "collector/trial/options.h"
#include "collector/trial/outputs.h"

namespace gprof::trial {

// Such as "transpose, grid 64x64x1, block 32x8x1".
std::string describe(const store::Launch& launch);

// For a launch of either kernel.
double limit_in_seconds(const Options& options, const store::KeptLaunch& kept);

void save_verdict(const std::string& path, const Verdict& verdict);

// With `options.repeat`, it only builds and launches the edited kernel. Throws std::runtime_error.
launcher::Ending try_edit(Options options, const store::LaunchFile& file);

}  // namespace gprof::trial
