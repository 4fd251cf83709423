#include "collector/launcher/requests.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <thread>

#include "collector/format/part_writer.h"
#include "collector/format/reader.h"
#include "collector/inject/host.h"
#include "collector/inject/window_schedule.h"
#include "collector/launcher/system/failure.h"

namespace gprof::launcher {
namespace {

namespace fs = std::filesystem;

bool is_ours(const fs::path& file) {
  struct stat status {};
  return ::lstat(file.c_str(), &status) == 0 && status.st_uid == ::geteuid();
}

bool has_ended(const fs::path& part) {
  return part.extension() != format::kOpenSuffix || !fs::exists(part) || format::is_abandoned(part);
}

std::vector<fs::path> parts_at_work(const fs::path& trace, format::PartRole role) {
  format::read_header(format::File(trace, O_RDONLY));
  std::vector<fs::path> parts = format::list_parts(fs::canonical(trace));
  std::erase_if(parts, [&](const fs::path& part) {
    return format::role_of(part) != role || has_ended(part);
  });
  if (!std::ranges::all_of(parts, is_ours)) {
    throw Failure("the job that is writing " + trace.string() + " is another user's");
  }
  return parts;
}

int ask_each(const std::vector<fs::path>& parts, const fs::path& trace) {
  using namespace std::chrono_literals;
  // The ranks open their windows together, at this time.
  const inject::Nanoseconds time(inject::now() + inject::kRequestLeadNs);
  const timespec stamp{time / 1s, (time % 1s).count()};
  for (const fs::path& part : parts) {
    // It must not be seen with another time.
    const fs::path draft = fs::path(part).replace_extension(std::to_string(format::random_id()));
    const std::array times = {stamp, stamp};
    ::futimens(format::File(draft, O_WRONLY | O_CREAT | O_EXCL).descriptor(), times.data());
    fs::rename(draft, request_file(part));
  }
  for (const fs::path& part : parts) {
    while (fs::exists(request_file(part)) && !has_ended(part)) std::this_thread::sleep_for(50ms);
    answer_request(part);
  }
  inject::tell_user("done; see gprof-analyze report " + trace.string());
  return 0;
}

bool is_watching(const fs::path& launcher_part) {
  bool watches = false;
  format::read_part(format::File(launcher_part, O_RDONLY), [&](format::PartId, auto&& payload) {
    if (const auto* run = std::get_if<format::RunInfo>(&payload))
      watches = run->mode == format::kModeWatch;
  });
  return watches;
}

}  // namespace

fs::path request_file(fs::path part) {
  return part.replace_extension(".asked");
}

int ask_to_measure(const fs::path& trace) {
  const std::vector<fs::path> parts = parts_at_work(trace, format::PartRole::kReplay);
  if (parts.empty()) {
    throw Failure("no job that measures is writing " + trace.string() +
                  ": it has ended, or runs with --mode trace, --mode watch or --no-replay");
  }
  return ask_each(parts, trace);
}

int ask_for_window(const fs::path& trace) {
  const std::vector<fs::path> parts = parts_at_work(trace, format::PartRole::kLauncher);
  if (parts.empty()) throw Failure("no job is writing " + trace.string() + ": it has ended");
  if (!is_watching(parts.front())) {
    throw Failure("the job that is writing " + trace.string() +
                  " has no windows: it was not started with --mode watch");
  }
  return ask_each(parts, trace);
}

bool is_asked_to_measure(const fs::path& replay_part) {
  return is_ours(request_file(replay_part));
}

void answer_request(const fs::path& replay_part) {
  ::unlink(request_file(replay_part).c_str());
}

}  // namespace gprof::launcher
