// Parts that are open already. On a file system that many ranks share, each open is dear.
#pragma once

#include <filesystem>
#include <map>
#include <memory>

#include "collector/format/file.h"
#include "collector/format/part_folders.h"

namespace gprof::format {

class OpenParts {
 public:
  void add(const std::shared_ptr<const File>& file) {
    if (file) files_.insert_or_assign(name_of(file->path()), file);
  }
  [[nodiscard]] std::size_t size() const { return files_.size(); }
  void clear() { files_.clear(); }

  // Also if it has been renamed since. Null if it is not here.
  [[nodiscard]] std::shared_ptr<const File> find(const std::filesystem::path& part) const {
    const auto found = files_.find(name_of(part));
    return found != files_.end() ? found->second : nullptr;
  }

 private:
  static std::filesystem::path name_of(const std::filesystem::path& part) {
    return is_part(part) ? part.stem() : part.filename();
  }

  std::map<std::filesystem::path, std::shared_ptr<const File>> files_;
};

}  // namespace gprof::format
