// A launch that is kept in a file, with its code and all its memory.
#pragma once

#include <filesystem>

#include "collector/store/store.h"

namespace gprof::store {

struct KeptLaunch {
  Capture capture;  // its last step is the launch, and any others led up to it in a graph
  Landmarks landmarks{};
  std::string gpu;  // its model
  int carveout_percent = -1;
  std::uint64_t traced_ns = 0;  // 0 if it did not end

  [[nodiscard]] const Launch& launch() const { return capture.steps.back().launch; }
};

// These throw format::TraceError.

// The file must be new. Only its owner may read it.
void write_launch_file(const std::filesystem::path& path, const KeptLaunch& kept, OpenStore& from);

class LaunchFile {
 public:
  // Reads no memory yet.
  explicit LaunchFile(const std::filesystem::path& path);

  // Its blobs are in no store.
  [[nodiscard]] const KeptLaunch& described() const { return kept_; }
  // The module of the launch itself.
  [[nodiscard]] std::string cubin() const;
  [[nodiscard]] KeptLaunch load(const Address& into) const;

 private:
  std::string read_frame(std::uint64_t& offset) const;
  [[noreturn]] void refuse(const std::string& why) const;

  format::File file_;
  KeptLaunch kept_;
  std::uint64_t first_blob_ = 0;
};

}  // namespace gprof::store
