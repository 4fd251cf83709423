// --measure-now: one gprof-collect asks others, through a file beside each one's replay part. So it
// reaches ranks on other hosts too.
#pragma once

#include <filesystem>

namespace gprof::launcher {

// Waits until all have done so. Returns the exit code, or throws Failure.
int ask_to_measure(const std::filesystem::path& trace);

// For the launcher that has this part. Only its own user's request counts.
bool is_asked_to_measure(const std::filesystem::path& replay_part);
void answer_request(const std::filesystem::path& replay_part);

}  // namespace gprof::launcher
