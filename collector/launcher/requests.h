// --measure-now and --now: one gprof-collect asks others, through a file beside a part of each.
// So it reaches ranks on other hosts too.
#pragma once

#include <filesystem>

namespace gprof::launcher {

// These wait until all have done so. They return the exit code, or throw Failure.
int ask_to_measure(const std::filesystem::path& trace);
int ask_for_window(const std::filesystem::path& trace);

std::filesystem::path request_file(std::filesystem::path part);

// For the launcher that has this part. Only its own user's request counts.
bool is_asked_to_measure(const std::filesystem::path& replay_part);
void answer_request(const std::filesystem::path& replay_part);

}  // namespace gprof::launcher
