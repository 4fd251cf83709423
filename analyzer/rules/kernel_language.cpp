#include "analyzer/rules/kernel_language.h"

#include <algorithm>
#include <array>

#include "analyzer/text/name_parts.h"

namespace gprof::analyzer {
namespace {

enum class KernelLanguage : std::uint8_t { kCuda, kTriton, kNumba };

KernelLanguage language_of(const Trace& trace, const Finding& finding) {
  const Kernel& kernel = trace.kernels[finding.kernel];
  // Numba mangles a version number into the name as an ABI tag, and its arrays' layout.
  if (kernel.mangled_name.starts_with("_ZN6cudapy") ||
      has_any(kernel.name, {"[abi:v", "7mutable7aligned"})) {
    return KernelLanguage::kNumba;
  }
  const bool is_python = finding.location.source != kNone &&
                         trace.sources[finding.location.source].path.ends_with(".py");
  if (is_python && kernel.mangled_name.starts_with("_ZN")) return KernelLanguage::kNumba;
  // Triton names a kernel as its function is named. Warp, whose threads are CUDA's, adds to that.
  if (kernel.mangled_name.starts_with("_Z") || has_any(kernel.name, {"_cuda_kernel_"}))
    return KernelLanguage::kCuda;
  // Triton gives lines by default. Where none was looked for, the host's stacks must show it.
  const auto is_tritons = [](const std::string& file) {
    return has_any(file, {"/triton/runtime/"});
  };
  const bool is_unmeasured_triton =
      finding.scope == Scope::kLaunch && finding.location.source == kNone &&
      kernel.binary.ends_with(".py") && std::ranges::any_of(trace.texts, is_tritons);
  return is_python || is_unmeasured_triton ? KernelLanguage::kTriton : KernelLanguage::kCuda;
}

struct Translation {
  std::string_view rule;
  const char* triton = nullptr;
  const char* numba = nullptr;  // null where the rule's own advice holds
};

constexpr const char* kTritonLanesAdvice =
    "Triton decides which lanes work. Choose BLOCK sizes that divide the data, with at least 32 "
    "elements for "
    "each of num_warps, and use tl.where or a mask in place of a branch.";

constexpr auto kTranslations = std::to_array<Translation>({
    {"uncoalesced-global",
     "Let tl.arange run along the dimension whose stride is 1. To go down columns or to transpose, "
     "take a 2-D "
     "tile (rows[:, None] * stride + cols[None, :], or tl.make_block_ptr) and use tl.trans.",
     "Let the x of cuda.grid() run along the last index, as in a[j, i] for thread i. If each "
     "thread must have "
     "a row, store the array transposed, as with order=\"F\"."},
    {"bank-conflict",
     "Triton lays out shared memory itself, for tl.dot, tl.trans and reductions. Try other BLOCK "
     "sizes, "
     "squarer tiles or another num_warps, as triton.autotune does."},
    {"atomic-contention",
     "Reduce within the program first, with tl.sum or tl.histogram, so that it makes one atomic "
     "for "
     "each address. Use larger BLOCK sizes, or let each program loop over several blocks.",
     "Combine the values within the block first, in a cuda.shared.array, and let it make one "
     "cuda.atomic for each address. Launch only a few blocks for each SM, in a grid-stride loop."},
    {"constant-divergence", "Pass the table as a tensor, and read it with tl.load.",
     "Pass the table as a device array, and not through cuda.const.array_like or a global."},
    {"low-reuse", "Use larger BLOCK sizes, and tl.dot for a matrix product."},
    {"divergent-branch", kTritonLanesAdvice},
    {"uneven-lanes", kTritonLanesAdvice},
    {"exposed-loads",
     "Raise num_stages, so that Triton loads the next tiles during this one's arithmetic."},
    {"local-memory",
     "The tiles don't fit in registers, and spill to memory as slow as global. Use smaller BLOCK "
     "sizes, or a "
     "larger num_warps.",
     "Local memory is as slow as global. Index a cuda.local.array only by constants, or use "
     "scalars. If "
     "cuda.jit has max_registers, raise it."},
    {"too-few-blocks",
     "Most of the GPU is unused. Launch more programs: use smaller BLOCK sizes, or make a loop in "
     "the kernel "
     "another axis of the grid.",
     "Most of the GPU is unused. Give each thread less, such as one element and not a whole row, "
     "and size the "
     "grid from the data: kernel[(n + 255) // 256, 256]."},
    {"low-occupancy",
     "More warps would run while these wait. Smaller BLOCK sizes take fewer registers, and a lower "
     "num_stages "
     "less shared memory; try another num_warps too.",
     "More warps would run while these wait. Try blocks of 128 or 256 threads, smaller shared "
     "arrays, or "
     "cuda.jit(max_registers=...)."},
    {"tail-wave",
     "Use smaller BLOCK sizes, so that there are many more and shorter programs; or launch only as "
     "many as fit "
     "at once, and let each loop over its tiles."},
});

constexpr const char* kTritonGatherAdvice =
    "The offsets come from data, so no tile coalesces this. Sort the indices, or let each one pick "
    "a whole row "
    "that tl.arange runs along.";

}  // namespace

void advise_in_its_language(const Trace& trace, Finding& finding) {
  const KernelLanguage language = language_of(trace, finding);
  const auto* translation = std::ranges::find(kTranslations, finding.rule, &Translation::rule);
  if (language == KernelLanguage::kCuda || translation == kTranslations.end()) return;
  const bool is_scattered =
      finding.rule == "uncoalesced-global" && (finding.gather || finding.access == Access::kAtomic);
  if (language == KernelLanguage::kTriton) {
    finding.advice = finding.gather ? kTritonGatherAdvice : translation->triton;
  } else if (translation->numba != nullptr && !is_scattered) {
    finding.advice = translation->numba;
  }
}

std::string_view way_to_get_lines(const Trace& trace, const Finding& finding) {
  return language_of(trace, finding) == KernelLanguage::kNumba ? "pass lineinfo=True to cuda.jit"
                                                               : "build with -lineinfo";
}

}  // namespace gprof::analyzer
