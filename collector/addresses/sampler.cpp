#include "collector/addresses/sampler.h"

#include <bit>
#include <utility>

#include "collector/inject/early_exit.h"

namespace gprof::addresses {
namespace {

using namespace std::chrono_literals;
using inject::guarded;
using inject::Nanoseconds;
using inject::Obstacle;
using inject::Reason;
using inject::reason_for;
using inject::ShapeEntry;

// The kernel waits for nothing and can't be stopped, so the program would wait for it anyway.
constexpr Nanoseconds kPatienceWithSlowedKernel = 1h;
// A thread that forced its way in could free the context or the module under the patched launch.
constexpr Nanoseconds kLongestHoldBeyondBudget = 3 * kPatienceWithSlowedKernel;
constexpr Nanoseconds kPatienceWithSampleAtExit = 5s;
constexpr std::uint64_t kDone = UINT64_MAX;

// The launch call that this thread is in. It is logged if the driver accepts it.
struct PendingLaunch {
  format::KernelRecord record;
  bool is_launch = false;
};
constinit thread_local PendingLaunch pending{};

}  // namespace

Sampler::Sampler(inject::Session& session, inject::ProgramState& program)
    : session_(session),
      program_(program),
      gate_(Nanoseconds(session.settings().budget_ns) + kLongestHoldBeyondBudget),
      book_(session, modules_.catalog(), no_times_),
      bench_(session, nullptr, program, gate_),
      results_(session, modules_.catalog()),
      log_(session.recorder()) {}

bool Sampler::call_begins(const inject::DriverCall& call, const CUpti_CallbackData& data,
                          bool runs_now) noexcept {
  gate_.enter();
  pending = {};
  bool sampling = false;
  guarded([&] {
    if (!runs_now || data.context == nullptr) return;
    if (bench_.has_leftovers()) bench_.tidy(0s);
    if (call.kind == inject::CallKind::kGraphLaunch) {
      if (modules_.catalog().has_printing_kernels()) program_.output_may_be_pending();
      log_.graph_launched();
    }
    if (call.launches_kernel()) sampling = consider(inject::KernelLaunch(call, data));
  });
  if (!sampling && bench_.is_mine()) bench_.release();
  return sampling;
}

void Sampler::call_ended(bool measuring, bool call_succeeded) noexcept {
  guarded([&] {
    if (!call_succeeded || !pending.is_launch) return;
    if (pending.record.shape == 0) return log_.unknown_kernel_launched();
    session_.recorder().add(pending.record);
  });
  if (measuring) {
    guarded([&] {
      const auto failure = call_succeeded ? finish() : reason_for(Obstacle::kLaunchFailed);
      sampled_shape_->next_look = kDone;
      if (failure) explain(*sampled_shape_, *failure);
    });
    patched_.reset();
    inject::watch_exit_from_now();
    bench_.release();
  }
  gate_.leave();
}

void Sampler::stop() {
  stopped_ = true;
  gate_.wait_until_open(kPatienceWithSampleAtExit);
}

void Sampler::context_ending(CUcontext context) {
  modules_.catalog().forget_handles();
  bench_.context_ending(context, stopped_);
  const std::lock_guard lock(mutex_);
  contexts_with_patches_.erase(context);
}

// True if this thread now has the bench, and the kernel is patched.
bool Sampler::consider(const inject::KernelLaunch& launch) {
  ShapeEntry* shape = book_.find(launch);
  pending.is_launch = session_.capture().on();
  std::optional<Reason> failure = Reason{};
  if (shape != nullptr && pending.is_launch) {
    pending.record = log_.describe(*shape, launch);
    // After a setback, ever fewer launches are tried.
    if (std::has_single_bit(++shape->launches) && shape->next_look != kDone && !stopped_) {
      failure = begin(*shape, launch);
      if (failure) explain(*shape, *failure);
    }
  }
  program_.kernel_launched(shape != nullptr ? shape->facts : inject::KernelFacts{});
  return !failure;
}

std::optional<Reason> Sampler::begin(ShapeEntry& shape, const inject::KernelLaunch& launch) {
  Obstacle obstacle = gate_.was_forced() ? Obstacle::kThreadsBusy : obstacle_to(shape);
  // Such a kernel is often one long loop, which the patches would make a very long wait.
  if (obstacle == Obstacle::kNone && inject::volume(shape.key.block) == 1)
    obstacle = Obstacle::kOneLane;
  if (obstacle == Obstacle::kNone && !launch.stream_is_in_its_context()) {
    obstacle = Obstacle::kOtherContext;
  }
  if (obstacle == Obstacle::kNone) {
    obstacle = bench_.claim(launch.context, launch.correlation, shape.key.kernel);
  }
  // What other threads did before they were held may have changed the answer.
  if (obstacle == Obstacle::kNone) obstacle = stopped_ ? Obstacle::kRunEnded : obstacle_to(shape);
  if (obstacle != Obstacle::kNone) return reason_for(obstacle);

  try {
    std::unique_lock lock(mutex_);
    ++shape.kernel.shapes_measured;
    const bool has_patches = contexts_with_patches_.contains(launch.context);
    lock.unlock();
    if (!has_patches) load_patches(launch.context);
    lock.lock();
    contexts_with_patches_.insert(launch.context);
    lock.unlock();

    auto patched =
        std::make_shared<PatchedLaunch>(launch.context, inject::load_function(launch.handle));
    if (!bench_.wait(kPatienceWithSlowedKernel)) return reason_for(Obstacle::kGpuBusy);
    patched_ = std::move(patched);
  } catch (const std::runtime_error& error) {
    shape.next_look = kDone;
    return Reason{"failed", std::string("it could not be patched: ") + error.what()};
  }
  sampled_shape_ = &shape;
  sampled_correlation_ = launch.correlation;
  return std::nullopt;
}

Obstacle Sampler::obstacle_to(const ShapeEntry& shape) {
  const inject::Settings& settings = session_.settings();
  const auto known = settings.traced_durations.find(
      inject::duration_key(shape.kernel.name, shape.key.grid, shape.key.block));
  const std::lock_guard lock(mutex_);
  return inject::obstacle_to_patching(
      {.kernel = shape.facts,
       .program = program_.facts(),
       .budget = bench_.budget(),
       .measure_printing = settings.measure_printing,
       .duration = Nanoseconds(known != settings.traced_durations.end() ? known->second : 0),
       .other_shapes_measured = shape.kernel.shapes_measured});
}

std::optional<Reason> Sampler::finish() {
  try {
    const bool ended = wait_for_kernel();
    if (!ended || bench_.disturbed()) {
      bench_.leave_for_later([undone_with_this = std::move(patched_)] {}, false);
      return reason_for(ended ? Obstacle::kDisturbed : Obstacle::kOutlastedDeadline);
    }
    const ShapeEntry& shape = *sampled_shape_;
    const std::optional<KernelCode> code = modules_.find(patched_->module(), shape.kernel);
    if (!code) return reason_for(Obstacle::kUnknownCode);
    const HostTally tally = patched_->read();
    if (tally.sums->overflowed != 0) return reason_for(Obstacle::kTooManyAccesses);
    const auto counts = read_tally(tally, *code, inject::warps_of(shape.key));
    if (!counts) return reason_for(Obstacle::kCountsDisagree);
    results_.write_addresses(shape.key, sampled_correlation_, *counts);
    return std::nullopt;
  } catch (const std::runtime_error& error) {
    return reason_for(error);
  }
}

bool Sampler::wait_for_kernel() {
  if (bench_.wait(bench_.budget().left())) return true;
  if (session_.settings().show_progress) {
    inject::tell_user(
        "a kernel is still running under the patches, which can make it some hundred times "
        "slower. With --join or --with-addresses, kernels too long for the budget are left alone.");
  }
  return bench_.wait(kPatienceWithSlowedKernel);
}

void Sampler::explain(ShapeEntry& shape, const Reason& reason) {
  results_.write_skip(shape.key, format::kWhatSource, reason);
}

}  // namespace gprof::addresses
