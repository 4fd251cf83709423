#include "collector/loops/outline.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

#include "collector/loops/nesting.h"
#include "collector/loops/trials.h"

namespace gprof::loops {
namespace {

constexpr Position kKernelsOfAModel = 32;

// A step begins once its first launch, and all before it, have begun: one stream may run far ahead.
std::vector<TimedLoop> with_times(const Sequence& sequence, std::vector<FoundLoop> found) {
  std::vector<TimedLoop> loops;
  for (FoundLoop& each : found) {
    TimedLoop& loop = loops.emplace_back(TimedLoop{std::move(each)});
    loop.times.reserve(loop.bounds.size());
    std::int64_t begun = 0;
    std::int64_t ended = 0;
    for (Position at = loop.bounds.front(); at < loop.bounds.back(); ++at) {
      const Launch& launch = sequence.launches[at];
      begun = std::max(begun, launch.start);
      ended = std::max(ended, launch.start + static_cast<std::int64_t>(launch.duration));
      if (at == loop.bounds[loop.times.size()]) loop.times.push_back(begun);
    }
    loop.times.push_back(ended);
  }
  return loops;
}

// Adds the long steps that it begins with. Many of them are no warm-up, but other work.
void find_warm_up(TimedLoop& loop, const Hints& hints) {
  constexpr Position kAlwaysPlausible = 3;  // as to compile, to run once, and to capture a graph
  constexpr Position kMostSteps = 32;
  constexpr Position kCompared = 1000;
  constexpr std::int64_t kLeastExcess = 20'000;
  const auto length = [&](Position step) {
    const std::int64_t start = loop.times[step];
    const std::int64_t end = loop.times[step + 1];
    return end - start - (hints.paused ? hints.paused(start, end) : 0);
  };
  const Position steps = loop.steps();
  if (steps < 2) return;
  std::vector<std::int64_t> lengths;
  for (Position step = std::max<Position>(loop.warm_up, 1); step + 1 < std::min(steps, kCompared);
       ++step)
    lengths.push_back(length(step));
  if (lengths.empty()) lengths.push_back(length(steps - 1));
  const std::int64_t ordinary = longest_ordinary(lengths) + kLeastExcess;
  const Position most = std::min(std::clamp(steps / 5, kAlwaysPlausible, kMostSteps), steps / 2);

  Position count = loop.warm_up;
  while (count < steps && length(count) > ordinary) ++count;
  if (count > most) count = std::max<Position>(loop.warm_up, length(0) > 2 * length(1) ? 1 : 0);
  if (count == 1 && most >= kAlwaysPlausible && length(2) > 2 * ordinary) count = kAlwaysPlausible;
  loop.warm_up = count;
}

class Outliner {
 public:
  explicit Outliner(const Sequence& sequence)
      : sequence_(sequence),
        all_{0, static_cast<Position>(sequence.launches.size())},
        outline_{.loops = with_times(sequence, find_loops(sequence)),
                 .purposes = std::vector<Purpose>(sequence.launches.size())} {}

  Outline take(const Hints& hints) {
    drop_layers(hints);
    for (TimedLoop& loop : outline_.loops) find_warm_up(loop, hints);
    mark_trials();
    drop_loops_set_apart();
    for (TimedLoop& loop : outline_.loops) {
      loop.weight = weight_in(loop.steady());
      if (has_set_up(loop)) mark_warm_up(loop);
    }
    const TimedLoop* main = heaviest();
    if (main != nullptr && is_a_small_part(*main)) return std::move(outline_);
    if (main != nullptr && has_set_up(*main)) {
      mark_start_up(*main);
      drop_loops_set_apart();
    }
    choose_main();
    return std::move(outline_);
  }

 private:
  // A recording of only a step or two has no loops but those within them.
  void drop_layers(const Hints& hints) {
    constexpr double kNearlyAll = 0.9;
    const auto step_of = [&](const TimedLoop& loop) {
      return contents_of(sequence_, loop.typical);
    };
    const auto is_within_a_step = [&](const TimedLoop& loop) {
      return hints.is_within_a_step ? hints.is_within_a_step(loop) : std::nullopt;
    };
    const bool trains = std::ranges::count(sequence_.forms, Role::kOptimizer, &Form::role) > 0;
    const double all = trains ? weight_in(all_) : 0;
    const auto is_training = [&](const TimedLoop& loop) {
      return step_of(loop).has_optimizer && step_of(loop).kernels > 1 &&
             weight_in(loop.steady()) > (1 - kNearlyAll) * all;
    };
    const bool lacks_training_loop = trains && std::ranges::none_of(outline_.loops, is_training);
    std::erase_if(outline_.loops, [&](const TimedLoop& loop) {
      const bool is_like_a_layer = may_be_a_layer(step_of(loop));
      if (lacks_training_loop &&
          (is_like_a_layer || step_of(loop).has_optimizer || loop.steps() < kManySteps)) {
        const Contents steady = contents_of(sequence_, loop.steady());
        if (steady.weight < kNearlyAll * all || steady.has_optimizer != step_of(loop).has_optimizer)
          return true;
      }
      return is_like_a_layer && is_within_a_step(loop).value_or(false);
    });

    const auto is_layers = [&](const TimedLoop& loop) {
      return is_one_pass(loop) && !is_within_a_step(loop).has_value();
    };
    const auto weight = [&](const TimedLoop& loop) { return weight_in(loop.steady()); };
    if (std::ranges::any_of(outline_.loops, is_layers) &&
        is_layers(*std::ranges::max_element(outline_.loops, {}, weight)))
      std::erase_if(outline_.loops, is_layers);
  }

  // A model's layers come after kernels for its input, and its head follows them.
  [[nodiscard]] bool is_one_pass(const TimedLoop& loop) const {
    const Contents turn = contents_of(sequence_, loop.typical);
    return loop.steps() <= kMostLayers && may_be_a_layer(turn) && turn.is_distinctive() &&
           contents_of(sequence_, {0, loop.bounds.front()}).kernels > 0 && runs_on(loop);
  }

  // Whether other kernels follow at once. After a program's own loop, the host waits or reads.
  [[nodiscard]] bool runs_on(const TimedLoop& loop) const {
    // The last turn may have taken in what begins as a turn does.
    const Position taken_in = loop.step(loop.steps() - 1).size() / 4;
    for (Position at = loop.bounds.back() - taken_in; at < all_.end; ++at) {
      const Form& form = sequence_.form_at(at);
      if (sequence_.launches[at].follows_wait || form.role == Role::kDownload) break;
      if (at >= loop.bounds.back() && form.is_kernel()) return true;
    }
    return false;
  }

  // Such as the update of each weight in turn, in a model's only step.
  [[nodiscard]] bool is_a_small_part(const TimedLoop& loop) const {
    return sequence_.names >= kKernelsOfAModel &&
           may_be_a_layer(contents_of(sequence_, loop.typical)) && runs_on(loop) &&
           2 * loop.weight < weight_in(all_);
  }

  // Launches of one kernel in a row say too little about a program to set any of it apart.
  [[nodiscard]] bool has_set_up(const TimedLoop& loop) const {
    return contents_of(sequence_, loop.typical).kernels > 1;
  }

  // This and the next count only what is not set apart.
  [[nodiscard]] double weight_in(Stretch stretch) const {
    double weight = 0;
    for (Position at = stretch.begin; at < stretch.end; ++at) {
      if (outline_.purposes[at] == Purpose::kWork) weight += weight_of(sequence_.launches[at]);
    }
    return weight;
  }

  [[nodiscard]] std::vector<double> times_by_name(Stretch stretch) const {
    std::vector<double> times(sequence_.names);
    for (Position at = stretch.begin; at < stretch.end; ++at) {
      if (outline_.purposes[at] == Purpose::kWork)
        times[sequence_.form_at(at).name] += sequence_.launches[at].duration;
    }
    return times;
  }

  void mark(Position at, Purpose purpose) {
    if (outline_.purposes[at] == Purpose::kWork) outline_.purposes[at] = purpose;
  }

  void mark_trials() {
    for (Position at = 0; at < all_.end; ++at) {
      if (sequence_.launches[at].is_trial) mark(at, Purpose::kAutotuning);
    }
  }

  void drop_loops_set_apart() {
    std::erase_if(outline_.loops, [&](const TimedLoop& loop) {
      const auto first = outline_.purposes.begin() + loop.typical.begin;
      return loop.steps() - loop.warm_up < 2 ||
             2 * std::count(first, first + loop.typical.size(), Purpose::kStartUp) >
                 loop.typical.size();
    });
  }

  // A kernel that takes much time there, beyond its time in other steps, is real work.
  void mark_warm_up(const TimedLoop& loop) {
    constexpr double kMuch = 0.25;  // of the loop's time
    if (loop.warm_up == 0) return;
    const Stretch warm_up{loop.bounds.front(), loop.steady().begin};
    const std::vector<double> times = times_by_name(warm_up);
    const std::vector<double> steady = times_by_name(loop.steady());
    const double usual_part = 1.0 * loop.warm_up / (loop.steps() - loop.warm_up);
    const double much = kMuch * (weight_in(warm_up) + loop.weight);
    for (Position at = warm_up.begin; at < warm_up.end; ++at) {
      const std::uint32_t name = sequence_.form_at(at).name;
      if (times[name] - usual_part * steady[name] < much) mark(at, Purpose::kWarmUp);
    }
  }

  // What comes before the main loop is start-up, unless it is a phase of the program in itself.
  void mark_start_up(const TimedLoop& main) {
    constexpr double kMuch = 0.05;  // these two are shares of the steady steps' time
    constexpr double kMuchForALoop = 0.005;
    const Stretch before{0, main.bounds.front()};
    const double steady = main.weight;
    if (steady < weight_in({main.bounds.back(), all_.end})) return;
    // A model's weights are loaded, however long that takes.
    const bool is_model = contents_of(sequence_, main.typical).kernels >= kKernelsOfAModel;
    std::vector<bool> is_phase(before.size());
    for (const TimedLoop& loop : outline_.loops) {
      if (loop.bounds.back() > before.end || loop.weight < kMuchForALoop * steady) continue;
      std::fill(is_phase.begin() + loop.steady().begin, is_phase.begin() + loop.bounds.back(),
                true);
    }
    const std::vector<double> times = times_by_name(before);
    std::vector<Position> minor;
    double kernels = 0;
    for (Position at = 0; at < before.end; ++at) {
      const Form& form = sequence_.form_at(at);
      if (form.is_kernel() && outline_.purposes[at] == Purpose::kWork)
        kernels += sequence_.launches[at].duration;
      if ((is_model && !form.is_kernel()) || (!is_phase[at] && times[form.name] < kMuch * steady))
        minor.push_back(at);
    }
    if (kernels > steady) return;
    for (const Position at : minor) mark(at, Purpose::kStartUp);
  }

  // Loading a model is a loop of copies, so one with kernels comes first; and training before
  // evaluation.
  [[nodiscard]] double worth_of(const TimedLoop& loop) const {
    constexpr double kWithoutKernels = 0.01;
    constexpr double kWithOptimizer = 4;
    const Contents step = contents_of(sequence_, loop.typical);
    return loop.weight * (step.has_optimizer ? kWithOptimizer
                          : step.kernels > 0 ? 1
                                             : kWithoutKernels);
  }

  [[nodiscard]] const TimedLoop* heaviest() const {
    const TimedLoop* best = nullptr;
    double most = 0;
    for (const TimedLoop& loop : outline_.loops) {
      const double worth = worth_of(loop);
      if (worth <= most) continue;
      best = &loop;
      most = worth;
    }
    return best;
  }

  void choose_main() {
    constexpr double kNegligible = 0.005;
    constexpr double kLeastShare = 0.1;
    constexpr double kMostOfRun = 0.75;
    double all = 0;
    double kernels = 0;
    for (Position at = 0; at < all_.end; ++at) {
      if (outline_.purposes[at] != Purpose::kWork) continue;
      const double weight = weight_of(sequence_.launches[at]);
      all += weight;
      if (sequence_.form_at(at).is_kernel()) kernels += weight;
    }
    std::erase_if(outline_.loops, [&](const TimedLoop& loop) {
      return loop.steps() < kManySteps && loop.weight < kNegligible * kernels;
    });
    const TimedLoop* main = heaviest();
    if (main == nullptr) return;
    double in_loops = 0;
    for (const TimedLoop& loop : outline_.loops) in_loops += worth_of(loop);
    if (in_loops < kLeastShare * kernels && main->steps() < kManySteps * kManySteps) return;
    outline_.main = main - outline_.loops.data();
    // A recording may begin and end within a step.
    const Position part =
        contents_of(sequence_, main->typical).is_distinctive() ? main->typical.size() : 0;
    const Position first = main->bounds.front();
    const Position last = main->bounds.back();
    const double edges = weight_in({first < part ? 0 : first, main->steady().begin}) +
                         weight_in({last, all_.end - last < part ? all_.end : last});
    outline_.main_is_most = main->weight + edges >= kMostOfRun * all;
  }

  const Sequence& sequence_;
  Stretch all_;
  Outline outline_;
};

}  // namespace

Role role_of_kernel(std::string_view name) {
  constexpr std::array<std::string_view, 5> kWords = {"multi_tensor_apply", "adam", "sgd",
                                                      "rmsprop", "optimizer"};
  std::string lower(name);
  for (char& letter : lower)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const auto has = [&](std::string_view word) { return lower.find(word) != std::string::npos; };
  // A Hadamard product has "adam" in it.
  return std::ranges::any_of(kWords, has) && !has("hadamard") ? Role::kOptimizer : Role::kKernel;
}

std::uint64_t build_of(std::uint64_t code, const std::array<std::uint32_t, 3>& block) {
  for (const std::uint32_t threads : block) code = scrambled(code) + threads;
  return code;
}

std::int64_t longest_ordinary(std::vector<std::int64_t>& lengths) {
  const auto quartile = [&](std::size_t nth) {
    const auto at = lengths.begin() + static_cast<std::ptrdiff_t>((lengths.size() - 1) * nth / 4);
    std::nth_element(lengths.begin(), at, lengths.end());
    return static_cast<double>(*at);
  };
  // Tukey's fence spares steps that alternate, or that vary with their data.
  const double upper = quartile(3);
  const double fence = upper + 1.5 * (upper - quartile(1));
  const double much_longer = quartile(2) * (lengths.size() < 3 ? 2 : 1.25);
  return static_cast<std::int64_t>(std::min(std::max(fence, much_longer), 0x1p62));
}

Outline outline_of(Sequence& sequence, const Hints& hints) {
  for (const Stretch trial : find_trials(sequence)) {
    for (Position at = trial.begin; at < trial.end; ++at) sequence.launches[at].is_trial = true;
  }
  return Outliner(sequence).take(hints);
}

}  // namespace gprof::loops
