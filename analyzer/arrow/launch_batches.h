// A job's table of launches in batches, with the events of only one group in memory at a time.
#pragma once

#include <memory>

#include "analyzer/arrow/array_builder.h"
#include "analyzer/job/job.h"

namespace gprof::analyzer::arrow {

class LaunchBatches {
 public:
  // Throws ExportError for a file that holds only totals.
  explicit LaunchBatches(std::shared_ptr<const Job> job);

  // Group by group, and within each by start. It has no rows once all have been given.
  ArrayBuilder next();

 private:
  bool load_next_group();

  std::shared_ptr<const Job> job_;
  Trace loaded_;
  Table table_;
  std::size_t row_ = 0;
  std::size_t next_group_ = 0;
};

}  // namespace gprof::analyzer::arrow
