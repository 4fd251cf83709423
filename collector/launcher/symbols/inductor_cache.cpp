#include "collector/launcher/symbols/inductor_cache.h"

#include <fcntl.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <optional>
#include <utility>
#include <vector>

#include "collector/format/error.h"
#include "collector/format/file.h"

namespace gprof::launcher {
namespace {

// Gives the opcodes of a pickle of protocol 4 or 5, with the numbers and texts among them.
class PickleScanner {
 public:
  explicit PickleScanner(std::string_view pickle) : rest_(pickle) {}

  bool next() {
    if (rest_.empty()) return false;
    code = take(1)[0];
    const std::optional<std::string_view> last = std::exchange(text, std::nullopt);
    if (code == '\x94') remembered_.push_back(last);
    const auto is_any = [&](std::string_view codes) { return codes.find(code) != codes.npos; };
    const std::size_t width = is_any(
                                  "Khq\x80\x82\x8c\x8a"
                                  "CU")
                                  ? 1
                              : is_any("M\x83") ? 2
                              : is_any(
                                    "Jjr\x84\x8b"
                                    "XBT")
                                  ? 4
                              : is_any("G\x95\x8d\x8e\x96") ? 8
                                                            : 0;
    number = 0;
    const std::string_view bytes = take(width);
    std::memcpy(&number, bytes.data(), bytes.size());
    if (is_any("\x8a\x8b\x8c\x8d\x8e\x96"
               "BCTUX"))
      text = take(number);
    if (is_any("hj") && number < remembered_.size()) text = remembered_[number];
    // A frame may begin between a text and the opcode that remembers it.
    if (code == '\x95') text = last;
    return true;
  }

  char code = 0;
  std::uint64_t number = 0;
  std::optional<std::string_view> text;

 private:
  std::string_view take(std::uint64_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest_;
  std::vector<std::optional<std::string_view>> remembered_;
};

// An entry names its generated file in its first bytes.
void read_entry(const std::filesystem::path& path, const std::set<std::string>& generated,
                std::map<std::string, LineMap>& maps) {
  constexpr std::size_t kHeadBytes = 4096;
  constexpr std::uint64_t kMostBytes = 64 << 20;
  const format::File entry(path, O_RDONLY);
  const std::string head = entry.read_at(0, kHeadBytes);
  for (const std::string& file : generated) {
    if (head.find(std::filesystem::path(file).stem().string()) != std::string::npos)
      maps[file] = line_map_in(entry.read_at(0, std::min(entry.size(), kMostBytes)));
  }
}

}  // namespace

// The attribute cache_linemap is a list of pairs, and the next attribute's name ends it.
LineMap line_map_in(std::string_view pickle) {
  PickleScanner scanner(pickle);
  while (scanner.next() && scanner.text != "cache_linemap") {
  }
  LineMap map;
  std::int64_t line = -1;
  while (scanner.next()) {
    if (scanner.code == 'K' || scanner.code == 'M' || scanner.code == 'J') {
      line = static_cast<std::uint32_t>(scanner.number);
    } else if (scanner.code == 'N' || (scanner.text && scanner.code != '\x95')) {
      if (line < 0) break;
      map[line] = scanner.text.value_or("");
      line = -1;
    }
  }
  return map;
}

std::map<std::string, LineMap> find_line_maps(const std::set<std::string>& generated) {
  namespace fs = std::filesystem;
  std::set<fs::path> caches;
  for (const std::string& file : generated)
    caches.insert(fs::path(file).parent_path().parent_path() / "fxgraph");
  // A cache is never cleaned, and may be on a slow disk.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(3);
  std::map<std::string, LineMap> maps;
  for (const fs::path& cache : caches) {
    std::error_code error;
    for (fs::recursive_directory_iterator entry(cache, error), end;
         entry != end && maps.size() < generated.size() &&
         std::chrono::steady_clock::now() < deadline;
         entry.increment(error)) {
      try {
        if (entry->is_regular_file(error)) read_entry(entry->path(), generated, maps);
      } catch (const format::TraceError&) {
        // Another job may have removed it.
      }
    }
  }
  return maps;
}

}  // namespace gprof::launcher
