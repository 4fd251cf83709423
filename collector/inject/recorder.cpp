#include "collector/inject/recorder.h"

#include <pthread.h>

#include <algorithm>
#include <utility>

#include "collector/format/error.h"
#include "collector/format/redaction.h"
#include "collector/inject/alarm.h"
#include "collector/inject/own_thread.h"

namespace gprof::inject {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds kWritePeriod = 200ms;
constexpr Nanoseconds kExitPatience = 10s;
constexpr std::size_t kStringBytesInChunk = 1 << 20;
constexpr std::size_t kMaxStringBytes = 1 << 20;
constexpr std::size_t kMaxWaitingStringBytes = 16 << 20;
constexpr std::size_t kMaxPassingStrings = 1 << 14;

bool wait_for(sem_t& semaphore, Nanoseconds limit) {
  const Nanoseconds end = std::chrono::steady_clock::now().time_since_epoch() + limit;
  const timespec deadline{end / 1s, (end % 1s).count()};
  while (::sem_clockwait(&semaphore, CLOCK_MONOTONIC, &deadline) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

// Later windows may refer to these.
template <class Record>
constexpr bool kOutlastsWindows =
    std::is_same_v<Record, format::FrameRecord> || std::is_same_v<Record, format::OriginRecord>;

}  // namespace

Recorder::Recorder(std::filesystem::path trace, std::uint64_t run, std::string rank_folder,
                   Source& source)
    : trace_(std::move(trace)), run_(run), rank_folder_(std::move(rank_folder)), source_(source) {
  ::sem_init(&wake_, 0, 0);
  ::sem_init(&served_, 0, 0);

  try {
    start_own_thread([this] { this->run(); }).detach();
  } catch (const std::system_error& error) {
    failed_ = true;
    gave_up_waiting_ = true;
    tell_user(std::string("recording could not start: ") + error.what());
    raise_alarm(error.what());
  }
}

format::StringId Recorder::intern(std::string_view text) {
  const std::lock_guard lock(strings_mutex_);
  return intern_in(lasting_ids_, text, false);
}

format::StringId Recorder::intern_label(std::string_view text) {
  const std::lock_guard lock(strings_mutex_);
  return intern_in(lasting_ids_, text, true);
}

format::StringId Recorder::intern_passing(std::string_view text) {
  const std::lock_guard lock(strings_mutex_);
  if (new_string_bytes_ > kMaxWaitingStringBytes) {
    ++dropped_strings_;
    return 0;
  }
  if (passing_ids_.size() == kMaxPassingStrings) passing_ids_.clear();
  return intern_in(passing_ids_, text, true);
}

format::StringId Recorder::intern_in(StringIds& ids, std::string_view text, bool may_hold_secret) {
  if (text.empty()) return 0;
  text = text.substr(0, kMaxStringBytes);
  if (const auto known = ids.find(text); known != ids.end()) return known->second;
  const auto id = static_cast<format::StringId>(new_strings_.first_id + new_strings_.texts.size());
  new_strings_.texts.push_back(may_hold_secret ? format::redact_label(text) : std::string(text));
  are_passing_.push_back(&ids == &passing_ids_);
  new_string_bytes_ += text.size() + sizeof(std::string);
  ids.emplace(text, id);
  return id;
}

bool Recorder::admit(std::size_t records) {
  if (waiting_ + records > kMaxWaitingRecords) {
    dropped_ += records;
    return false;
  }
  if (waiting_ < kRecordsWorthWaking && waiting_ + records >= kRecordsWorthWaking) {
    ::sem_post(&wake_);
  }
  waiting_ += records;
  return true;
}

void Recorder::add_call(const format::ApiRecord& call, std::uint32_t frame) {
  const std::lock_guard lock(records_mutex_);
  if (!admit(1)) return;
  std::get<std::vector<format::ApiRecord>>(batches_).push_back(call);
  if (frame != 0) {
    std::get<std::vector<format::StackRecord>>(batches_).push_back({call.correlation, frame});
  }
}

void Recorder::store(format::Payload payload) {
  if (std::holds_alternative<format::WindowInfo>(payload)) {
    const std::lock_guard lock(strings_mutex_);
    passing_ids_.clear();
  }
  const std::lock_guard lock(records_mutex_);
  if (!failed_) stored_.push_back(std::move(payload));
}

void Recorder::store_category(const format::MarkerRecord& name) {
  const std::lock_guard lock(records_mutex_);
  format::StringId& known = category_names_[{name.domain, name.category}];
  if (std::exchange(known, name.text) != name.text && !failed_)
    stored_.emplace_back(std::vector{name});
}

void Recorder::flush_for_exit() {
  ask(Request::kFlushForExit);
}

void Recorder::finish() {
  ask(Request::kFinish);
  gave_up_waiting_ = true;  // nobody is left to answer
}

void Recorder::ask(Request request) {
  if (gave_up_waiting_) return;
  request_ = request;
  ::sem_post(&wake_);
  if (!wait_for(served_, kExitPatience)) gave_up_waiting_ = true;
}

void Recorder::run() {
  ::pthread_setname_np(::pthread_self(), "gprof-recorder");
  bool exiting = false;
  for (Request request = Request::kNone; request != Request::kFinish;) {
    if (writer_ || failed_) {
      const std::uint64_t next = exiting ? UINT64_MAX : source_.next_poll();
      wait_for(wake_, Nanoseconds(std::min<std::uint64_t>(next - std::min(next, now()),
                                                          kWritePeriod.count())));
    }
    request = request_.exchange(Request::kNone);
    exiting = exiting || request != Request::kNone;
    try {
      if (!exiting) source_.poll();  // later, CUDA may be half torn down
      serve(request);
    } catch (const std::exception& error) {
      if (!failed_.exchange(true)) {
        tell_user(std::string("recording stopped, and the program goes on: ") + error.what());
        raise_alarm(error.what());
      }
    }
    if (request != Request::kNone) ::sem_post(&served_);
  }
}

void Recorder::serve(Request request) {
  if (failed_) return;
  if (!writer_) writer_.emplace(trace_, run_, format::PartRole::kProcess, part_, rank_folder_);
  if (request == Request::kFlushForExit) source_.flush_for_exit();
  if (request == Request::kFinish) source_.account_for_losses();
  write_waiting();
  if (window_is_over_ || request == Request::kFinish) close_window();
  if (request == Request::kFinish) {
    writer_->write(format::ProcessEnd{now(), polled_});
    writer_->finish();
  }
}

void Recorder::open_window(const format::WindowInfo& window) {
  close_window();
  has_windows_ = true;
  window_.emplace(trace_, run_, format::PartRole::kWindow, window.part(), rank_folder_)
      .write(window);
}

void Recorder::close_window() {
  if (window_) window_->finish();
  window_.reset();
  window_is_over_ = false;
}

template <class Record>
void Recorder::write_batch(std::vector<Record>& records) {
  std::optional<format::PartWriter>& part =
      has_windows_ && !kOutlastsWindows<Record> ? window_ : writer_;
  if (part) format::in_chunks(records, [&](const format::Payload& chunk) { part->write(chunk); });
  records.clear();
}

void Recorder::write_waiting() {
  // Records first, so that every string they use is among those taken after.
  std::vector<format::Payload> stored;
  std::uint64_t dropped = 0;
  {
    const std::lock_guard lock(records_mutex_);
    std::swap(batches_, spare_batches_);
    std::swap(stored_, stored);
    std::swap(dropped_, dropped);
    waiting_ = 0;
  }
  format::Strings strings;
  std::vector<bool> are_passing;
  std::uint64_t dropped_strings = 0;
  {
    const std::lock_guard lock(strings_mutex_);
    strings.first_id = new_strings_.first_id + new_strings_.texts.size();
    std::swap(new_strings_, strings);
    std::swap(are_passing_, are_passing);
    std::swap(dropped_strings_, dropped_strings);
    new_string_bytes_ = 0;
  }

  std::erase_if(stored, [&](const format::Payload& payload) {
    const auto* window = std::get_if<format::WindowInfo>(&payload);
    if (window != nullptr) open_window(*window);
    const bool is_windows = window_ && (std::holds_alternative<format::CaptureSwitch>(payload) ||
                                        std::holds_alternative<format::GpuAtRest>(payload));
    if (is_windows) window_->write(payload);
    return window != nullptr || is_windows;
  });
  write_strings(std::move(strings), are_passing);
  for (const format::Payload& payload : stored) {
    if (const auto* gpu = std::get_if<format::DeviceInfo>(&payload)) tell_job_of(*gpu);
    writer_->write(payload);
  }
  std::apply([&](auto&... batch) { (write_batch(batch), ...); }, spare_batches_);
  if (dropped > 0) {
    writer_->write(format::Loss{dropped, "the trace could not be written as fast as records came"});
  }
  if (dropped_strings > 0) {
    writer_->write(format::Loss{0, "NVTX texts came faster than they could be written"});
  }
}

// No other rank replays on it while this process lives.
void Recorder::tell_job_of(const format::DeviceInfo& gpu) {
  if (rank_folder_.empty()) return;
  try {
    used_gpus_.try_emplace(gpu.uuid, trace_, gpu.uuid).first->second.use();
  } catch (const format::TraceError&) {
    // The recording is worth more.
  }
}

void Recorder::write_strings(format::Strings strings, const std::vector<bool>& are_passing) {
  const auto part_for = [&](std::size_t at) {
    return window_ && are_passing[at] ? &*window_ : &*writer_;
  };
  format::Strings chunk{.first_id = strings.first_id};
  std::size_t bytes = 0;
  for (std::size_t at = 0; at < strings.texts.size(); ++at) {
    const bool is_last = at + 1 == strings.texts.size() || part_for(at + 1) != part_for(at);
    bytes += strings.texts[at].size() + sizeof(std::uint32_t);
    chunk.texts.push_back(std::move(strings.texts[at]));
    if (bytes >= kStringBytesInChunk || is_last) {
      part_for(at)->write(chunk);
      chunk.first_id += chunk.texts.size();
      chunk.texts.clear();
      bytes = 0;
    }
  }
}

}  // namespace gprof::inject
