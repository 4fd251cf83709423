// An opened trace of any size: its analysis, and its processes' events on request.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "analyzer/analysis.h"
#include "analyzer/load/progress.h"
#include "analyzer/model/renumbering.h"
#include "collector/format/error.h"

namespace gprof::analyzer {

struct JobSource;

struct Job {
  // Every table is whole but those of events, which are of the `loaded` processes alone.
  Trace trace;
  Analysis analysis;          // of all processes
  std::vector<Index> loaded;  // in Trace::processes, in order
  std::shared_ptr<const JobSource> source;
};

// Analyses the processes side by side, with only a few in memory at a time. The events stay loaded
// if the job is one process, or processes that share a GPU. Another profiler's file, or a folder of
// them, is imported. It reads whatever is intact; Trace::losses says what was not. Throws
// format::TraceError if the file can't be opened, has an unreadable header or is beyond the limits,
// and Cancelled.
//
// With a `stretch`, whose end may lie beyond the run's, only that is analysed, and a job's ranks
// are read twice. Throws std::invalid_argument if the trace has no such stretch.
Job analyze_job(const std::filesystem::path& path, const Progress& progress = {},
                std::optional<Span> stretch = {});

// A job's trace again, with the events of these processes and no others. The job's analysis holds
// for it too.
Trace with_events(const Job& job, const std::vector<Index>& processes,
                  const Progress& progress = {});

// As analyze_job(), with every process loaded.
Job load_whole_job(const std::filesystem::path& path, const Progress& progress = {});
void load_every_process(Job& job, const Progress& progress = {});

// Gives each group of processes with its events, in order. Only a few are in memory at a time.
void for_each_group(const Job& job, const GroupVisitor& visit, const Progress& progress = {});

}  // namespace gprof::analyzer
