#include "collector/addresses/patched_launch.h"

#include <algorithm>

#include "collector/cuda/device.h"

namespace gprof::addresses {

using cuda::api;

PatchedLaunch::PatchedLaunch(CUcontext context, CUfunction kernel)
    : context_(context), kernel_(kernel) {
  api().cuFuncGetModule.checked(&module_, kernel);
  api().cuMemAlloc.checked(&tally_, sizeof(Tally));
  try {
    api().cuMemsetD32Async.checked(tally_, 0, sizeof(Tally) / sizeof(std::uint32_t), nullptr);
    patch_module(module_);
    set_tally(kernel, tally_);
  } catch (...) {
    undo();
    throw;
  }
}

HostTally PatchedLaunch::read() const {
  HostTally tally{std::make_unique_for_overwrite<Tally::Sums>()};
  api().cuMemcpyDtoH.checked(tally.sums.get(), tally_, sizeof(Tally::Sums));
  tally.examples.resize(std::min(tally.sums->examples_taken, Tally::kExamples));
  if (!tally.examples.empty()) {
    api().cuMemcpyDtoH.checked(tally.examples.data(), tally_ + offsetof(Tally, examples),
                               tally.examples.size() * sizeof(Tally::Example));
  }
  return tally;
}

void PatchedLaunch::undo() noexcept {
  const auto attempt = [&](const auto& step) {
    try {
      const cuda::ContextScope scope(context_);
      step();
      return true;
    } catch (const std::exception&) {
      return false;  // most likely the context has failed
    }
  };
  const bool forgotten = attempt([&] { set_tally(kernel_, 0); });
  attempt([&] { unpatch_module(module_); });
  // Not while a patch may still know of it.
  if (forgotten) attempt([&] { api().cuMemFree(tally_); });
}

}  // namespace gprof::addresses
