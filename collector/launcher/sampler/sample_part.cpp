#include "collector/launcher/sampler/sample_part.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "collector/format/error.h"
#include "collector/format/redaction.h"

namespace gprof::launcher {
namespace {

// By then the collector has written whether it was recording.
constexpr std::uint64_t kLagOfSwitches = 600'000'000;
// A program that was held up writes it later, so what would be thrown away waits for longer.
constexpr std::uint64_t kLongestLagOfSwitches = 30'000'000'000;
// Finer times would mean nothing, and take a third of the space.
constexpr std::uint64_t kSampleTimeStep = 1 << 15;

constexpr std::size_t kMostKeptParts = 16;

std::uint64_t rounded_time(std::uint64_t time) {
  return (time + kSampleTimeStep / 2) / kSampleTimeStep * kSampleTimeStep;
}

}  // namespace

format::OpenParts SampleFiles::close() {
  // If the thread has stopped in the middle of a write, its parts stay beside the trace.
  // By the system's clock, since GCC 12's TSan does not see a lock that waits by the steady one.
  const std::unique_lock lock(mutex, std::chrono::system_clock::now() + std::chrono::seconds(1));
  if (!lock) return {};
  is_closed = true;
  for (format::PartWriter& writer : writers) {
    try {
      writer.finish();
    } catch (const format::TraceError&) {
      // Closing it drops its lock, which tells the packer as much.
    }
  }
  writers.clear();
  return std::exchange(finished, {});
}

SamplePart::SamplePart(std::unique_ptr<GuestPart> guest, const inject::Settings& settings,
                       SampleFiles& files)
    : guest_(std::move(guest)), settings_(settings), files_(files) {}

bool SamplePart::may_record_at(std::uint64_t time) const {
  const auto& switches = guest_->switches();
  const auto first = std::ranges::find(switches, true, &format::CaptureSwitch::on);
  const bool has_expired = settings_.duration_ns != 0 && first != switches.end() &&
                           !switches.back().on && time > first->time + settings_.duration_ns;
  return time >= settings_.not_before && !has_expired && !guest_->has_ended();
}

void SamplePart::name_thread(std::uint32_t thread, const std::string& name) {
  new_names_[thread] = format::redact_label(name);
}

void SamplePart::tell(const format::Notice& notice) {
  if (told_.insert(notice.code).second) new_notices_.push_back(notice);
}

// Those that ended before `until`, cut to the times when the collector recorded.
std::vector<format::SampleRecord> SamplePart::take_recorded(std::uint64_t until) {
  const auto& switches = guest_->switches();
  if (switches.empty()) return std::exchange(waiting_, {});
  std::vector<format::SampleRecord> recorded;
  std::erase_if(waiting_, [&](const format::SampleRecord& sample) {
    const bool seems_off = !switches.back().on && sample.end > switches.back().time;
    if (sample.end > (seems_off ? until - kLongestLagOfSwitches : until)) return false;
    auto turn = std::ranges::upper_bound(switches, sample.start, {}, &format::CaptureSwitch::time);
    if (turn != switches.begin()) --turn;
    for (; turn != switches.end() && turn->time <= sample.end; ++turn) {
      if (!turn->on) continue;
      format::SampleRecord& piece = recorded.emplace_back(sample);
      piece.start = std::max(sample.start, turn->time);
      if (turn + 1 != switches.end()) piece.end = std::min(sample.end, (turn + 1)->time);
    }
    return true;
  });
  return recorded;
}

std::size_t SamplePart::write(std::uint64_t now) {
  guest_->read_on();
  if (!guest_->has_begun()) return 0;
  std::vector<format::SampleRecord> samples = take_recorded(now - kLagOfSwitches);
  // The launcher would take a notice to explain why there is no GPU.
  const bool has_notices = !new_notices_.empty() && guest_->has_met_gpu();

  const std::lock_guard lock(files_.mutex);
  if (files_.is_closed) return 0;
  if (guest_->mounts()) files_.mounts.emplace(guest_->id(), guest_->mounts());
  if (samples.empty() && !has_notices) return 0;
  if (!writer_) {
    writer_ = files_.writers.emplace(files_.writers.end(), settings_.trace, settings_.run,
                                     format::PartRole::kSamples, format::random_id(),
                                     settings_.rank_folder);
    (*writer_)->write(format::HostInfo{guest_->id()});
  }
  format::PartWriter& writer = **writer_;
  if (has_notices) {
    for (const format::Notice& notice : std::exchange(new_notices_, {})) writer.write(notice);
  }
  std::ranges::stable_sort(samples, {}, &format::SampleRecord::thread);
  for (format::SampleRecord& sample : samples) {
    sample.start = rounded_time(sample.start);
    sample.end = rounded_time(sample.end);
    sample.frame = frames_.id_of(sample.frame);
    if (const auto name = new_names_.extract(sample.thread)) {
      writer.write(format::ThreadName{sample.thread, name.mapped()});
    }
  }
  frames_.write_new(writer);
  format::in_chunks(samples, [&](const format::Payload& chunk) { writer.write(chunk); });
  return samples.size();
}

void SamplePart::finish() {
  write(UINT64_MAX);
  const std::lock_guard lock(files_.mutex);
  if (files_.is_closed) return;
  std::shared_ptr<const format::File> own;
  if (writer_) {
    own = (*writer_)->finish();
    files_.writers.erase(*std::exchange(writer_, std::nullopt));
  }
  if (files_.finished.size() >= kMostKeptParts) return;
  files_.finished.add(own);
  files_.finished.add(guest_->file());
}

}  // namespace gprof::launcher
