#include "collector/inject/entry/launch_leak.h"

#include <array>
#include <cstddef>
#include <cstdlib>

#include "collector/cuda/api.h"
#include "collector/inject/stacks/imports.h"

namespace gprof::inject {
namespace {

// CUPTI 13.0.85 for x86-64, as the toolkit and PyTorch have it.
constexpr std::string_view kLeakingBuild =
    "\xa2\xd7\x68\x5d\x1c\x4e\x32\x35\x96\x5a\xcb\xcf\xa7\xea\x61\x31\x0d\x54\x11\x91";
constexpr Address kLeakingCall = 0x129994;  // its return address, as a leak checker shows it

Address leaking_call = 0;
void* (*original_malloc)(std::size_t) = ::malloc;
void (*original_free)(void*) = ::free;
alignas(std::max_align_t) std::array<std::byte, 24> reused_block;

void* malloc_for_cupti(std::size_t bytes) {
  const bool leaks =
      reinterpret_cast<Address>(__builtin_return_address(0)) == leaking_call && is_in_single_launch;
  return leaks ? reused_block.data() : original_malloc(bytes);
}

// CUPTI does keep the block where that node had none.
void free_for_cupti(void* block) {
  if (block != reused_block.data()) original_free(block);
}

}  // namespace

void stop_launch_leak() {
  const std::optional<LoadedBinary> cupti =
      binary_at(reinterpret_cast<Address>(cuda::api().cuptiSubscribe.address));
  // A forked child has it stopped already.
  if (leaking_call != 0 || !cupti || !has_build_id(*cupti, kLeakingBuild)) return;
  const auto redirect = [&]<class Function>(std::string_view symbol, Function*& original,
                                            Function* replacement) {
    if (const Address bound = imported_by(*cupti, symbol))
      original = reinterpret_cast<Function*>(bound);
    return redirect_calls(*cupti, symbol, reinterpret_cast<Address>(original),
                          reinterpret_cast<Address>(replacement));
  };
  leaking_call = cupti->bias + kLeakingCall;
  if (redirect("free", original_free, free_for_cupti))
    redirect("malloc", original_malloc, malloc_for_cupti);
}

}  // namespace gprof::inject
