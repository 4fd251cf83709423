#include "collector/launcher/sampler/code_map.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <sstream>
#include <string>
#include <utility>

#include "collector/launcher/sampler/proc_file.h"

namespace gprof::launcher {

std::optional<std::uint64_t> CodeMap::Mapping::bias() const {
  const std::optional<std::uint64_t> own = binary ? binary->address_of(offset) : std::nullopt;
  return own ? std::optional(start - *own) : std::nullopt;
}

const std::vector<CodeMap::Mapping>& CodeMap::read() {
  const auto start = std::chrono::steady_clock::now();
  mappings_.clear();
  const std::string root = has_own_mounts(process_) ? process_path(process_, "root") : "";
  const std::string executable = link_target(process_path(process_, "exe"));
  std::istringstream lines(proc_text(process_path(process_, "maps")));
  for (std::string line; std::getline(lines, line);) {
    Mapping mapping;
    std::uint64_t inode = 0;
    int path_at = 0;
    if (std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %*2cx%*c %" SCNx64 " %*s %" SCNu64 " %n",
                    &mapping.start, &mapping.end, &mapping.offset, &inode, &path_at) != 4) {
      continue;
    }
    const std::string path = line.substr(path_at);
    const bool is_file =
        path.starts_with('/') && !path.starts_with("/dev/nvidia") && !path.ends_with(" (deleted)");
    if (is_file || path == "[vdso]") {
      std::shared_ptr<Binary>& binary = binaries_[{path, inode}];
      if (!binary) binary = std::make_shared<Binary>(path);
      binary->set_root(root);
      mapping.binary = binary;
    }
    if (mapping.binary && mapping.binary->is_users() && path != executable) {
      std::ostringstream name;
      name << "map_files/" << std::hex << mapping.start << '-' << mapping.end;
      mapping.link = process_path(process_, name.str());
      if (link_target(mapping.link) != path) mapping.link.clear();  // the system has no such links
    }
    mappings_.push_back(std::move(mapping));
  }
  // The program's own calls of mmap wait meanwhile.
  const auto end = std::chrono::steady_clock::now();
  may_read_at_ =
      end + std::min<std::chrono::nanoseconds>(100 * (end - start), std::chrono::seconds(1));
  must_read_at_ = end + std::chrono::seconds(2);
  return mappings_;
}

CodeMap::Mapping* CodeMap::mapping_at(std::uint64_t address) {
  const auto next = std::ranges::upper_bound(mappings_, address, {}, &Mapping::end);
  return next != mappings_.end() && next->start <= address ? &*next : nullptr;
}

std::optional<CodeAddress> CodeMap::find(std::uint64_t address) {
  const auto now = std::chrono::steady_clock::now();
  Mapping* mapping = mapping_at(address);
  // The next library that is loaded mostly takes the very same place.
  if (mapping != nullptr && !mapping->link.empty() && now >= mapping->check_at) {
    if (link_target(mapping->link) == mapping->binary->path()) {
      mapping->check_at = now + std::chrono::milliseconds(2);
    } else {
      mapping = nullptr;
    }
  }
  if (now >= (mapping ? must_read_at_ : may_read_at_)) {
    read();
    mapping = mapping_at(address);
  }
  const std::optional<std::uint64_t> bias = mapping ? mapping->bias() : std::nullopt;
  if (!bias) return std::nullopt;
  return CodeAddress{mapping->binary.get(), address - *bias};
}

}  // namespace gprof::launcher
