// The analyzer for other programs: the one header that is installed, as <gprof-cuda/profile.h>.
// It is only ever added to, so code that compiles against one release does against every later one.
#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace gprof_cuda {

// Unreadable input, a bad argument, or a failed write. The message is for the user, and printable.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Each member of these structs is the key of that name in `gprof-analyze report --json`. What is
// unknown is empty, never 0.

struct Kernel {
  std::string name;
  std::optional<std::string> mangled_name;
  std::string label;
  std::uint64_t launches = 0;
  std::uint64_t timed_launches = 0;
  std::optional<std::int64_t> total_ns;
  std::optional<std::int64_t> median_ns;
  // All its keys that hold a number, such as "achieved_occupancy". The unknown ones are absent.
  std::map<std::string, double> figures;
};

// A line of the user's own code on the host.
struct HostPlace {
  std::string file;
  std::optional<std::uint32_t> line;
  std::optional<std::string> function;
  std::optional<std::string> source;
};

struct HostLine : HostPlace {
  std::optional<std::uint64_t> launches;
  std::optional<std::int64_t> gpu_ns;
  std::optional<std::int64_t> wait_ns;
  std::optional<std::int64_t> idle_ns;
};

struct Finding {
  std::string rule;
  std::string severity;  // "warning" or "note"
  std::optional<std::string> kernel;
  std::optional<std::string> file;
  std::optional<std::uint32_t> line;
  std::optional<double> ratio;
  std::optional<std::int64_t> stride_bytes;
  std::optional<std::int64_t> time_at_stake_ns;
  std::string title;
  std::string message;
  std::string advice;
  std::optional<std::string> kernel_label;  // Kernel::label, which no other kernel has
  std::optional<HostPlace> host;
  std::optional<int> rank;
};

struct NotMeasured {
  std::string kernel;
  std::string what;
  std::string code;
  std::string reason;
  std::string kernel_label;
};

struct Notice {
  std::string code;
  std::string message;
};

struct CheckOptions {
  // By figure, in place of the defaults: {"time", "10%"}, {"registers", "off"}.
  std::map<std::string, std::string> limits;
};

// One analyzed run. It never changes, so copies are cheap and threads may share it.
class Profile {
 public:
  // Opens a trace, an old profiler log or nvprof's CSV. Throws Error, as all that follows does.
  explicit Profile(const std::filesystem::path& path);

  // False if the trace was cut short or lost records.
  [[nodiscard]] bool complete() const;
  [[nodiscard]] const std::vector<Notice>& notices() const;
  [[nodiscard]] const std::vector<Kernel>& kernels() const;       // most time first
  [[nodiscard]] const std::vector<Finding>& findings() const;     // most costly first
  [[nodiscard]] const std::vector<HostLine>& host_lines() const;  // most costly first
  // A kernel that is listed here may have faults that findings() lacks.
  [[nodiscard]] const std::vector<NotMeasured>& not_measured() const;

  // These write what the commands of gprof-analyze do.
  void write_report(std::ostream& out) const;
  void write_json(std::ostream& out) const;
  // Returns what the format could not hold, in words for the user.
  std::vector<std::string> write_export(std::string_view format, std::ostream& out) const;
  void write_diff(const Profile& before, std::ostream& out) const;
  // False on a regression. An empty or incomplete run is an Error, as is nothing to compare.
  [[nodiscard]] bool passes_check(const Profile& before, std::ostream& out,
                                  const CheckOptions& options = {}) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

// Names and paths come from the trace. This escapes whatever in them a terminal would obey.
std::string printable(std::string_view text);

}  // namespace gprof_cuda
