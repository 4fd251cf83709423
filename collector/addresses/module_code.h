// The code of each loaded module, by its handle. Any thread may call.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "collector/addresses/tally_reader.h"
#include "collector/inject/measure/module_catalog.h"

namespace gprof::addresses {

class ModuleCode {
 public:
  void module_loaded(CUmodule module, std::string_view cubin);
  void module_unloading(CUmodule module);

  inject::ModuleCatalog& catalog() { return catalog_; }

  // Nothing if the kernel's place is not known. It is valid until the module is unloaded.
  std::optional<KernelCode> find(CUmodule module, const inject::KernelEntry& kernel);

 private:
  struct Module {
    std::uint32_t id = 0;
    std::uint32_t checksum = 0;
    std::string cubin;
    std::vector<std::string> helpers;
  };

  static std::uint32_t checksum_of(std::string_view cubin);

  inject::ModuleCatalog catalog_{checksum_of};
  std::mutex mutex_;
  std::map<CUmodule, Module> modules_;
  std::uint32_t loads_ = 0;
  std::size_t kept_bytes_ = 0;
};

}  // namespace gprof::addresses
