#include "collector/loops/trials.h"

#include <algorithm>
#include <utility>

namespace gprof::loops {
namespace {

constexpr Position kLeastTrials = 3;
constexpr Position kMostSpacing = 4;  // between trials, a cache is flushed or an output cleared
constexpr double kAboutAsFast = 1.15;

// Launches of one form, with no other form of that kernel between them.
struct Stint {
  std::uint32_t form = 0;
  Stretch stretch;
  Position count = 0;
  Position last_turn = 0;
  Position spacing = 0;     // of the last two, in turns
  Position spaced_end = 0;  // of the tight ones with something between them
  double time = 0;
  Position tight_count = 0;  // these three are of those that came close together at its beginning
  Position tight_end = 0;
  double tight_time = 0;

  [[nodiscard]] double mean() const { return tight_time / tight_count; }
};

class TrialFinder {
 public:
  explicit TrialFinder(const Sequence& sequence)
      : sequence_(sequence), kernels_(sequence.names), is_used_(sequence.forms.size()) {}

  void add(Position at) {
    const Launch& launch = sequence_.launches[at];
    if (launch.form != std::exchange(last_form_, std::uint32_t{launch.form})) ++turn_;
    Tuning& kernel = kernels_[sequence_.forms[launch.form].name];
    Stint& stint = kernel.current;
    if (stint.count > 0 && stint.form != launch.form) end_stint(kernel);
    if (stint.count == 0) stint = {.form = launch.form, .stretch = {at, at}, .last_turn = turn_};
    stint.spacing = turn_ - std::exchange(stint.last_turn, turn_);
    stint.stretch.end = at + 1;
    stint.time += launch.duration;
    if (stint.count++ == stint.tight_count && stint.spacing <= kMostSpacing) {
      stint.tight_count = stint.count;
      stint.tight_end = at + 1;
      stint.tight_time = stint.time;
      if (stint.spacing > 0) stint.spaced_end = at + 1;
    }
  }

  std::vector<Stretch> finish() {
    for (Tuning& kernel : kernels_) {
      if (kernel.current.count > 0) end_stint(kernel);
      end_round(kernel.round);
    }
    std::vector<Stretch> trials;
    for (const std::vector<Stint>& round : decided_) {
      // Else it was a benchmark that went through its variants again.
      if (std::ranges::count_if(round, [&](const Stint& one) { return is_used_[one.form]; }) >
          std::ssize(round) / 2)
        continue;
      for (const Stint& stint : round) trials.push_back({stint.stretch.begin, stint.tight_end});
    }
    return trials;
  }

 private:
  struct Tuning {
    Stint current;
    std::vector<Stint> round;  // the stints before it that may be trials, each of another build
  };

  static bool is_fastest(const Stint& one, const std::vector<Stint>& round) {
    return std::ranges::all_of(
        round, [&](const Stint& other) { return one.mean() <= kAboutAsFast * other.mean(); });
  }

  void end_stint(Tuning& kernel) {
    constexpr std::size_t kMostBuilds = 1024;
    const Stint stint = std::exchange(kernel.current, {});
    std::vector<Stint>& round = kernel.round;
    // An autotuner keeps to one stream. Work on several may take turns in the same way by chance.
    if (!round.empty() &&
        sequence_.forms[round.front().form].stream != sequence_.forms[stint.form].stream) {
      for (const Stint& other : std::exchange(round, {})) is_used_[other.form] = true;
    }
    const auto same =
        std::ranges::find(round, sequence_.forms[stint.form].build,
                          [&](const Stint& tried) { return sequence_.forms[tried.form].build; });
    if (same != round.end() && same->form == stint.form && is_fastest(*same, round)) {
      decided_.push_back(std::exchange(round, {}));
      is_used_[stint.form] = true;
      return;
    }
    const bool may_be_trial = stint.tight_count >= kLeastTrials;
    if (same != round.end() || !may_be_trial || round.size() == kMostBuilds) end_round(round);
    if (may_be_trial) {
      round.push_back(stint);
    } else {
      is_used_[stint.form] = true;
    }
  }

  // If the last build that was tried won, its trials run on into its use.
  void end_round(std::vector<Stint>& round) {
    if (round.empty()) return;
    constexpr double kFarLonger = 1.7;
    const Stint last = round.back();
    is_used_[last.form] = true;
    round.pop_back();
    const auto is_outlasted = [&](const Stint& one) { return last.time > kFarLonger * one.time; };
    const auto is_spaced_otherwise = [&](const Stint& one) {
      return one.spacing == round.front().spacing && one.spacing != last.spacing;
    };
    if (!round.empty() && is_fastest(last, round) &&
        (std::ranges::all_of(round, is_outlasted) ||
         std::ranges::all_of(round, is_spaced_otherwise))) {
      const bool were_spaced = round.front().spacing > 0 && last.spacing != round.front().spacing;
      if (were_spaced && last.spaced_end > 0) round.emplace_back(last).tight_end = last.spaced_end;
      decided_.push_back(round);
    } else {
      for (const Stint& stint : round) is_used_[stint.form] = true;
    }
    round.clear();
  }

  const Sequence& sequence_;
  Position turn_ = 0;  // launches of one form in a row are one turn
  std::uint32_t last_form_ = 0;
  std::vector<Tuning> kernels_;  // by name
  std::vector<bool> is_used_;    // by form: other than in a trial
  std::vector<std::vector<Stint>> decided_;
};

}  // namespace

std::vector<Stretch> find_trials(const Sequence& sequence) {
  std::vector<const Form*> first(sequence.names);
  bool has_several_builds = false;
  for (const Form& form : sequence.forms) {
    if (first[form.name] == nullptr) first[form.name] = &form;
    has_several_builds |= first[form.name]->build != form.build;
  }
  if (!has_several_builds) return {};
  TrialFinder finder(sequence);
  for (Position at = 0; at < sequence.launches.size(); ++at) {
    if (sequence.form_at(at).is_kernel()) finder.add(at);
  }
  return finder.finish();
}

}  // namespace gprof::loops
