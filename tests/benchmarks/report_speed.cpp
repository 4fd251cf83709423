// Times `gprof-analyze report` on generated traces, against nlohmann/json parsing the same events
// as Chrome trace JSON. docs/overhead.md has the method. Exits 1 if a target is missed.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>
#include <nlohmann/json.hpp>

#include "tests/benchmarks/child_usage.h"
#include "tests/benchmarks/training_loop.h"

namespace gprof::testing {
namespace {

constexpr double kMostTimeShare = 0.1;
constexpr double kMostBytesAnEvent = 64;
constexpr double kMostGrowth = 1.25;  // of the time an event, from one size to the next

constexpr std::uint64_t kMillion = 1'000'000;
constexpr std::uint64_t kEventsParsed = kMillion;
constexpr int kRounds = 5;

struct Options {
  std::vector<std::uint64_t> millions;
  std::uint32_t ranks = 1;
  std::string keep;  // where to leave the last trace
};

// Seconds an event. Neither making the text nor freeing the result is counted.
double time_parse() {
  const ScratchFolder folder;
  in_child([&] {
    std::string text = "[";
    std::uint64_t events = 0;
    {
      GeneratedTrace trace;
      events = TrainingLoop(trace.process(), 0, &text).run(kEventsParsed);
    }
    text.replace(text.size() - 2, 2, "]");
    const std::clock_t start = std::clock();
    const nlohmann::json parsed = nlohmann::json::parse(text);
    const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    write_file(folder / "time", fmt::format("{}", seconds / static_cast<double>(events)));
    return parsed.size() == events ? 0 : 1;
  });
  return std::stod(read_file(folder / "time"));
}

struct Result {
  double seconds_an_event = 0;
  bool met = false;
};

Result measure(std::uint64_t millions, const Options& options) {
  GeneratedTrace trace;
  const GeneratedRun run = write_training_run(trace, millions * kMillion, options.ranks);
  const std::string& path = run.path;
  const std::uint64_t count = run.events;
  if (!options.keep.empty()) {
    std::filesystem::copy_file(path, options.keep,
                               std::filesystem::copy_options::overwrite_existing);
  }

  // In turns, so that a busy spell slows both.
  std::array<double, kRounds> reports{};
  std::array<double, kRounds> parses{};
  double peak = 0;
  for (int round = 0; round < kRounds; ++round) {
    const Usage usage = time_report(path);
    reports[round] = usage.seconds;
    peak = std::max(peak, usage.peak_bytes);
    parses[round] = time_parse();
  }
  std::ranges::sort(reports);
  std::ranges::sort(parses);
  const auto events = static_cast<double>(count);
  const double report = reports[kRounds / 2];
  const double parse = parses[kRounds / 2] * events;
  fmt::print("{:>11} {:>9.3f} {:>7.3f}-{:<7.3f} {:>8.2f} {:>7.3f} {:>9.1f} {:>12.1f} {:>10.1f}\n",
             count, report, reports.front(), reports.back(), parse, report / parse,
             report / events * 1e9, peak / events,
             static_cast<double>(std::filesystem::file_size(path)) / events);
  return {report / events, report <= kMostTimeShare * parse && peak <= kMostBytesAnEvent * events};
}

std::uint32_t positive(std::string_view text) {
  std::uint32_t number = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  if (number == 0 || end != text.data() + text.size()) {
    throw std::runtime_error("usage: report_speed [--ranks N] [--keep TRACE] [MILLIONS...]");
  }
  return number;
}

int run(const std::vector<std::string_view>& arguments) {
  Options options;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const bool has_value = at + 1 < arguments.size();
    if (arguments[at] == "--ranks" && has_value) {
      options.ranks = positive(arguments[++at]);
    } else if (arguments[at] == "--keep" && has_value) {
      options.keep = arguments[++at];
    } else {
      options.millions.push_back(positive(arguments[at]));
    }
  }
  if (options.millions.empty()) options.millions = {1, 10, 100};

  fmt::print("Generated traces. CPU seconds, the median of {} rounds.\n", kRounds);
  fmt::print("{:>11} {:>9} {:^15} {:>8} {:>7} {:>9} {:>12} {:>10}\n", "events", "report", "range",
             "parse", "share", "ns/event", "peak B/event", "file B/ev.");
  bool met = true;
  std::optional<double> last_rate;
  for (const std::uint64_t millions : options.millions) {
    const Result result = measure(millions, options);
    met = met && result.met && (!last_rate || result.seconds_an_event <= kMostGrowth * *last_rate);
    last_rate = result.seconds_an_event;
  }
  fmt::print("Targets (share {}, {} bytes an event, linear): {}\n", kMostTimeShare,
             kMostBytesAnEvent, met ? "met" : "MISSED");
  return met ? 0 : 1;
}

}  // namespace
}  // namespace gprof::testing

int main(int argc, char** argv) {
  try {
    return gprof::testing::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "report_speed: {}\n", error.what());
    return 2;
  }
}
