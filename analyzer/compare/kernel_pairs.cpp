#include "analyzer/compare/kernel_pairs.h"

#include <algorithm>
#include <array>

#include "analyzer/text/kernel_names.h"
#include "analyzer/text/library_kernels.h"

namespace gprof::analyzer::compare {
namespace {

constexpr std::string_view kAnonymousMark = "_GLOBAL__N_";
constexpr std::string_view kInternalMark = "_INTERNAL_";
constexpr std::string_view kStaticMark = "__nv_static_";
constexpr std::size_t kHashDigits = 8;

// nvcc's marks are followed by HASH_LENGTH_FILE_HASH. The file's name stays, and tells apart
// kernels that demangle alike.
std::string without_hashes(std::string name) {
  std::size_t at =
      std::min({name.find(kAnonymousMark), name.find(kInternalMark), name.find(kStaticMark)});
  for (; at != std::string::npos; at = name.find('_', at + 1)) {
    const std::size_t end =
        std::min(name.find_first_not_of("0123456789abcdef", at + 1), name.size());
    if (end - at > kHashDigits) name.replace(at + 1, kHashDigits, kHashDigits, '#');
  }
  return name;
}

// For a kernel whose parameters or template arguments changed. A library's kernels share a few
// names among unrelated instances, so theirs say nothing.
std::string bare_name(const KernelSnapshot& kernel) {
  return is_library_kernel(kernel.names) ? "" : qualified_name(stable_name(kernel.names));
}

void pair_counted(const Pair<ShapeSnapshot>& shapes, std::vector<CountedPair>& pairs) {
  const std::vector<CountedLaunch>& olds = shapes.before->counted;
  const std::vector<CountedLaunch>& news = shapes.after->counted;
  if (olds.empty() || news.empty()) return;
  const std::size_t known = pairs.size();
  for (const CountedLaunch& launch : news) {
    const auto same = std::ranges::find(olds, launch.number, &CountedLaunch::number);
    // Which launch of a class is captured differs from run to run.
    const auto alike = std::ranges::find(olds, launch.whole_class, &CountedLaunch::whole_class);
    if (launch.whole_class && alike != olds.end()) {
      pairs.push_back({shapes, {&*alike, &launch}});
    } else if (launch.number && same != olds.end()) {
      pairs.push_back({shapes, {&*same, &launch}});
    }
  }
  if (pairs.size() == known && shapes.before->uniform && shapes.after->uniform) {
    pairs.push_back({shapes, {&olds.front(), &news.front()}});
  }
}

void pair_shapes(KernelPair& kernel) {
  Pairing pairing(kernel.before->shapes, kernel.after->shapes);
  const auto launched_as = [](const ShapeSnapshot& shape) {
    return shape.dimensions + " " + std::to_string(shape.dynamic_shared_bytes);
  };
  pairing.match([&](const ShapeSnapshot& shape) { return launched_as(shape) + shape.gpu_model; });
  pairing.match(launched_as);
  pairing.match([](const ShapeSnapshot& shape) { return shape.dimensions; });
  // An imported file need not say how a kernel was launched.
  const auto is_shapeless = [](const KernelSnapshot* side) {
    return !side->shapes.front().has_dimensions;
  };
  if (kernel.before->shapes.size() == 1 && kernel.after->shapes.size() == 1 &&
      (is_shapeless(kernel.before) || is_shapeless(kernel.after))) {
    pairing.match([](const ShapeSnapshot& /*shape*/) { return std::string("the only one"); });
  }
  kernel.shapes = pairing.pairs();

  // Of the shapes that only one run has, the costliest stand for each other.
  Pair<ShapeSnapshot> replaced;
  for (const Pair<ShapeSnapshot>& shapes : kernel.shapes) {
    if (shapes.matched()) {
      pair_counted(shapes, kernel.counted);
      continue;
    }
    const ShapeSnapshot*& kept = shapes.after != nullptr ? replaced.after : replaced.before;
    if (kept == nullptr || (kept->counted.empty() && !shapes.latest().counted.empty())) {
      kept = &shapes.latest();
    }
  }
  kernel.reshaped = replaced.matched();
  if (kernel.reshaped) pair_counted(replaced, kernel.counted);
}

}  // namespace

bool KernelPair::has_counts_for(const ShapeSnapshot& shape) const {
  return std::ranges::any_of(counted, [&](const CountedPair& pair) {
    return pair.shapes.before == &shape || pair.shapes.after == &shape;
  });
}

std::vector<const Kernel*> retuned_kernels(const std::vector<KernelPair>& kernels) {
  constexpr std::array kTunedMarks = {"gemm",    "xmma",     "cudnn",       "nvjet",
                                      "cutlass", "convolve", "splitKreduce"};
  std::vector<const Kernel*> tuned;
  bool gained = false;
  bool lost = false;
  for (const KernelPair& kernel : kernels) {
    if (!kernel.matched()) continue;
    const std::string& name = kernel.after->names.name;
    const auto is_in_name = [&](const char* mark) { return name.find(mark) != std::string::npos; };
    if (std::ranges::none_of(kTunedMarks, is_in_name) || !is_library_kernel(kernel.after->names))
      continue;
    tuned.push_back(&kernel.after->names);
    gained = gained || kernel.after->timing.launches > kernel.before->timing.launches;
    lost = lost || kernel.after->timing.launches < kernel.before->timing.launches;
  }
  if (!gained || !lost) tuned.clear();
  return tuned;
}

std::string stable_name(const Kernel& kernel) {
  std::string name = kernel.name;
  if (const std::size_t inner = name.find("__Z");
      name.starts_with(kStaticMark) && inner != std::string::npos) {
    name = demangle(name.substr(inner + 1));
  }
  for (std::size_t at = 0; (at = name.find(kInternalMark, at)) != std::string::npos;) {
    const std::size_t end = name.find("::", at);
    if (end == std::string::npos) break;
    name.erase(at, end + 2 - at);
  }
  return without_hashes(name);
}

std::vector<std::string> name_forms(const Kernel& kernel) {
  const std::string whole = stable_name(kernel);
  const std::string scoped = qualified_name(whole);
  return {whole, scoped, scoped.substr(scoped.rfind(':') + 1), kernel.label, kernel.mangled_name};
}

std::vector<KernelPair> pair_kernels(const Snapshot& before, const Snapshot& after,
                                     const Renames& renames) {
  Pairing pairing(before.kernels, after.kernels);
  pair_named(pairing, before, after, renames.named);
  // The labels of namesakes number them as they came, which holds where their times change places.
  pairing.match([](const KernelSnapshot& kernel) {
    return kernel.names.mangled_name.empty() ? "" : kernel.names.mangled_name + kernel.names.label;
  });
  pairing.match([](const KernelSnapshot& kernel) { return kernel.names.mangled_name; });
  pairing.match(
      [](const KernelSnapshot& kernel) { return without_hashes(kernel.names.mangled_name); });
  pairing.match([](const KernelSnapshot& kernel) { return stable_name(kernel.names); });
  pairing.match(bare_name, Pairing<KernelSnapshot>::Ties::kLeaveAlone);
  if (renames.finds_obvious) pair_obvious(pairing, before, after);

  std::vector<KernelPair> kernels;
  for (const Pair<KernelSnapshot>& pair : pairing.pairs()) {
    kernels.push_back({pair});
    if (pair.matched()) pair_shapes(kernels.back());
  }
  return kernels;
}

}  // namespace gprof::analyzer::compare
