// The Sanitizer API, loaded at run time. These functions throw std::runtime_error.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gprof::addresses {

struct DriverCallSite {
  std::uint32_t id;  // the same for each call of that function
  const char* function;
  bool is_entry;
  CUcontext context;
  const void* parameters;
  const void* result;  // at its exit
};

class DriverListener {
 public:
  virtual void driver_called(const DriverCallSite& site) noexcept = 0;
  virtual void context_created(CUcontext context) noexcept = 0;
  virtual void context_ending(CUcontext context) noexcept = 0;
  virtual void module_loaded(CUmodule module, std::string_view cubin) noexcept = 0;
  virtual void module_unloading(CUmodule module) noexcept = 0;

 protected:
  ~DriverListener() = default;
};

void load_sanitizer(const std::string& path);
void listen_to_driver(DriverListener& listener);

// The rest is for one thread at a time, while the GPU is idle.
void load_patches(CUcontext context);
void patch_module(CUmodule module);
void unpatch_module(CUmodule module);
// For the kernel's later launches. 0 makes the patches return at once.
void set_tally(CUfunction kernel, CUdeviceptr tally);

struct CodeRange {
  std::uint64_t start = 0;
  std::uint64_t bytes = 0;
};
std::optional<CodeRange> find_function(CUmodule module, const std::string& name);

}  // namespace gprof::addresses
