#include "collector/launcher/sampler/other_mounts.h"

#include <cstdlib>
#include <sstream>

#include "collector/launcher/sampler/proc_file.h"

namespace gprof::launcher {
namespace {

// The kernel writes a blank as \040.
std::string mounted_folder(std::string text) {
  for (std::size_t at = 0; (at = text.find('\\', at)) != std::string::npos; ++at) {
    const long letter = std::strtol(text.substr(at + 1, 3).c_str(), nullptr, 8);
    text.replace(at, 4, 1, static_cast<char>(letter));
  }
  return text == "/" ? "" : text;
}

}  // namespace

OtherMounts::OtherMounts(pid_t process)
    : theirs_(read(process_path(process, "mountinfo"))), ours_(read("/proc/self/mountinfo")) {}

OtherMounts::Table OtherMounts::read(const std::string& file) {
  Table table;
  std::istringstream lines(proc_text(file));
  for (std::string id, device, root, point, rest; lines >> id >> id >> device >> root >> point;) {
    table[mounted_folder(point)] = device + mounted_folder(root);
    std::getline(lines, rest);
  }
  return table;
}

std::string OtherMounts::place_of(const Table& table, const std::string& path) {
  for (std::size_t end = path.size(); end != std::string::npos;
       end = end == 0 ? std::string::npos : path.rfind('/', end - 1)) {
    const auto mount = table.find(path.substr(0, end));
    if (mount != table.end()) return mount->second + path.substr(end);
  }
  return {};
}

bool OtherMounts::shares(const std::string& path) const {
  // A process that has just ended has no table.
  return theirs_.empty() || place_of(theirs_, path) == place_of(ours_, path);
}

}  // namespace gprof::launcher
