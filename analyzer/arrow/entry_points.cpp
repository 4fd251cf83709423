// The C functions of libgprof-tables.so, which are private to python/gprof_cuda/_library.py.
// Each returns false on failure, and gprof_error() then says why. Results go to the last arguments.
#include <atomic>
#include <sstream>

#include "analyzer/arrow/launch_batches.h"
#include "analyzer/html/html.h"
#include "analyzer/job/live_range.h"
#include "analyzer/job/remote.h"
#include "analyzer/present/tables/tables.h"
#include "analyzer/report/report.h"
#include "analyzer/text/safe_text.h"
#include "collector/format/permissions.h"

namespace gprof::analyzer::arrow {
namespace {

// Whatever Python holds. gprof_free() destroys it.
using Handle = std::shared_ptr<void>;

template <class T, class... Arguments>
Handle* new_handle(Arguments&&... arguments) {
  return new Handle(std::make_shared<T>(std::forward<Arguments>(arguments)...));
}

template <class T>
T& held(const Handle* handle) {
  return *static_cast<T*>(handle->get());
}

thread_local std::string last_error;

template <class Work>
bool succeeds(const Work& work) {
  try {
    work();
    return true;
  } catch (const std::bad_alloc&) {
    last_error = "out of memory";
  } catch (const std::exception& error) {
    last_error = safe_text(error.what());
  }
  return false;
}

}  // namespace

extern "C" {

const char* gprof_error() {
  return last_error.c_str();
}

void gprof_free(Handle* handle) {
  delete handle;
}

bool gprof_bytes(const Handle* text, const char** first, std::size_t* count) {
  *first = held<std::string>(text).data();
  *count = held<std::string>(text).size();
  return true;
}

// Another thread may set `is_cancelled`.
bool gprof_open(const char* path, const std::atomic<bool>* is_cancelled, Handle** job) {
  return succeeds([&] {
    *job = new_handle<Job>(analyze_job(path, [&](double /*share*/) { return !*is_cancelled; }));
  });
}

// `sources` has a path, a label and a text for each, and then a null. The job is null if it is too
// early.
bool gprof_open_range(const char* path, std::size_t pid, const char* name, std::size_t number,
                      std::size_t is_measured, const char* const* sources, Handle** job) {
  return succeeds([&] {
    std::vector<UnfiledSource> unfiled;
    for (; *sources != nullptr; sources += 3)
      unfiled.push_back({sources[0], sources[1], sources[2]});
    std::optional<Job> found = analyze_live_range(
        path, {static_cast<std::uint32_t>(pid), name, number, is_measured != 0}, unfiled);
    *job = found ? new_handle<Job>(std::move(*found)) : nullptr;
  });
}

// One row, which is all of `report --json`.
bool gprof_report(const Handle* handle, ArrowSchema* schema, ArrowArray* array) {
  return succeeds([&] {
    const Job& job = held<Job>(handle);
    const Table record = report_record(job.trace, job.analysis);
    ArrayBuilder batch(record.columns());
    batch.add_rows(record, 0, 1);
    std::move(batch).hand_over(*schema, *array);
  });
}

bool gprof_text_report(const Handle* handle, Handle** text) {
  return succeeds([&] {
    const Job& job = held<Job>(handle);
    std::ostringstream out;
    write_text_report(job.trace, job.analysis, job.trace.path.string(), out);
    *text = new_handle<std::string>(std::move(out).str());
  });
}

bool gprof_html_report(const Handle* handle, Handle** text) {
  return succeeds([&] {
    const auto job = with_only_group_loaded(std::static_pointer_cast<Job>(*handle));
    std::ostringstream out;
    html::write_report(*job, job->trace.path.string(), out);
    *text = new_handle<std::string>(std::move(out).str());
  });
}

bool gprof_has_launches(const Handle* job, std::size_t* has_them) {
  *has_them = held<Job>(job).trace.has_only_totals() ? 0 : 1;
  return true;
}

bool gprof_launches(const Handle* job, Handle** batches) {
  return succeeds(
      [&] { *batches = new_handle<LaunchBatches>(std::static_pointer_cast<Job>(*job)); });
}

bool gprof_next_launches(const Handle* batches, ArrowSchema* schema, ArrowArray* array) {
  return succeeds([&] { held<LaunchBatches>(batches).next().hand_over(*schema, *array); });
}

// The widest permissions that a file made from the trace may have.
bool gprof_mode_for_copy(const char* trace, const char* copy, std::size_t* mode) {
  return succeeds([&] { *mode = format::mode_for_copy_of_trace(trace, copy); });
}

bool gprof_open_remote(const char* path, Handle** remote) {
  return succeeds([&] { *remote = new_handle<RemoteJob>(path); });
}

bool gprof_count_groups(const Handle* remote, std::size_t* groups) {
  return succeeds([&] { *groups = held<RemoteJob>(remote).recording().groups(); });
}

bool gprof_summarize(const Handle* remote, std::size_t group, Handle** summary) {
  return succeeds([&] {
    *summary =
        new_handle<std::string>(summarize_remotely(held<RemoteJob>(remote).recording(), group));
  });
}

bool gprof_add_summary(const Handle* remote, const char* summary, std::size_t bytes) {
  return succeeds([&] { held<RemoteJob>(remote).add({summary, bytes}); });
}

bool gprof_finish_remote(const Handle* remote, Handle** job) {
  return succeeds([&] { *job = new_handle<Job>(held<RemoteJob>(remote).finish()); });
}

}  // extern "C"

}  // namespace gprof::analyzer::arrow
