// The cache goes by the graph alone. So an entry may be from before an edit, or from another
// function with the same graph, and each line is checked against the source and the real stack.
#include "collector/launcher/symbols/compiled_lines.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>
#include <tuple>

#include "collector/format/user_code.h"
#include "collector/launcher/symbols/inductor_cache.h"

namespace gprof::launcher {
namespace {

// Without their indentation.
std::vector<std::string> stripped_lines(std::istream&& text) {
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) {
    line.erase(line.find_last_not_of(" \t\r") + 1);
    lines.push_back(line.erase(0, line.find_first_not_of(" \t")));
  }
  return lines;
}

struct GeneratedFile {
  std::set<std::uint32_t> lines;
  // The file, function and line of the innermost frame of the user's in each stack through it.
  std::set<std::tuple<std::string, std::string, std::uint32_t>> callers;
};

void find_generated_files(const RecordedStacks& part, std::map<std::string, GeneratedFile>& files) {
  std::map<format::StringId, std::pair<bool, bool>> kinds;              // the user's, and generated
  std::unordered_map<std::uint32_t, const format::FrameRecord*> users;  // by id
  for (const auto& [frame, ends_a_stack] : part.frames) {
    const format::FrameRecord* user = users[frame.caller];
    if (frame.kind == format::FrameKind::kPython) {
      const std::string& path = part.text(frame.file);
      const auto [kind, is_new] = kinds.try_emplace(frame.file);
      if (is_new) kind->second = {format::is_users_file(path), format::is_generated_file(path)};
      if (kind->second.first) user = &frame;
      // The file's own top level only defines the kernels.
      if (kind->second.second && user != nullptr && path.starts_with('/') &&
          part.text(frame.function) != "<module>") {
        files[path].lines.insert(frame.line);
        files[path].callers.emplace(part.text(user->file), part.text(user->function), user->line);
      }
    }
    users[frame.id] = user;
  }
}

class TracebackChecker {
 public:
  explicit TracebackChecker(std::uint64_t run_start) : run_start_(run_start) {}

  // The user's frames in it, at their lines of today; none if one can't be found.
  std::vector<Symbol> frames_in(const std::string& traceback) {
    const std::vector<std::string> rows = stripped_lines(std::istringstream(traceback));
    std::vector<Symbol> frames;
    // File "/src/model.py", line 14, in forward
    for (std::size_t row = 0; row + 1 < rows.size(); ++row) {
      const std::string& text = rows[row];
      const std::size_t line = text.rfind("\", line ");
      const std::size_t function = text.rfind(", in ");
      if (!text.starts_with("File \"") || line == text.npos || function == text.npos) continue;
      const std::string file = text.substr(6, line - 6);
      if (!format::is_users_file(file)) continue;
      const std::uint32_t now =
          line_now(file, std::strtoul(&text[line + 8], nullptr, 10), rows[row + 1]);
      if (now == 0) return {};
      frames.push_back({.function = text.substr(function + 5), .file = file, .line = now});
    }
    return frames;
  }

  // Whether `first` lies in the function that ran at that line, and in none of its namesakes.
  bool is_in(const Symbol& first, const std::string& file, const std::string& function,
             std::uint32_t line) {
    if (first.file != file || first.function != function.substr(function.rfind('.') + 1) ||
        line == 0 || line > first.line) {
      return false;
    }
    const auto defines = [&](const std::string& text) {
      return text.starts_with("def " + first.function + '(');
    };
    const std::vector<std::string>& lines = source(file);
    return std::count_if(lines.begin() + line - 1, lines.begin() + first.line, defines) <= 1;
  }

 private:
  const std::vector<std::string>& source(const std::string& path) {
    const auto [entry, is_new] = sources_.try_emplace(path);
    if (is_new && examine_file(path).is_as_at(run_start_))
      entry->second = stripped_lines(std::ifstream(path));
    return entry->second;
  }

  // 0 unless the code is still there, or is now at just one other line.
  std::uint32_t line_now(const std::string& path, std::size_t line, const std::string& code) {
    const std::vector<std::string>& lines = source(path);
    if (line - 1 < lines.size() && lines[line - 1] == code) return static_cast<std::uint32_t>(line);
    if (std::ranges::count(lines, code) != 1) return 0;
    return static_cast<std::uint32_t>(std::ranges::find(lines, code) - lines.begin() + 1);
  }

  const std::uint64_t run_start_;
  std::map<std::string, std::vector<std::string>> sources_;
};

// The traceback that holds at that line, or null. None holds beyond the end of its function.
const std::string* traceback_at(const LineMap& map, const std::vector<std::string>& code,
                                std::uint32_t line) {
  auto entry = map.upper_bound(line);
  if (entry == map.begin() || line > code.size() || (--entry)->first == 0) return nullptr;
  const auto begins_function = [](const std::string& text) { return text.starts_with("def "); };
  return std::any_of(code.begin() + entry->first - 1, code.begin() + line, begins_function)
             ? nullptr
             : &entry->second;
}

}  // namespace

void name_compiled_lines(const std::map<format::PartId, RecordedStacks>& parts,
                         std::uint64_t run_start, NamedBinaries& binaries) {
  std::map<std::string, GeneratedFile> files;
  for (const auto& [id, part] : parts) find_generated_files(part, files);
  std::set<std::string> paths;
  for (const auto& [path, file] : files) {
    if (examine_file(path).is_there) paths.insert(path);
  }
  TracebackChecker checker(run_start);
  for (const auto& [path, map] : find_line_maps(paths)) {
    // It is named by its contents, so it can't have changed.
    NamedBinary& named = binaries[path] = {{.is_there = true}};
    const std::vector<std::string> code = stripped_lines(std::ifstream(path));
    const GeneratedFile& file = files[path];
    for (const std::uint32_t line : file.lines) {
      const std::string* traceback = traceback_at(map, code, line);
      std::vector<Symbol> frames = checker.frames_in(traceback != nullptr ? *traceback : "");
      const auto fits = [&](const auto& caller) {
        return checker.is_in(frames.front(), get<0>(caller), get<1>(caller), get<2>(caller));
      };
      if (frames.empty() || !std::ranges::all_of(file.callers, fits)) continue;
      frames.front().function = get<1>(*file.callers.begin());  // with its class
      named.symbols[line] = std::move(frames);
    }
  }
}

}  // namespace gprof::launcher
