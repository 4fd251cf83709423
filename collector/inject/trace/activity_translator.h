// Turns CUPTI's records into the trace's own.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <unordered_map>

#include "collector/cuda/api.h"
#include "collector/inject/recorder.h"
#include "collector/inject/trace/cache_requests.h"
#include "collector/inject/trace/code_facts.h"
#include "collector/inject/trace/copy_sizes.h"
#include "collector/inject/trace/cupti_records.h"
#include "collector/inject/trace/graphs/sample_book.h"
#include "collector/inject/trace/graphs/whole_launches.h"
#include "collector/inject/trace/launch_times.h"
#include "collector/inject/trace/launched_work.h"
#include "collector/inject/trace/recording_pauses.h"
#include "collector/inject/trace/unwanted_calls.h"

namespace gprof::inject {

class ActivityTranslator {
 public:
  // A memset of ours that marks a call's end writes that call's correlation id, with these bits
  // flipped.
  static constexpr std::uint32_t kMarkerMask = 0x9e37'79b9;

  struct Ending {
    std::uint64_t time = 0;
    std::uint32_t stream = 0;
  };

  ActivityTranslator(Recorder& recorder, LaunchTimes& times)
      : recorder_(recorder), times_(times), cache_requests_(recorder) {}

  // One thread at a time. `commit` hands what was translated to the recorder.
  void translate(const CUpti_Activity& activity);
  // For work that has finished, but whose times CUPTI holds back. Its real record follows.
  void translate_provisionally(const CUpti_Activity& activity);
  // The launches of graphs that were timed whole, and have ended.
  void add_whole_launches();
  void commit();
  [[nodiscard]] Ending latest_ending() const { return latest_ending_; }

  // From any thread. These are the collector's own, and their records are left out.
  void hide_stream(std::uint32_t stream);
  void hide_allocation(std::uint64_t address);

  LaunchedWork& launched_work() { return launched_work_; }
  CodeFacts& code_facts() { return code_facts_; }
  CacheRequests& cache_requests() { return cache_requests_; }
  CopySizes& copy_sizes() { return copy_sizes_; }
  RecordingPauses& pauses() { return pauses_; }
  UnwantedCalls& unwanted_calls() { return unwanted_calls_; }
  SampleBook& samples() { return samples_; }
  WholeLaunches& whole_launches() { return whole_launches_; }
  // For windows, which may end at any launch. Else a kernel whose end is in doubt has no times.
  void drop_doubtful_kernels() { drops_doubtful_kernels_ = true; }

  // Outside graphs.
  [[nodiscard]] std::uint64_t kernels_seen() const { return kernels_seen_; }

 private:
  void translate_kernel(const CUpti_Activity& activity);
  format::LaunchShape shape_of(const CuptiKernel& kernel, std::string_view name);
  template <class Record>
  void note_times(const Record& record);
  void add_kernel(format::KernelRecord record, format::LaunchShape shape, std::string_view name);
  void add_estimate(GraphSample::Kernel& kernel);
  template <class Record>
  void add_estimate(const Record& transfer);
  void add_whole(const WholeLaunches::Launch& launch, std::uint32_t flags);
  void add_provisionally(const WholeLaunches::Sighting& held);
  void translate_whole_graph(const CUpti_Activity& activity);
  void add_copy(format::CopyRecord copy);
  void translate_memset(const CUpti_Activity& activity);
  template <class Record>
  void add_transfer(const Record& record);
  void translate_overhead(const CUpti_Activity& activity);
  std::uint32_t intern_shape(format::LaunchShape shape, std::string_view name);
  bool is_unwanted(const CUpti_Activity& activity);
  bool is_hidden(const std::set<std::uint64_t>& hidden, std::uint64_t id);

  Recorder& recorder_;
  LaunchTimes& times_;
  CacheRequests cache_requests_;
  CodeFacts code_facts_;
  CopySizes copy_sizes_;
  LaunchedWork launched_work_;
  RecordingPauses pauses_;
  UnwantedCalls unwanted_calls_;
  bool was_last_unwanted_ = false;
  SampleBook samples_;
  WholeLaunches whole_launches_;
  bool has_told_of_misfits_ = false;
  bool drops_doubtful_kernels_ = false;
  std::unordered_map<std::string, std::uint32_t> shapes_;  // ids, by the shape's bytes
  std::string shape_bytes_;
  Ending latest_ending_;
  std::atomic<std::uint64_t> kernels_seen_ = 0;

  std::mutex hidden_mutex_;
  std::set<std::uint64_t> hidden_streams_;
  std::set<std::uint64_t> hidden_allocations_;

  std::vector<format::LaunchShape> new_shapes_;
  std::vector<format::OriginRecord> new_origins_;
  std::vector<format::KernelRecord> kernels_;
};

}  // namespace gprof::inject
