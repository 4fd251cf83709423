// Every kernel that the program has launched, and the classes of its launches.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "collector/inject/capture/address_zones.h"
#include "collector/inject/capture/argument_classes.h"
#include "collector/inject/capture/capture_policy.h"
#include "collector/inject/capture/module_book.h"
#include "collector/inject/kernel_filter.h"
#include "collector/inject/kernel_launch.h"
#include "collector/inject/session.h"

namespace gprof::inject {

struct KernelEntry {
  struct Parameter {
    std::size_t offset = 0;
    std::size_t bytes = 0;
  };

  std::string name;
  format::StringId name_id = 0;
  std::uint32_t device = 0;
  CUfunction function = nullptr;
  CUmodule module_handle = nullptr;
  std::shared_ptr<const Module> module;  // null if it is unknown
  // Every launch reads these, which fit in one cache line.
  alignas(64) std::vector<Parameter> parameters;
  std::size_t argument_bytes = 0;
  Module::Kernel code;
  bool may_wait_for_others = true;
  bool is_wanted = false;
  bool is_kept = false;  // by --keep-launch; then it is wanted too
};

// Whole words, ending in zeros. Only the rare kernel with over 4 KiB of them costs an allocation.
class ArgumentWords {
 public:
  std::span<std::uint64_t> make_zeros(std::size_t count) {
    count_ = count;
    if (count > few_.size()) return many_ = std::vector<std::uint64_t>(count);
    std::fill_n(few_.begin(), count, 0);
    return {few_.data(), count};
  }

  [[nodiscard]] std::span<const std::uint64_t> words() const {
    return {count_ > few_.size() ? many_.data() : few_.data(), count_};
  }

 private:
  std::size_t count_ = 0;
  std::array<std::uint64_t, 512> few_;
  std::vector<std::uint64_t> many_;
};

// Entries stay valid for good. Any thread may call; the launch's context must be current.
class ClassBook {
 public:
  static constexpr std::size_t kMostClasses = 1 << 16;

  ClassBook(Session& session, ModuleBook& modules, const AddressZones& zones);

  // Also reads the launch's arguments. Null for an invalid kernel, and once the book is full.
  LaunchClass* find(const KernelLaunch& launch, ArgumentWords& arguments);

 private:
  struct ShapeKey {
    CUcontext context;
    CUfunction handle;
    format::Dim3 grid;
    format::Dim3 block;
    std::uint64_t dynamic_shared_bytes;

    // In one go, which is quicker. It has no padding.
    bool operator==(const ShapeKey& other) const {
      return std::memcmp(this, &other, sizeof other) == 0;
    }
  };
  struct ShapeKeyHash {
    std::size_t operator()(const ShapeKey& key) const;
  };
  // A kernel, and the modules' generation in which its handle was last known to mean it.
  struct Checked {
    const KernelEntry* kernel = nullptr;
    std::uint32_t generation = 0;
  };
  struct Shape : Checked {
    ArgumentClasses classes;
  };

  using Shapes = std::unordered_map<ShapeKey, Shape, ShapeKeyHash>;

  // Null if it is new.
  Shape* find_shape(const ShapeKey& key);
  void prepare_for_next(const Shape& shape, const ArgumentClasses::Entry& entry);
  const KernelEntry* find_kernel(CUcontext context, CUfunction handle);
  std::optional<KernelEntry> describe_kernel(CUcontext context, CUfunction handle);
  LaunchClass* add_class(Shape& shape, const ShapeKey& key, ArgumentClasses::Words arguments);
  [[nodiscard]] WordKind kind_of(std::uint64_t word) const;

  Recorder& recorder_;
  ModuleBook& modules_;
  const AddressZones& zones_;
  const KernelFilter filter_;
  const KernelFilter kept_;
  const store::Landmarks landmarks_ = store::own_landmarks();

  std::mutex mutex_;  // never held over a driver call
  std::deque<KernelEntry> kernel_store_;
  std::deque<LaunchClass> class_store_;
  std::map<std::pair<CUcontext, CUfunction>, Checked> kernels_;
  Shapes shapes_;
  LaunchClass* latest_class_ = nullptr;
  std::array<Shapes::value_type*, 256> recent_shapes_{};  // by a hash that is cheap, if poor
};

// For the capture's log.
store::Launch describe_launch(const LaunchClass& launch_class, const KernelLaunch& launch,
                              const ArgumentWords& arguments);

}  // namespace gprof::inject
