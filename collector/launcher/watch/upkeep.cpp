#include "collector/launcher/watch/upkeep.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <iterator>
#include <sstream>
#include <utility>

#include "collector/format/metadata_json.h"
#include "collector/format/user_code.h"
#include "collector/inject/host.h"
#include "collector/inject/own_thread.h"
#include "collector/inject/window_schedule.h"
#include "collector/launcher/symbols/host_names.h"
#include "collector/launcher/system/installation.h"
#include "collector/launcher/system/own_process.h"

namespace gprof::launcher {
namespace {

using namespace std::chrono_literals;

constexpr inject::Nanoseconds kUpkeepPeriod = 500ms;
// The sampler opens its part of a window by then, if it has anything to write.
constexpr inject::Nanoseconds kTimeForSamples = 1s;
constexpr inject::Nanoseconds kLongestWaitForSamples = 10s;
// A window stays open as long as a kernel of it runs, and who asked must not wait for ever.
constexpr inject::Nanoseconds kLongestWaitForAWindow = 30s;

constexpr int kTriesForASummary = 3;
constexpr std::size_t kMostNameParts = 8;

// Signals to the job are for the program, whether they go to its group or to each of its processes.
void work_behind_the_program() {
  constexpr int kLowPriority = 10;
  ::setpriority(PRIO_PROCESS, 0, kLowPriority);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigset_t blocked;
  ::sigfillset(&blocked);
  ::sigdelset(&blocked, SIGALRM);
  ::sigprocmask(SIG_SETMASK, &blocked, nullptr);
}

// The latest may know less than the first few did, since a binary or a source may have changed.
void remove_surplus_names(std::vector<PartFile> names) {
  if (names.size() < kMostNameParts) return;
  std::ranges::sort(names, {}, [](const PartFile& part) {
    std::error_code gone;
    return std::filesystem::last_write_time(part.path, gone);
  });
  for (std::size_t at = kMostNameParts - 1; at < names.size(); ++at) names[at].remove();
}

// All that naming adds something to. Reading a framework's symbols again would be dear.
std::set<std::size_t> frames_to_name(const std::map<format::PartId, RecordedStacks>& parts) {
  std::set<std::size_t> hashes;
  for (const auto& [id, part] : parts) {
    std::map<format::StringId, bool> files;
    for (const auto& [frame, ends_a_stack] : part.frames) {
      const std::string& path = part.text(frame.file);
      const auto [has_lines, is_new] = files.try_emplace(frame.file);
      if (is_new)
        has_lines->second = format::is_users_file(path) || format::is_generated_file(path);
      if (!has_lines->second && frame.kind != format::FrameKind::kNative) continue;
      hashes.insert(std::hash<std::string>()(
          fmt::format("{} {} {} {}", part.process, frame.address, frame.line, path)));
    }
  }
  return hashes;
}

}  // namespace

Upkeep::Upkeep(const inject::Settings& settings, SourceExtent source, int ranks)
    : settings_(settings), source_(source), history_(settings, ranks) {}

void Upkeep::start(std::function<MountsOfProcesses()> mounts) {
  try {
    thread_ = inject::start_own_thread([this, mounts = std::move(mounts)] { run(mounts); });
  } catch (const std::system_error& error) {
    failure_ = error.what();
  }
}

void Upkeep::stop() {
  is_to_stop_ = true;
  if (thread_.joinable()) thread_.join();
}

void Upkeep::run(const std::function<MountsOfProcesses()>& mounts) {
  const std::filesystem::path folder =
      format::parts_folder(settings_.trace) / settings_.rank_folder;
  std::vector<std::filesystem::path> listed;
  std::uint64_t earliest_waiting = UINT64_MAX;
  while (!is_to_stop_) {
    for (auto slept = 0ms; slept < kUpkeepPeriod && !is_to_stop_; slept += 50ms)
      std::this_thread::sleep_for(50ms);
    // Between windows it opens no part.
    const std::vector<std::filesystem::path> parts = format::list_parts_below(folder);
    if (std::exchange(listed, parts) != parts || earliest_waiting != UINT64_MAX)
      earliest_waiting = tend(mounts, /*is_last=*/false);
    answer_request(earliest_waiting);
  }
}

std::vector<format::Notice> Upkeep::finish(const MountsOfProcesses& mounts) {
  tend([&] { return mounts; }, /*is_last=*/true);
  ::unlink((format::parts_folder(settings_.trace) / settings_.window_request).c_str());
  std::vector<format::Notice> notices;
  if (naming_failed_) notices.push_back(unnamed_code());
  if (!failure_.empty())
    notices.push_back({"no-summary", "Some windows have no summary: " + failure_ + "."});
  return notices;
}

std::uint64_t Upkeep::tend(const std::function<MountsOfProcesses()>& mounts, bool is_last) {
  std::uint64_t earliest_waiting = UINT64_MAX;
  try {
    Processes processes = list_own_parts(settings_);
    std::vector<std::pair<format::PartId, format::PartId>> ready;
    for (const auto& [id, process] : processes) {
      for (const auto& [part, window] : process.windows) {
        if (summarized_.contains(part)) continue;
        const bool is_over = window.events.is_over();
        const std::uint64_t now = inject::now();
        const inject::Nanoseconds age(
            is_over ? now - over_since_.try_emplace(part, now).first->second : 0);
        const bool has_samples = std::ranges::all_of(window.samples, &PartFile::is_over);
        if (is_over &&
            (is_last || age >= (has_samples ? kTimeForSamples : kLongestWaitForSamples))) {
          ready.emplace_back(id, part);
        } else {
          earliest_waiting = std::min(earliest_waiting, window.info.start);
        }
      }
    }
    if (settings_.takes_stacks && (is_last || !ready.empty())) {
      name_frames(processes, mounts(), is_last);
      processes = list_own_parts(settings_);
    }
    for (const auto& [id, part] : ready) {
      if (is_to_stop_ && !is_last) return earliest_waiting;
      const WindowFiles& window = processes.at(id).windows.at(part);
      bool is_done = summarize(processes.at(id), window);
      while (!is_done && is_last) is_done = summarize(processes.at(id), window);
      if (!is_done) earliest_waiting = std::min(earliest_waiting, window.info.start);
    }
    if (!ready.empty()) delete_old(processes);
    if (is_last) history_.finish();
  } catch (const std::exception& error) {
    failure_ = error.what();
  }
  return earliest_waiting;
}

void Upkeep::name_frames(const Processes& processes, const MountsOfProcesses& mounts,
                         bool is_last) {
  const auto read = [&](const format::PayloadSink& sink, const format::ReadOptions& options) {
    for (const auto& [id, process] : processes) {
      for (const auto& [part, window] : process.windows) {
        window.events.read(sink, options);
        for (const PartFile& samples : window.samples) samples.read(sink, options);
      }
      if (process.own) process.own->read(sink, options);
    }
  };
  // It answers with the frames that it has named, after one letter.
  std::istringstream answer(in_own_process([&] {
    work_behind_the_program();
    const std::map<format::PartId, RecordedStacks> stacks = read_stacks(read, mounts);
    const std::set<std::size_t> frames = frames_to_name(stacks);
    if (!is_last && std::ranges::includes(named_, frames)) return std::string("=");
    write_host_names(stacks, settings_, source_, settings_.run_start);
    return fmt::format("+{}", fmt::join(frames, " "));
  }));
  const int outcome = answer.get();
  naming_failed_ = !answer;
  if (outcome != '+') return;
  named_ = {std::istream_iterator<std::size_t>(answer), {}};
  for (const auto& [id, process] : processes) remove_surplus_names(process.names);
}

// False if it is to be tried again.
bool Upkeep::summarize(const ProcessFiles& process, const WindowFiles& window) {
  std::vector<std::string> words = {analyzer_program(), "summarize-window", "--"};
  if (process.own) words.push_back(process.own->path);
  words.push_back(window.events.path);
  for (const auto* parts : {&window.samples, &process.names}) {
    for (const PartFile& part : *parts) words.push_back(part.path);
  }
  const std::string answer = output_of_own_program(words, work_behind_the_program);
  format::WindowSummary summary;
  try {
    summary = format::from_json_text<format::WindowSummary>(answer);
  } catch (const format::TraceError&) {
    if (++failed_tries_[window.info.part()] < kTriesForASummary) return false;
    failure_ = "gprof-analyze failed on them, or was stopped";
  }
  const format::WindowInfo& info = window.info;
  std::tie(summary.process, summary.number, summary.start, summary.asked) =
      std::tie(info.process, info.number, info.start, info.asked);
  over_since_.erase(info.part());
  failed_tries_.erase(info.part());
  summarized_.insert(info.part());
  history_.add(summary);
  return true;
}

void Upkeep::delete_old(const Processes& processes) {
  std::set<format::PartId> running;
  for (const auto& [id, process] : processes) {
    if (process.own && !process.own->is_over()) running.insert(id);
  }
  const std::set<format::PartId> kept = windows_to_keep(history_.summaries(), summarized_, running);
  for (const auto& [id, process] : processes) {
    std::size_t left = process.windows.size();
    for (const auto& [part, window] : process.windows) {
      if (kept.contains(part) || !summarized_.contains(part)) continue;
      window.events.remove();
      for (const PartFile& samples : window.samples) samples.remove();
      summarized_.erase(part);
      --left;
    }
    for (const PartFile& samples : process.stray_samples) samples.remove();
    // A script may start thousands of processes, one after another.
    if (left > 0 || !process.own || running.contains(id)) continue;
    process.own->remove();
    for (const PartFile& names : process.names) names.remove();
  }
  history_.keep_within_bound(summarized_);
}

void Upkeep::answer_request(std::uint64_t earliest_waiting) {
  const std::optional<std::uint64_t> stamp = inject::time_of_request(settings_);
  if (!stamp) return;
  const std::uint64_t now = inject::now();
  if (std::exchange(request_stamp_, *stamp) != *stamp) request_seen_ = now;
  const std::uint64_t end = request_seen_ + inject::kRequestLeadNs + settings_.window_ns;
  if (now > end + (earliest_waiting > end ? kUpkeepPeriod : kLongestWaitForAWindow).count())
    ::unlink((format::parts_folder(settings_.trace) / settings_.window_request).c_str());
}

}  // namespace gprof::launcher
