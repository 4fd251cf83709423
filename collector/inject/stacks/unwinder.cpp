#include "collector/inject/stacks/unwinder.h"

#include <pthread.h>

#include <algorithm>

namespace gprof::inject {
namespace {

struct Registers {
  Address instruction = 0;  // the next one, as a return address is
  Address stack = 0;
  Address frame = 0;
  Address instruction_stored_at = 0;
};

[[gnu::always_inline]] inline Registers registers_here() {
  Registers here;
#if defined(__x86_64__)
  asm volatile("mov %%rbp, %2\n mov %%rsp, %1\n lea 0(%%rip), %0"
               : "=r"(here.instruction), "=r"(here.stack), "=r"(here.frame));
#elif defined(__aarch64__)
  // The clobber makes the function save its return address first.
  asm volatile("mov %2, x29\n mov %1, sp\n adr %0, .+4"
               : "=r"(here.instruction), "=r"(here.stack), "=r"(here.frame)::"x30");
#endif
  return here;
}

Address without_signature(Address address) {
#if defined(__aarch64__)
  // This is xpaclri, which does nothing where return addresses are not signed.
  asm("mov x30, %0\n hint #7\n mov %0, x30" : "+r"(address)::"x30");
#endif
  return address;
}

struct StackBounds {
  Address low = 0;
  Address high = 0;  // 0 until it is asked for
};

StackBounds own_stack() {
  static constinit thread_local StackBounds bounds;
  if (bounds.high != 0) return bounds;
  void* low = nullptr;
  std::size_t bytes = 1;
  if (pthread_attr_t attributes; ::pthread_getattr_np(::pthread_self(), &attributes) == 0) {
    ::pthread_attr_getstack(&attributes, &low, &bytes);
    ::pthread_attr_destroy(&attributes);
  }
  return bounds = {reinterpret_cast<Address>(low), reinterpret_cast<Address>(low) + bytes};
}

// False if there is no caller, or the rule leads outside the part of the stack that is in use.
bool go_to_caller(Registers& at, const FrameRule& rule, Address stack_end) {
  const auto load = [&](Address address) -> Address {
    const bool is_inside = address >= at.stack && address <= stack_end - sizeof(Address);
    return is_inside ? value_at<Address>(address) : 0;
  };
  using Cfa = FrameRule::Cfa;
  using Saved = FrameRule::Saved;
  Address cfa = (rule.cfa == Cfa::kFromStackPointer ? at.stack : at.frame) + rule.cfa_offset;
  if (rule.cfa == Cfa::kStoredNearFramePointer) cfa = load(cfa);
  if (rule.cfa == Cfa::kUnknown || cfa <= at.stack) return false;
  at.instruction_stored_at = cfa + rule.return_offset;
  at.instruction = without_signature(load(at.instruction_stored_at));
  if (rule.frame_pointer != Saved::kUnchanged) {
    const Address base = rule.frame_pointer == Saved::kNearCfa ? cfa : at.frame;
    at.frame = rule.frame_pointer == Saved::kLost ? 0 : load(base + rule.frame_pointer_offset);
  }
  at.stack = cfa;
  return at.instruction != 0;
}

bool is_same_binary(const Binary& known, const LoadedBinary& loaded) {
  return known.loaded.bias == loaded.bias && known.loaded.dynamic == loaded.dynamic &&
         known.loaded.unwind_index == loaded.unwind_index && known.opened_as == loaded.name;
}

// After dlclose, another library may lie at the same addresses.
bool is_still_at(const Binary& binary, Address address) {
  if (binary.role != Binary::Role::kOther || binary.opened_as.empty()) return true;
  const std::optional<LoadedBinary> loaded = binary_at(address);
  return loaded && is_same_binary(binary, *loaded);
}

}  // namespace

const Binary* Unwinder::holder_of(Address address) {
  const std::optional<LoadedBinary> loaded = binary_at(address);
  if (!loaded) return nullptr;
  const auto known = std::ranges::find_if(
      binaries_, [&](const Binary& each) { return is_same_binary(each, *loaded); });
  if (known != binaries_.end()) return &*known;
  Binary& added = binaries_.emplace_back(Binary{*loaded, loaded->name, path_of(*loaded)});
  met_(added);
  return &added;
}

inline const Unwinder::Step* Unwinder::step_at(Address address, const Binary* inner) {
  const std::uint64_t key = hash_with(0, address);
  if (const Step* known = steps_.find(key)) {
    if (known->binary == inner || is_still_at(*known->binary, address)) return known;
    steps_.clear();
  }
  const Binary* binary = holder_of(address);
  if (binary == nullptr) return nullptr;
  return &steps_.set(key, {binary, frame_rule_at(binary->loaded, address)});
}

std::span<const NativeFrame> Unwinder::walk(Binary::Role end) {
  using enum Binary::Role;
  frames_.clear();
  const StackBounds stack = own_stack();
  Registers at = registers_here();
  if (at.stack < stack.low || at.stack >= stack.high) return {};
  bool has_left_collector = false;
  for (const Binary* binary = nullptr; frames_.size() < kMostFrames;) {
    const Address call = at.instruction - 1;
    const Step* step = step_at(call, binary);
    if (step == nullptr) break;
    binary = step->binary;
    if (binary->role != kCollector && binary->role != kDriver) has_left_collector = true;
    if (has_left_collector && binary->role == end && end != kOther) break;
    if (binary->role != kCollector && binary->role != kDriver) {
      frames_.push_back({binary, call - binary->loaded.bias, at.instruction_stored_at});
    }
    if (!go_to_caller(at, step->rule, stack.high)) break;
  }
  return frames_;
}

}  // namespace gprof::inject
