#include "analyzer/load/rank_files.h"

#include <algorithm>
#include <cstring>
#include <string>

#include "analyzer/load/import.h"
#include "collector/format/error.h"

namespace gprof::analyzer {
namespace {

namespace fs = std::filesystem;

constexpr int kUnranked = INT32_MAX;

// PyTorch names each window of a schedule WORKER.TIME.pt.trace.json.
std::string worker_of(const fs::path& path) {
  std::string name = path.filename();
  const std::size_t ending = name.rfind(".pt.trace.json");
  if (ending == std::string::npos || ending == 0) return name;
  const std::size_t dot = name.find_last_not_of("0123456789", ending - 1);
  return dot != std::string::npos && name[dot] == '.' ? name.substr(0, dot) : name;
}

bool is_rank_file(const fs::path& path) {
  const std::string name = path.filename();
  std::error_code absent;
  if (name.starts_with('.') || !fs::is_regular_file(path, absent)) return false;
  // One that was unpacked beside itself is the same rank.
  if (name.ends_with(".json.gz")) return !fs::exists(fs::path(path).replace_extension(), absent);
  return name.ends_with(".json") || name.ends_with(".sqlite");
}

std::string what_to_open_instead(const fs::path& folder, const std::vector<fs::path>& entries) {
  if (folder.extension() == ".parts")
    return "; open " + fs::path(folder).replace_extension().string();
  const auto is_report = [](const fs::path& entry) { return entry.extension() == ".nsys-rep"; };
  if (std::ranges::none_of(entries, is_report)) return {};
  return "; convert each .nsys-rep with: nsys export --type sqlite FILE.nsys-rep";
}

}  // namespace

std::vector<RankFiles> rank_files(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> entries;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    entries.push_back(entry->path());
  }
  if (error) throw format::TraceError("cannot list " + folder.string() + ": " + error.message());

  std::vector<std::pair<int, fs::path>> ranked;
  for (const fs::path& entry : entries) {
    if (is_rank_file(entry)) ranked.emplace_back(stated_rank(entry).value_or(kUnranked), entry);
  }
  if (ranked.empty()) {
    throw format::TraceError(folder.string() +
                             " is a folder, and has no .json, .json.gz or .sqlite file of a rank" +
                             what_to_open_instead(folder, entries));
  }
  std::ranges::sort(ranked, [](const auto& one, const auto& other) {
    return one.first != other.first ? one.first < other.first
                                    : ::strverscmp(one.second.c_str(), other.second.c_str()) < 0;
  });
  std::vector<RankFiles> found;
  for (std::size_t file = 0; file < ranked.size(); ++file) {
    const auto& [rank, path] = ranked[file];
    const bool is_later_window =
        file > 0 && ranked[file - 1].first == rank &&
        (rank != kUnranked || worker_of(ranked[file - 1].second) == worker_of(path));
    if (!is_later_window) found.emplace_back();
    found.back().push_back(path);
  }
  return found;
}

}  // namespace gprof::analyzer
