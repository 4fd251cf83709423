#include "collector/launcher/measure/launch_weights.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>

#include "collector/loops/outline.h"

namespace gprof::launcher {
namespace {

// Classes that differ only in their arguments are one form.
loops::Sequence sequence_of(const std::vector<TracedLaunch>& launches,
                            const std::vector<TracedClass>& classes) {
  constexpr std::uint32_t kNoForm = UINT32_MAX;
  loops::Sequence sequence;
  std::vector<std::uint32_t> form_of_class(classes.size(), kNoForm);
  std::map<std::string_view, std::uint32_t> names;
  std::map<std::tuple<std::uint32_t, std::uint64_t, format::Dim3, std::uint32_t>, std::uint32_t>
      forms;
  sequence.launches.reserve(launches.size());
  std::uint32_t last_call = 0;
  for (const TracedLaunch& launch : launches) {
    std::uint32_t& form = form_of_class[launch.traced];
    if (form == kNoForm) {
      const TracedClass& traced = classes[launch.traced];
      const std::uint32_t name = names.try_emplace(traced.kernel, names.size()).first->second;
      const std::uint64_t build = loops::build_of(traced.key.code, traced.key.block);
      form = forms
                 .try_emplace({name, build, traced.key.grid, traced.key.dynamic_shared_bytes},
                              forms.size())
                 .first->second;
      if (form == sequence.forms.size())
        sequence.forms.push_back(
            {name, build, loops::role_of_kernel(traced.kernel), launch.stream});
    }
    sequence.launches.push_back(
        loops::Launch{static_cast<std::int64_t>(launch.start), static_cast<float>(launch.work_ns),
                      form, launch.correlation != 0 && launch.correlation == last_call});
    last_call = launch.correlation;
  }
  sequence.names = static_cast<std::uint32_t>(names.size());
  return sequence;
}

}  // namespace

void add_weighed(std::vector<TracedLaunch> launches, std::vector<TracedClass>& classes) {
  // Kernels in the bodies of conditional nodes have no call, and stay behind the one before them.
  for (std::size_t at = 1; at < launches.size(); ++at) {
    if (launches[at].correlation == 0) launches[at].correlation = launches[at - 1].correlation;
  }
  std::ranges::stable_sort(launches, {}, &TracedLaunch::correlation);
  loops::Sequence sequence = sequence_of(launches, classes);
  const loops::Outline outline = loops::outline_of(sequence);
  for (std::size_t at = 0; at < launches.size(); ++at)
    classes[launches[at].traced].add(launches[at].work_ns, outline.purposes[at]);
}

}  // namespace gprof::launcher
