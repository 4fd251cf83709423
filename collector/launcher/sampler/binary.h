// What the sampler needs of an executable or a library: exported symbols, and how to unwind it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

struct Elf;
struct Dwarf_CFI_s;

namespace gprof::launcher {

// How to get from one instruction to its caller. The frame ends where the caller's stack pointer
// is, and places count from there.
struct UnwindRule {
  enum class Base : std::uint8_t { kUnknown, kStackPointer, kFramePointer, kOutermost };

  Base base = Base::kUnknown;
  std::int32_t frame_end = 0;  // from the base
  std::int32_t return_place = 0;
  std::int32_t frame_pointer_place = 0;  // 0 if the register is as the caller left it
  std::int32_t lowest_saved = 0;         // the place of the last register that was pushed
};

// Its addresses are as its own headers count. One that can't be read has no symbols and no rules.
// It is read and not mapped, so that overwriting it can't crash us.
class Binary {
 public:
  explicit Binary(std::string path);
  Binary(const Binary&) = delete;
  Binary& operator=(const Binary&) = delete;
  ~Binary();

  // The folder that its path starts from, where that is a container's.
  void set_root(std::string root) { root_ = std::move(root); }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool is_users() const { return is_users_; }

  // The address of the code at an offset in the file.
  std::optional<std::uint64_t> address_of(std::uint64_t offset);
  // Only CPython's are kept. 0 for none.
  std::uint64_t python_symbol(const char* name);
  const UnwindRule& rule_at(std::uint64_t address);
  // Where the function with that address begins, or 0.
  std::uint64_t function_start(std::uint64_t address);

 private:
  struct Segment {
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
    std::uint64_t address = 0;
  };

  template <class Use>
  Elf* open(const Use& use) const;
  void load_unwind_tables();

  std::string path_;
  std::string root_;
  bool is_users_;
  std::optional<std::vector<Segment>> code_;
  std::optional<std::map<std::string, std::uint64_t>> python_symbols_;
  bool has_loaded_tables_ = false;
  Elf* elf_ = nullptr;
  Dwarf_CFI_s* tables_ = nullptr;
  std::vector<std::uint64_t> function_starts_;
  std::unordered_map<std::uint64_t, UnwindRule> rules_;
};

// Those of all sampled processes, by path and inode. Each CodeMap shares those that it has.
using Binaries = std::map<std::pair<std::string, std::uint64_t>, std::shared_ptr<Binary>>;

}  // namespace gprof::launcher
