#include "analyzer/compare/renames.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analyzer/compare/accepted.h"
#include "analyzer/compare/checks.h"
#include "analyzer/compare/kernel_pairs.h"
#include "analyzer/text/kernel_names.h"
#include "analyzer/text/library_kernels.h"
#include "analyzer/text/safe_text.h"

namespace gprof::analyzer::compare {
namespace {

using KernelList = std::vector<const KernelSnapshot*>;

std::string some_labels(const KernelList& kernels) {
  constexpr std::size_t kMostLabels = 8;
  std::vector<std::string> labels;
  for (std::size_t at = 0; at < std::min(kernels.size(), kMostLabels); ++at)
    labels.push_back(kernels[at]->names.label);
  if (kernels.size() > kMostLabels)
    labels.push_back(fmt::format("{} more", kernels.size() - kMostLabels));
  return labels.empty() ? "none" : list_all(labels);
}

}  // namespace

Rename parse_rename(std::string_view text) {
  const std::size_t sign = text.find('=');
  if (sign == std::string_view::npos || sign == 0 || sign + 1 == text.size())
    throw CompareError(fmt::format("'{}' is no pair of kernels: give OLD=NEW", text));
  return {std::string(text.substr(0, sign)), std::string(text.substr(sign + 1))};
}

const KernelSnapshot& kernel_called(const Snapshot& run, const std::string& name) {
  const std::string wanted = without_blanks(name);
  KernelList all;
  KernelList found;
  for (const KernelSnapshot& kernel : run.kernels) {
    if (without_blanks(kernel.names.label) == wanted) return kernel;
    all.push_back(&kernel);
    const auto is_wanted = [&](const std::string& form) { return without_blanks(form) == wanted; };
    if (std::ranges::any_of(name_forms(kernel.names), is_wanted)) found.push_back(&kernel);
  }
  if (found.size() == 1) return *found.front();
  throw CompareError(found.empty() ? fmt::format("{} has no kernel '{}'; it has {}", run.path, name,
                                                 some_labels(all))
                                   : fmt::format("'{}' is several kernels of {}: choose among {}",
                                                 name, run.path, some_labels(found)));
}

void pair_named(Pairing<KernelSnapshot>& pairing, const Snapshot& before, const Snapshot& after,
                const std::vector<Rename>& named) {
  std::map<const KernelSnapshot*, std::string> keys;
  for (const Rename& rename : named) {
    const std::string key = std::to_string(keys.size());
    for (const KernelSnapshot* kernel :
         {&kernel_called(before, rename.before), &kernel_called(after, rename.after)}) {
      if (!keys.emplace(kernel, key).second)
        throw CompareError(fmt::format("'{}' is paired twice", kernel->names.label));
    }
  }
  pairing.match([&](const KernelSnapshot& kernel) { return keys[&kernel]; });
}

void pair_obvious(Pairing<KernelSnapshot>& pairing, const Snapshot& before, const Snapshot& after) {
  constexpr auto kIfAlone = Pairing<KernelSnapshot>::Ties::kLeaveAlone;
  const auto launches = [](const KernelSnapshot& kernel) {
    return is_library_kernel(kernel.names) ? "" : std::to_string(kernel.timing.launches);
  };
  if (!after.program.empty() && before.program == after.program) pairing.match(launches, kIfAlone);
  pairing.match(
      [&](const KernelSnapshot& kernel) {
        const std::string count = launches(kernel);
        return count.empty() ? count : count + " " + kernel.shapes.front().dimensions;
      },
      kIfAlone);
}

bool is_renamed(const Pair<KernelSnapshot>& kernel) {
  return kernel.matched() && qualified_name(stable_name(kernel.before->names)) !=
                                 qualified_name(stable_name(kernel.after->names));
}

}  // namespace gprof::analyzer::compare
