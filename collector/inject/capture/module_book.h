// The code that the program has loaded. Any thread may call.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "collector/cubin/cubin_inspector.h"
#include "collector/cuda/api.h"
#include "collector/inject/capture/piece_keeper.h"

namespace gprof::inject {

struct Module {
  struct Kernel {
    cubin::CodeTraits traits;
    std::uint32_t checksum = 0;
    bool calls_functions = false;
  };

  CUcontext context = nullptr;
  std::uint64_t fingerprint = 0;
  std::optional<store::Blob> cubin;  // unless there was no room
  std::vector<std::string> variables;
  std::unordered_map<std::size_t, Kernel> kernels;  // by the name's hash: libraries have thousands
};

class ModuleBook {
 public:
  explicit ModuleBook(PieceKeeper& keeper) : keeper_(keeper) {}

  // `id` is CUPTI's. Its kernels can be captured only if its code is kept.
  void module_loaded(CUcontext context, std::uint32_t id, std::string_view cubin, bool keep_code);
  void module_unloading(std::uint32_t id);
  void context_ending(CUcontext context);

  // Changes whenever a function handle may have come to mean another kernel.
  [[nodiscard]] std::uint32_t generation() const { return generation_; }

  // Null if its code could not be read, or it can't be told from that of another module.
  std::shared_ptr<const Module> find(CUcontext context, CUmodule handle, std::string_view kernel);

 private:
  PieceKeeper& keeper_;
  std::atomic<std::uint32_t> generation_ = 0;
  std::mutex mutex_;
  std::map<std::uint32_t, std::shared_ptr<const Module>> modules_;
  bool handles_hold_ids_ = true;
};

}  // namespace gprof::inject
