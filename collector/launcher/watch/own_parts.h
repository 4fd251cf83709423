// The parts that one launcher and its program have under TRACE.parts, under --mode watch.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <vector>

#include "collector/format/reader.h"
#include "collector/inject/settings.h"

namespace gprof::launcher {

struct PartFile {
  std::filesystem::path path;

  // Its writer has finished it, or has died.
  [[nodiscard]] bool is_over() const;
  // Its writer may rename it at any time. Throws format::TraceError.
  void read(const format::PayloadSink& on_payload, const format::ReadOptions& options) const;
  void remove() const;
};

struct WindowFiles {
  format::WindowInfo info;
  PartFile events;
  std::vector<PartFile> samples;
};

struct ProcessFiles {
  std::optional<PartFile> own;
  std::vector<PartFile> names;
  std::map<format::PartId, WindowFiles> windows;
  std::vector<PartFile> stray_samples;  // of windows that are gone
};

// By the process's id. It reads the first chunk of each.
std::map<format::PartId, ProcessFiles> list_own_parts(const inject::Settings& settings);

}  // namespace gprof::launcher
