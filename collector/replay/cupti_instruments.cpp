#include "collector/replay/cupti_instruments.h"

#include <algorithm>
#include <utility>

#include "collector/cubin/unusual_kernels.h"
#include "collector/cuda/cupti_faults.h"
#include "collector/cuda/device.h"
#include "collector/cuda/standard_counters.h"

namespace gprof::replay {
namespace {

using cuda::api;

void ignore_event(void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {}

// The kernel comes first.
void keep_users_code(std::vector<cuda::FunctionCounts>& functions, const store::Launch& launch) {
  std::erase_if(functions, [&](const cuda::FunctionCounts& each) {
    return each.name != launch.kernel && cubin::is_of_device_runtime(each.name);
  });
  std::stable_partition(functions.begin(), functions.end(), [&](const cuda::FunctionCounts& each) {
    return each.name == launch.kernel;
  });
  const bool has_start = !functions.empty() && functions[0].name == launch.kernel &&
                         functions[0].instructions[0].offset == 0;
  const std::uint64_t started = has_start ? functions[0].instructions[0].executed : 0;
  const std::uint64_t warps = warps_in(volume(launch.key.grid), launch.key);
  if (started < warps || (started > warps && !launch.launches_work)) {
    throw cuda::Error("the counts were not those of exactly this launch");
  }
}

}  // namespace

void CuptiInstruments::load(const std::string& library) {
  cuda::load_cupti(library);
  CUpti_SubscriberHandle subscriber = nullptr;
  api().cuptiSubscribe.checked(&subscriber, ignore_event, nullptr);
  api().cuptiEnableCallback.checked(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                                    CUPTI_CBID_RESOURCE_MODULE_LOADED);
}

CuptiInstruments::CuptiInstruments(Stage& stage, CUcontext context, std::uint32_t device,
                                   std::vector<std::string> metrics)
    : stage_(stage), context_(context), device_(device), metrics_(std::move(metrics)) {}

Reply CuptiInstruments::counters(const Request& request) {
  if (cuda::cupti_misreads_counters()) {
    return {.problem = {"counters-unsupported", "CUPTI 13.2 misreads the counters before update 2",
                        "Name another release with --cupti.", true}};
  }
  if (std::exchange(further_, std::nullopt)) counters_.reset();
  if (!counters_) counters_.emplace(context_, wanted_metrics(), 2 * request.launches_in_start);
  if (request.task == Task::kBeginCounters) {
    counters_->start();
    counters_->stop();
    return {};
  }
  if (request.batch.empty()) return {.values = count_in_one_start({&request, 1}).front()};
  return count_batch(request.batch);
}

// A session keeps to its first metrics, so each group takes a new one.
Reply CuptiInstruments::further_counters(const Request& request) {
  if (std::exchange(further_, request.group) != request.group) {
    counters_.emplace(context_, cuda::further_group(chip(), request.group),
                      2 * request.launches_in_start);
  }
  Reply reply = count_batch(request.batch);
  for (const cuda::MetricValues& values : reply.batch_values) {
    if (values.size() < counters_->metrics())
      throw cuda::Error("a pass of the counters is missing");
  }
  return reply;
}

Reply CuptiInstruments::count_batch(std::span<const Request> requests) {
  Reply reply;
  const std::size_t most = (counters_->most_kernels() + 1) / 2;
  for (std::span rest = requests; !rest.empty(); rest = rest.subspan(std::min(most, rest.size()))) {
    std::ranges::move(count_in_one_start(rest.first(std::min(most, rest.size()))),
                      std::back_inserter(reply.batch_values));
  }
  return reply;
}

// From the second launch on, the kernel that cleans the cache is counted too. Copies are not.
std::vector<cuda::MetricValues> CuptiInstruments::count_in_one_start(
    std::span<const Request> requests) {
  for (std::size_t turn = 0; turn < counters_->turns(); ++turn) {
    for (const Request& request : requests) {
      CUfunction function = stage_.prepare(request);
      Stage::run(request, [&] { stage_.own_kernels().clean_cache(); });
      if (&request == requests.data()) counters_->start();
      Request all_passes = request;
      all_passes.limit_ns *= counters_->passes() / counters_->turns();
      Stage::run(all_passes, [&] { stage_.launch(request, function); });
    }
    counters_->stop();
  }
  std::vector<cuda::MetricValues> values;
  values.reserve(requests.size());
  for (const Request& request : requests) {
    const format::LaunchKey& key = stage_.launch_of(request).key;
    values.push_back(counters_->read(warps_in(volume(key.grid), key), 2 * values.size(),
                                     2 * requests.size() - 1));
  }
  return values;
}

Reply CuptiInstruments::source(const Request& request) {
  if (!source_) source_.emplace(device_, chip());
  CUfunction function = stage_.prepare(request);
  source_->start(context_);
  Stage::run(request, [&] { stage_.launch(request, function); });
  Reply reply{.functions = source_->stop(context_)};
  keep_users_code(reply.functions, stage_.launch_of(request));
  reply.output = stage_.output_checksum(request);
  return reply;
}

Reply CuptiInstruments::stalls(const Request& request) {
  if (request.task == Task::kBeginStalls) {
    stalls_.emplace(context_, std::chrono::nanoseconds(request.expected_ns));
    return {};
  }
  if (!stalls_) throw cuda::Error("the replay process ended while it sampled another kernel");
  if (request.task == Task::kEndStalls) {
    Reply reply{.stalls = stalls_->finish()};
    stalls_.reset();
    return reply;
  }
  CUfunction function = stage_.prepare(request);
  stalls_->start();
  Stage::run(request, [&] { stage_.launch(request, function); });
  stalls_->stop();
  return {};
}

const std::string& CuptiInstruments::chip() {
  if (chip_.empty()) chip_ = cuda::start_profiler(device_);
  return chip_;
}

// A metric that this chip lacks costs only itself.
cuda::MetricGroup CuptiInstruments::wanted_metrics() {
  cuda::MetricGroup standard = cuda::standard_counters(chip());
  std::vector<std::string> names = standard.names();
  for (const std::string& name : metrics_) {
    if (std::ranges::count(names, name) == 0 && cuda::can_join_standard_counters(chip(), name)) {
      names.push_back(name);
    }
  }
  if (names == standard.names()) return standard;
  return cuda::MetricGroup::create(chip(), names).value_or(standard);
}

}  // namespace gprof::replay
