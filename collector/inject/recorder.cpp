#include "collector/inject/recorder.h"

#include <pthread.h>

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

template <class Record>
void write_in_chunks(format::PartWriter& writer, std::vector<Record>& records) {
  format::in_chunks(records, [&](const format::Payload& chunk) { writer.write(chunk); });
  records.clear();
}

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
  const std::lock_guard lock(records_mutex_);
  if (!failed_) stored_.push_back(std::move(payload));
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
    if (writer_ || failed_) wait_for(wake_, kWritePeriod);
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
  if (request == Request::kFinish) {
    writer_->write(format::ProcessEnd{now(), polled_});
    writer_->finish();
  }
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
  std::uint64_t dropped_strings = 0;
  {
    const std::lock_guard lock(strings_mutex_);
    strings.first_id = new_strings_.first_id + new_strings_.texts.size();
    std::swap(new_strings_, strings);
    std::swap(dropped_strings_, dropped_strings);
    new_string_bytes_ = 0;
  }

  write_strings(std::move(strings));
  for (const format::Payload& payload : stored) {
    if (const auto* gpu = std::get_if<format::DeviceInfo>(&payload)) tell_job_of(*gpu);
    writer_->write(payload);
  }
  std::apply([&](auto&... batch) { (write_in_chunks(*writer_, batch), ...); }, spare_batches_);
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

void Recorder::write_strings(format::Strings strings) {
  format::Strings chunk{.first_id = strings.first_id};
  std::size_t bytes = 0;
  for (std::string& text : strings.texts) {
    const bool is_last = &text == &strings.texts.back();
    bytes += text.size() + sizeof(std::uint32_t);
    chunk.texts.push_back(std::move(text));
    if (bytes >= kStringBytesInChunk || is_last) {
      writer_->write(chunk);
      chunk.first_id += chunk.texts.size();
      chunk.texts.clear();
      bytes = 0;
    }
  }
}

}  // namespace gprof::inject
