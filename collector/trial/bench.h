// A kept launch on this process's GPU, and the edited kernel beside it.
#pragma once

#include "collector/replay/stage.h"
#include "collector/store/launch_file.h"
#include "collector/trial/edit.h"

namespace gprof::trial {

enum class Version { kKept, kEdited };

// One allocation or variable, or a stretch of one from where an argument points.
struct Area {
  std::string name;
  std::string type;  // of the parameter, such as "float const*"; empty if unknown
  std::uint64_t bytes = 0;
  CUdeviceptr kept = 0;    // where each version has it
  CUdeviceptr edited = 0;  // 0 for a variable that it lacks

  [[nodiscard]] CUdeviceptr in(Version version) const {
    return version == Version::kKept ? kept : edited;
  }
};

// The functions throw std::runtime_error.
class Bench {
 public:
  // A launch that runs past `limit_ns` ends the process by SIGALRM, unless that is 0.
  Bench(const store::LaunchFile& file, std::optional<Edit> edit, std::uint64_t limit_ns);

  [[nodiscard]] const std::string& gpu() const { return gpu_; }
  [[nodiscard]] const store::Capture& capture() const { return captures_.front(); }
  [[nodiscard]] const std::vector<Area>& areas() const { return areas_; }

  // Restores the memory, and then fills `cleared` with zeros.
  void prepare(Version version, const std::vector<const Area*>& cleared = {});
  // Waits for it. Another profiler is told to start before it, and to stop after.
  void run(Version version);
  // The kept version's time, with warm and with cold caches.
  replay::Reply time();
  [[nodiscard]] store::Bytes read(const Area& area, Version version) const;

 private:
  void load_edit();
  void find_allocations();
  void find_variables();

  store::StoreOwner owner_;
  store::OpenStore store_{owner_.address()};
  std::vector<store::Capture> captures_;
  std::optional<Edit> edit_;
  replay::Request request_;
  std::string gpu_;
  std::optional<replay::Stage> stage_;
  CUmodule edited_module_ = nullptr;
  CUfunction kept_function_ = nullptr;
  CUfunction edited_function_ = nullptr;
  CUdeviceptr staging_ = 0;
  std::vector<Area> areas_;
};

}  // namespace gprof::trial
