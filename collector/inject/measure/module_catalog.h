// What is known of the code that the program has loaded. Any thread may call.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "collector/cuda/cubin_inspector.h"
#include "collector/cuda/line_table.h"

namespace gprof::inject {

class ModuleCatalog {
 public:
  struct Kernel {
    cuda::CodeTraits traits;     // of every kernel that ever had this name
    std::uint32_t checksum = 0;  // of the latest
  };

  // `checksum_of` gives the number by which measurements name a module.
  using Checksum = std::uint32_t (*)(std::string_view cubin);
  explicit ModuleCatalog(Checksum checksum_of) : checksum_of_(checksum_of) {}

  void module_loaded(std::uint32_t module, std::string_view cubin);
  void module_unloading(std::uint32_t module);
  void forget_handles() { ++generation_; }

  // Changes whenever a function handle may have come to mean another kernel.
  [[nodiscard]] std::uint32_t generation() const { return generation_; }

  [[nodiscard]] bool has_managed_variables() const { return has_managed_variables_; }
  [[nodiscard]] bool has_printing_kernels() const { return has_printing_kernels_; }
  [[nodiscard]] std::optional<Kernel> find_kernel(std::string_view name);
  // Null for a module without line information.
  [[nodiscard]] std::shared_ptr<const cuda::LineTable> find_lines(std::uint32_t cubin_crc);
  std::string copy_of_module(std::uint32_t cubin_crc);  // empty in the same cases

 private:
  struct Module {
    std::string cubin;
    std::optional<std::uint32_t> crc;  // these two are worked out when first needed
    std::shared_ptr<const cuda::LineTable> lines;
  };

  Module* find_module(std::uint32_t cubin_crc);

  Checksum checksum_of_;
  std::atomic<std::uint32_t> generation_ = 0;
  std::atomic<bool> has_managed_variables_ = false;
  std::atomic<bool> has_printing_kernels_ = false;

  std::mutex mutex_;
  std::unordered_map<std::size_t, Kernel> kernels_;  // by the name's hash: libraries have thousands
  std::map<std::uint32_t, Module, std::greater<>> with_lines_;
  std::size_t kept_bytes_ = 0;
};

}  // namespace gprof::inject
