// Takes one captured launch through the instruments, and writes what can be trusted.
#pragma once

#include <map>
#include <set>

#include "collector/launcher/measure/instruments.h"
#include "collector/launcher/measure/result_writer.h"

namespace gprof::launcher {

// Why a class lacks something, by format::kWhatCounters and the like.
using Reasons = std::map<std::pair<const TracedClass*, std::string>, Reason>;

// The functions throw Stopped and format::TraceError.
class Passes {
 public:
  Passes(const MeasureOptions& options, const Plan& plan, Instruments& instruments,
         ResultWriter& results, const Deadline& deadline, Reasons& reasons);

  // Runs it plainly, once. False if its replay does not speak for its launch.
  bool verify(Candidate& candidate);
  // Whether an exact capture faults with that error when it is run again.
  bool faults(const Candidate& candidate, const std::string& error);

  // The others take verified candidates. Their kernels must all differ, and be of similar length.
  void sample_stalls(const std::vector<Candidate*>& candidates);
  void warm_up() { instruments_.warm_up(launches_in_start_); }
  // Reads the counters of several at once, which is far quicker. `count` does without.
  void read_counters_ahead(const std::vector<const Candidate*>& candidates);
  [[nodiscard]] bool can_read_counters_ahead(const Candidate& candidate);
  // Counters and source counts. False if it turns out not to speak for its launch after all.
  bool count(Candidate& candidate);
  // These come after all counting, since the report needs them least.
  void add_extras(const Candidate& candidate);

  struct Measured {
    const Candidate* candidate;
    std::uint64_t gain_ns;  // the time that it speaks for
  };
  // Last of all, and only for those that are worth it.
  void add_further_counters(const std::vector<Measured>& measured);

 private:
  struct State {
    std::optional<replay::Reply> plain;  // once it is verified
    bool is_refuted = false;
    bool alone = false;
    bool with_margins = false;
    bool was_in_batch = false;
    std::map<replay::Filling, cuda::MetricValues> counters;  // read ahead
    std::optional<replay::StallSamples> stalls;              // until it is fully verified
    std::uint32_t lacks_addresses = 0;                       // the id of such a measurement
    bool has_waste = false;
    cuda::MetricValues first_pass;  // once it is written
    bool uses_tensor_cores = false;
  };
  struct Counted {
    replay::Request request;
    replay::Reply reply;
  };

  replay::Request request_for(const Candidate& candidate, replay::Task task);
  std::optional<Counted> count_source(const Candidate& candidate,
                                      const cuda::MetricValues& counters);
  std::optional<Counted> try_counting(const Candidate& candidate, const replay::Request& request,
                                      const cuda::MetricValues& counters);
  bool holds_without_missing_memory(const Candidate& candidate, const Counted& counted);
  bool counters_hold_without_missing_memory(const Candidate& candidate,
                                            const cuda::MetricValues& values);
  std::optional<replay::Reply> count_again(const Candidate& candidate, const Counted& counted,
                                           replay::Filling filling);
  bool time_vouches_for_samples(const Candidate& candidate);
  void write_first_pass(const Candidate& candidate, const cuda::MetricValues& values);
  [[nodiscard]] static bool can_share_starts(const Candidate& candidate);
  std::vector<const Candidate*> take_further_batch(std::vector<const Candidate*>& left,
                                                   std::size_t most, inject::Nanoseconds time);
  void read_further(cuda::FurtherGroup group, std::vector<const Candidate*> left,
                    inject::Nanoseconds time_to_leave);
  void add_addresses(const Candidate& candidate);
  void add_tracing_cost(const Candidate& candidate);
  void explain(const Candidate& candidate, const char* what, const Reason& reason);
  void refute(const Candidate& candidate, const Reason& reason);

  const MeasureOptions& options_;
  const Plan& plan_;
  Instruments& instruments_;
  ResultWriter& results_;
  const Deadline& deadline_;
  Reasons& reasons_;
  std::map<const Candidate*, State> states_;
  std::size_t launches_in_start_ = 0;  // of the counters; 0 with --metrics, or once that has failed
  bool further_shares_starts_ = true;
  std::set<const store::Capture*> broken_graphs_;  // whose nodes can't be run in order
};

}  // namespace gprof::launcher
