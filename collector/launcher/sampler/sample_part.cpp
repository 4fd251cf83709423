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

// The sampler may sleep for so long, and must be awake when a window opens.
constexpr std::uint64_t kLeadOfSampling = 100'000'000;
constexpr std::uint64_t kLeadOfReadings = 500'000'000;

constexpr std::size_t kMostKeptParts = 16;

std::uint64_t rounded_time(std::uint64_t time) {
  return (time + kSampleTimeStep / 2) / kSampleTimeStep * kSampleTimeStep;
}

}  // namespace

// By the system's clock, since GCC 12's TSan does not see a lock that waits by the steady one.
std::unique_lock<std::timed_mutex> SampleFiles::try_lock() {
  return {mutex, std::chrono::system_clock::now() + std::chrono::seconds(1)};
}

format::OpenParts SampleFiles::close() {
  const auto lock = try_lock();
  if (!lock) return {};  // the parts stay beside the trace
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
                       SampleFiles& files, GpuMonitor& monitor)
    : guest_(std::move(guest)), settings_(settings), files_(files), readings_(monitor) {
  if (settings.watches()) schedule_.emplace(settings);
}

bool SamplePart::may_record_at(std::uint64_t time) const {
  const auto& switches = guest_->switches();
  if (schedule_) {
    const bool is_on = switches.empty() ? !guest_->has_had_window() : switches.back().on;
    return !guest_->has_ended() && (is_on || schedule_->from(time).start <= time + kLeadOfSampling);
  }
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
  if (switches.empty() && !schedule_) return std::exchange(waiting_, {});
  if (switches.empty()) {
    std::erase_if(waiting_,
                  [&](const auto& sample) { return sample.end < until - kLongestLagOfSwitches; });
    return {};
  }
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
  if (schedule_) schedule_->look_for_request(now);
  const bool wants_readings = may_record_at(now) || may_record_at(now + kLeadOfReadings);
  for (const format::Notice& notice : readings_.follow(*guest_, now, wants_readings)) tell(notice);
  std::size_t written = 0;
  const auto& switches = guest_->switches();
  for (; guest_->window() != 0 && !switches.empty() && !switches.back().on; guest_->read_on())
    written += finish_window();
  return written + write_recorded(now - kLagOfSwitches, /*is_last=*/false);
}

// The threads were flushed after the window had closed, so all its samples are here.
std::size_t SamplePart::finish_window() {
  const std::uint64_t end = guest_->switches().back().time;
  const auto of_later_window = std::stable_partition(
      waiting_.begin(), waiting_.end(),
      [&](const format::SampleRecord& sample) { return sample.start <= end; });
  std::vector<format::SampleRecord> later(of_later_window, waiting_.end());
  waiting_.erase(of_later_window, waiting_.end());
  const std::size_t written = write_recorded(UINT64_MAX, /*is_last=*/true);
  waiting_ = std::move(later);
  guest_->leave_window();
  frames_.forget_written();
  new_names_.merge(written_names_);
  told_.clear();
  for (const format::Notice& notice : new_notices_) told_.insert(notice.code);

  const std::lock_guard lock(files_.mutex);
  if (files_.is_closed || !writer_) return written;
  (*writer_)->finish();
  files_.writers.erase(*std::exchange(writer_, std::nullopt));
  return written;
}

std::size_t SamplePart::write_recorded(std::uint64_t until, bool is_last) {
  std::vector<format::SampleRecord> samples = take_recorded(until);
  const bool has_part = !schedule_ || guest_->window() != 0;
  const GpuReadings::Batch readings = has_part ? readings_.take(is_last) : GpuReadings::Batch{};
  // The launcher would take a notice to explain why there is no GPU.
  const bool has_notices = has_part && !new_notices_.empty() && !guest_->gpus().empty();

  const std::lock_guard lock(files_.mutex);
  if (files_.is_closed) return 0;
  if (guest_->mounts()) files_.mounts.emplace(guest_->id(), guest_->mounts());
  if (samples.empty() && readings.empty() && !has_notices) return 0;
  if (!writer_) {
    writer_ = files_.writers.emplace(files_.writers.end(), settings_.trace, settings_.run,
                                     format::PartRole::kSamples, format::random_id(),
                                     settings_.rank_folder);
    (*writer_)->write(format::HostInfo{guest_->id(), guest_->window()});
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
      if (schedule_) written_names_[sample.thread] = name.mapped();
    }
  }
  frames_.write_new(writer);
  const auto write_chunk = [&](const format::Payload& chunk) { writer.write(chunk); };
  format::in_chunks(samples, write_chunk);
  format::in_chunks(readings.states, write_chunk);
  format::in_chunks(readings.samples, write_chunk);
  return samples.size();
}

void SamplePart::finish() {
  guest_->read_on();
  if (guest_->has_begun()) write_recorded(UINT64_MAX, /*is_last=*/true);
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
