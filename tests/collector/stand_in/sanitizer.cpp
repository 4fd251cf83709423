// The stand-in's Sanitizer API. A patched kernel has one global load, at offset 0.
#include <elf.h>
#include <sanitizer_callbacks.h>
#include <sanitizer_patching.h>

#include <span>

#include "collector/replay/tally.h"
#include "tests/collector/stand_in/machine.h"

using namespace gprof::stand_in;
using gprof::replay::Hook;
using gprof::replay::Tally;

namespace {

constexpr std::uint64_t kSlowdown = 200;
constexpr std::uint64_t kCodeStart = 0x7000'0000;
constexpr std::uint64_t kArrayStart = 0x7f00'0000'0000;

bool has_patches = false;
const Kernel* patched_kernel = nullptr;
Tally* tally = nullptr;

std::span<const std::uint64_t> code_of(const Kernel& kernel) {
  const char* image = machine().image;
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(image);
  const std::span sections(reinterpret_cast<const Elf64_Shdr*>(image + header.e_shoff),
                           header.e_shnum);
  const char* names = image + sections[header.e_shstrndx].sh_offset;
  for (const Elf64_Shdr& section : sections) {
    if (names + section.sh_name != std::string(".text.") + kernel.name) continue;
    return {reinterpret_cast<const std::uint64_t*>(image + section.sh_offset), section.sh_size / 8};
  }
  return {};
}

// The probes lie in the order of their blocks: the first block's, two for its branch, one for each
// side, and then those of the blocks where the warp is whole again.
void count_probes_of_split(const Kernel& kernel, Tally::Count warps, int first_site) {
  constexpr std::uint64_t kProbe = 0x0000'1fff'ffff'0589;
  constexpr std::uint64_t kPredicate = 0xf000;
  const std::span code = code_of(kernel);
  int probes = 0;
  for (std::size_t word = 0; word < code.size(); word += 2) {
    if ((code[word] & ~kPredicate) != kProbe) continue;
    const int site = first_site + probes;
    const Tally::Count lanes = probes >= 1 && probes <= 4 ? 16 : 32;
    tally->sums.keys[site] = (kCodeStart + word * 8) | Tally::Count(Hook::kProbe)
                                                           << Tally::kHookShift;
    tally->sums.counts[site][0] = {warps, lanes * warps};
    ++probes;
  }
}

void count_in_tally(Work& work) {
  // All copies of a module are one here. The tally's own launch comes last.
  if (work.kernel != patched_kernel) return;
  tally->sums.examples_taken = 0;
  const Tally::Choice& choice = tally->choice;
  const std::uint64_t blocks = (work.grid - choice.first + choice.stride - 1) / choice.stride;
  const std::uint64_t warps = work.warps() / work.grid * blocks;
  work.duration = work.duration * kSlowdown * blocks / work.grid;
  const std::uint16_t sectors = work.kernel->sectors(work.arguments);
  const std::uint32_t stride = sectors / 4;
  const auto add = [&](int site, Hook hook, Tally::Count actual, Tally::Count ideal,
                       int offset = 0) {
    tally->sums.keys[site] = (kCodeStart + offset) | Tally::Count(hook) << Tally::kHookShift;
    tally->sums.counts[site][0] = {warps, 32 * warps, actual * warps, ideal * warps};
  };
  add(0, Hook::kEntry, 0, 0);
  add(1, Hook::kGlobalLoad, sectors, 4);
  if (work.kernel->wavefronts > 0) add(2, Hook::kSharedLoad, work.kernel->wavefronts, 1, 16);
  if (work.kernel->splits) count_probes_of_split(*work.kernel, warps, 3);
  Tally::Example& example = tally->examples[tally->sums.examples_taken++];
  example = {.site = 1, .active = ~0U, .bytes = 4, .actual = sectors, .ideal = 4};
  for (int lane = 0; lane < 32; ++lane) example.addresses[lane] = kArrayStart + 4 * stride * lane;
}

}  // namespace

extern "C" {

// Trap: a process has room for one tool, be it of CUPTI or of this API.
SanitizerResult sanitizerSubscribe(Sanitizer_SubscriberHandle* /*handle*/,
                                   Sanitizer_CallbackFunc /*callback*/, void* /*data*/) {
  CUpti_SubscriberHandle handle = nullptr;
  if (cuptiSubscribe(
          &handle, [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {}, nullptr) !=
      CUPTI_SUCCESS) {
    return SANITIZER_ERROR_MAX_LIMIT_REACHED;
  }
  return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerGetResultString(SanitizerResult /*result*/, const char** text) {
  *text = "the stand-in's refusal";
  return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerAddPatches(const void* /*image*/, CUcontext /*context*/) {
  has_patches = !has_fault("no-patches");
  return has_patches ? SANITIZER_SUCCESS : SANITIZER_ERROR_NOT_SUPPORTED;
}

SanitizerResult sanitizerPatchInstructions(Sanitizer_InstructionId, CUmodule, const char*) {
  return has_patches ? SANITIZER_SUCCESS : SANITIZER_ERROR_INVALID_PARAMETER;
}

SanitizerResult sanitizerPatchModule(CUmodule /*module*/) {
  const Lock lock(machine().mutex);
  machine().on_patched_launch = count_in_tally;
  return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerSetCallbackData(CUfunction kernel, const void* data) {
  const Lock lock(machine().mutex);
  patched_kernel = reinterpret_cast<const Kernel*>(kernel);
  tally = static_cast<Tally*>(const_cast<void*>(data));
  return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerGetFunctionPcAndSize(CUmodule, const char*, std::uint64_t* start,
                                              std::uint64_t* bytes) {
  *start = kCodeStart;
  *bytes = 1 << 16;
  return SANITIZER_SUCCESS;
}

}  // extern "C"
