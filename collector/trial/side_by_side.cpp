#include "collector/trial/side_by_side.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include <algorithm>
#include <fstream>

#include "collector/launcher/system/installation.h"
#include "collector/launcher/system/kernel_name.h"

namespace gprof::trial {
namespace {

namespace fs = std::filesystem;
using launcher::Ending;
using Words = std::vector<std::string>;

constexpr double kSecondsOfTimedLaunches = 0.5;
constexpr double kLeastLimitSeconds = 10;

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Only its owner may look into it.
class ScratchFolder {
 public:
  ScratchFolder() : path_(fs::absolute(fs::temp_directory_path()) / "gprof-replay-XXXXXX") {
    if (::mkdtemp(path_.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), "cannot make " + path_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  std::string operator/(const char* name) const { return path_ + '/' + name; }

 private:
  std::string path_;
};

// It is no std::exception, as there is nothing to say.
struct Interrupted {
  Ending ending;
};

class Trial {
 public:
  Trial(Options options, const store::LaunchFile& file)
      : options_(std::move(options)), file_(file), kept_(file.described()) {}

  Ending run() {
    const bool keeps_traces = !options_.output.empty();
    const std::string before = (keeps_traces ? options_.output + '.' : "") + "before.gprof";
    const std::string after = (keeps_traces ? options_.output + '.' : "") + "after.gprof";
    if (keeps_traces && !options_.force && (fs::exists(before) || fs::exists(after)))
      throw Refusal((fs::exists(before) ? before : after) + " exists; --force replaces it");
    compile();
    const Edit edit = describe_edit(options_, kept_.capture, file_.cubin());
    const Words edited = replay_command() + words_for(edit);
    if (options_.repeat > 0)
      return supervisor_.run({edited + Words{"--repeat", std::to_string(options_.repeat)}});

    say(fmt::format("Before: {}\nAfter:  {}\n\n", describe(kept_.launch()), describe(edit.launch)));
    for (const std::string& variable : edit.resized_variables)
      say(fmt::format("The variable {} has a new size, so it gets no kept values.\n", variable));
    const Verdict verdict = compare_in_child(edited);
    say(verdict.text);
    if (!verdict.can_be_timed || options_.outputs_only) return {verdict.outcome};

    const Words kept = replay_command();
    if (!keeps_traces) fs::current_path(scratch_ / ".");
    profile(kept, before);
    profile(edited, after);
    // What matters most comes last, where a terminal leaves it in view.
    say("\n== The edited kernel ==\n");
    analyze({"report", "--kernel", ".", "--", after});
    say("\n== Before and after ==\n");
    analyze({"diff", "--", before, after});
    say('\n' + verdict.text.substr(0, verdict.text.find('\n') + 1));
    return {verdict.outcome};
  }

 private:
  static void say(const std::string& text) {
    std::fputs(text.c_str(), stdout);
    std::fflush(stdout);
  }

  bool succeeds(const launcher::Command& command) {
    const Ending ending = supervisor_.run(command);
    if (supervisor_.stops() > 0) throw Interrupted{{.signal = SIGINT}};
    return ending.signal == 0 && ending.exit_code == 0;
  }

  void compile() {
    if (options_.with.empty() || options_.with.ends_with(".cubin")) return;
    const format::File readable(options_.with, O_RDONLY | O_NONBLOCK);
    const std::string cubin = scratch_ / "edited.cubin";
    if (!succeeds({compile_command(options_, file_.cubin(), cubin), {}, true})) {
      throw Refusal(options_.with +
                    " did not compile. Give the flags that your build uses after --");
    }
    options_.with = cubin;
  }

  [[nodiscard]] Words replay_command() const {
    return {launcher::own_program(), fs::absolute(options_.file)};
  }

  [[nodiscard]] Words words_for(const Edit& edit) const {
    const format::LaunchKey& key = edit.launch.key;
    Words words = {"--kernel=" + pattern_for(edit.launch.kernel),
                   fmt::format("--grid={}", fmt::join(key.grid, ",")),
                   fmt::format("--block={}", fmt::join(key.block, ",")),
                   fmt::format("--shared={}", key.dynamic_shared_bytes)};
    if (!options_.with.empty()) words.push_back("--with=" + fs::absolute(options_.with).string());
    return words;
  }

  [[nodiscard]] Words unattended() const {
    return {"--silent", fmt::format("--limit={}", limit_in_seconds(options_, kept_))};
  }

  Verdict compare_in_child(const Words& edited) {
    const std::string path = scratch_ / "verdict";
    Words command = edited + unattended() + Words{"--verdict-file", path};
    if (options_.tolerance) command.push_back(fmt::format("--tolerance={}", *options_.tolerance));
    if (!options_.type.empty()) command.push_back("--type=" + options_.type);
    succeeds({command});
    std::ifstream saved(path);
    Verdict verdict;
    int outcome = kCannotRun;
    saved >> outcome >> verdict.can_be_timed >> std::ws;
    std::getline(saved, verdict.text, '\0');
    verdict.outcome = static_cast<Outcome>(outcome);
    return verdict;
  }

  // Only the launches are recorded, and not the restoring of memory between them.
  void profile(const Words& command, const std::string& trace) {
    const double seconds = std::max(1e-9, static_cast<double>(kept_.traced_ns) / 1e9);
    const auto launches = static_cast<int>(std::clamp(kSecondsOfTimedLaunches / seconds, 3., 20.));
    // A trace has source and a few addresses, and the launch that they come from is private.
    const mode_t usual = ::umask(S_IRWXG | S_IRWXO);
    const bool succeeded =
        succeeds({Words{launcher::collect_program(), "--quiet", "--force", "--no-stacks",
                        "--profile-from-start", "off", "--output", trace, "--"} +
                  command + unattended() + Words{"--repeat", std::to_string(launches)}});
    ::umask(usual);
    if (!succeeded) throw Refusal("the launches could not be profiled");
  }

  void analyze(const Words& arguments) {
    if (!succeeds({Words{launcher::analyzer_program()} + arguments}))
      throw Refusal("the two traces could not be compared");
  }

  Options options_;
  const store::LaunchFile& file_;
  const store::KeptLaunch& kept_;
  launcher::Supervisor supervisor_;  // first, so that no signal leaves the folder behind
  ScratchFolder scratch_;
};

}  // namespace

std::string describe(const store::Launch& launch) {
  const format::LaunchKey& key = launch.key;
  return fmt::format("{}, grid {}, block {}{}", launcher::KernelName(launch.kernel).bare,
                     fmt::join(key.grid, "x"), fmt::join(key.block, "x"),
                     key.dynamic_shared_bytes == 0
                         ? ""
                         : fmt::format(", {} bytes of shared memory", key.dynamic_shared_bytes));
}

double limit_in_seconds(const Options& options, const store::KeptLaunch& kept) {
  constexpr double kMostSlowdown = 20;
  if (options.limit_seconds > 0) return options.limit_seconds;
  return std::max(kLeastLimitSeconds, kMostSlowdown * static_cast<double>(kept.traced_ns) / 1e9);
}

void save_verdict(const std::string& path, const Verdict& verdict) {
  std::ofstream(path) << verdict.outcome << ' ' << verdict.can_be_timed << ' ' << verdict.text;
}

Ending try_edit(Options options, const store::LaunchFile& file) {
  try {
    return Trial(std::move(options), file).run();
  } catch (const Interrupted& interrupted) {
    return interrupted.ending;
  }
}

}  // namespace gprof::trial
