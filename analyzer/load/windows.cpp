#include "analyzer/load/windows.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "analyzer/load/import.h"
#include "analyzer/text/units.h"
#include "collector/format/error.h"

namespace gprof::analyzer {
namespace {

struct ProfiledWindow {
  std::string name;
  Coverage coverage;
  std::vector<std::pair<format::PartId, format::Payload>> payloads;
  std::map<std::uint32_t, format::PartId> parts;  // by pid
  std::uint64_t start = UINT64_MAX;
  std::uint64_t end = 0;

  void add(format::PartId part, format::Payload&& payload) {
    if (const auto* process = std::get_if<format::ProcessInfo>(&payload)) {
      parts[process->pid] = part;
      start = std::min(start, process->start);
    } else if (const auto* ending = std::get_if<format::ProcessEnd>(&payload)) {
      end = std::max(end, ending->end);
    } else if (const auto* kernels = std::get_if<std::vector<format::KernelRecord>>(&payload)) {
      for (const format::KernelRecord& kernel : *kernels) end = std::max(end, kernel.end);
    }
    payloads.emplace_back(part, std::move(payload));
  }

  [[nodiscard]] bool precedes(const ProfiledWindow& later) const {
    return end <= later.start && std::ranges::equal(parts, later.parts);
  }
};

// Each file counts its ids from the start. This moves a window's past those of the earlier ones.
class WindowIds {
 public:
  void begin_window() {
    for (Ids* ids : {&strings_, &shapes_, &frames_, &calls_, &ranges_}) ids->offset = ids->highest;
  }

  void operator()(format::Strings& strings) {
    auto last = static_cast<format::StringId>(strings.first_id + strings.texts.size() - 1);
    strings_.move(strings.first_id);
    strings_.move(last);
  }
  template <class Record>
  void operator()(std::vector<Record>& records) {
    for (Record& record : records) move(record);
  }
  template <class Metadata>
  void operator()(Metadata& /*without_ids*/) {}

 private:
  struct Ids {
    std::uint64_t offset = 0;
    std::uint64_t highest = 0;

    template <class Id>
    void move(Id& id) {
      if (id != 0) highest = std::max<std::uint64_t>(highest, id += static_cast<Id>(offset));
    }
  };

  template <class Record>
  void move(Record& record) {
    if constexpr (requires { record.name; }) strings_.move(record.name);
    if constexpr (requires { record.text; }) strings_.move(record.text);
    if constexpr (requires { record.domain; }) strings_.move(record.domain);
    if constexpr (requires { record.function; }) strings_.move(record.function);
    if constexpr (requires { record.file; }) strings_.move(record.file);
    if constexpr (requires { record.binary; }) strings_.move(record.binary);
    if constexpr (requires { record.shape; }) shapes_.move(record.shape);
    if constexpr (requires { record.frame; }) frames_.move(record.frame);
    if constexpr (requires { record.correlation; }) calls_.move(record.correlation);
    if constexpr (requires { record.range; }) ranges_.move(record.range);
    if constexpr (std::is_same_v<Record, format::LaunchShape>) shapes_.move(record.id);
    if constexpr (std::is_same_v<Record, format::FrameRecord>) {
      frames_.move(record.id);
      frames_.move(record.caller);
    }
  }

  Ids strings_;
  Ids shapes_;
  Ids frames_;
  Ids calls_;
  Ids ranges_;
};

std::vector<ProfiledWindow> read_windows(const std::vector<std::filesystem::path>& files,
                                         const ReadProgress& progress,
                                         std::vector<std::string>& damaged) {
  std::vector<ProfiledWindow> windows;
  double done = 0;
  for (const std::filesystem::path& file : files) {
    ProfiledWindow window{file.filename()};
    try {
      const std::optional<Coverage> coverage = import_records(
          file,
          [&](format::PartId part, format::Payload&& payload) {
            window.add(part, std::move(payload));
          },
          [&](double share) { progress((done + share) / static_cast<double>(files.size())); });
      if (coverage) {
        window.coverage = *coverage;
        windows.push_back(std::move(window));
      } else {
        damaged.push_back(file.string() + " is not from torch.profiler or Nsight Systems");
      }
    } catch (const format::TraceError& error) {
      damaged.emplace_back(error.what());
    }
    ++done;
  }
  std::ranges::stable_sort(windows, {}, &ProfiledWindow::start);
  return windows;
}

}  // namespace

std::optional<Coverage> import_windows(const std::vector<std::filesystem::path>& files,
                                       const RecordSink& sink, const ReadProgress& progress,
                                       std::vector<std::string>& damaged) {
  std::vector<ProfiledWindow> windows = read_windows(files, progress, damaged);
  if (windows.empty()) {
    const std::string error = damaged.back();
    damaged.pop_back();
    throw format::TraceError(error);
  }
  std::vector<ProfiledWindow*> run;  // the latest, backwards
  std::vector<std::string> left_out;
  for (auto window = windows.rbegin(); window != windows.rend(); ++window) {
    if (run.empty() || window->precedes(*run.back())) {
      run.push_back(&*window);
    } else {
      left_out.push_back(window->name);
    }
  }
  std::ranges::reverse(run);

  Coverage coverage = run.back()->coverage;
  std::map<format::PartId, WindowIds> ids;
  for (ProfiledWindow* window : run) {
    coverage.calls = coverage.calls || window->coverage.calls;
    for (auto& [part, own] : ids) own.begin_window();
    for (auto& [part, payload] : window->payloads) {
      if (window != run.front() && std::holds_alternative<format::ProcessInfo>(payload)) continue;
      std::visit(ids[part], payload);
      sink(part, std::move(payload));
    }
    window->payloads = {};
    for (const auto& [pid, part] : window->parts) {
      if (window != run.front()) sink(part, format::CaptureSwitch{window->start, true});
      if (window != run.back()) sink(part, format::CaptureSwitch{window->end, false});
    }
  }
  if (!left_out.empty() && !run.back()->parts.empty()) {
    sink(
        run.back()->parts.begin()->second,
        format::Notice{"other-runs",
                       fmt::format("Left out, as a copy or of an earlier run: {}, such as {}. Open "
                                   "each run from a folder of its own.",
                                   counted(left_out.size(), "file"), left_out.front())});
  }
  return coverage;
}

}  // namespace gprof::analyzer
