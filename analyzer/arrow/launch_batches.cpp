#include "analyzer/arrow/launch_batches.h"

#include <algorithm>

#include "analyzer/export/formats.h"
#include "analyzer/job/remote.h"
#include "analyzer/present/tables/tables.h"

namespace gprof::analyzer::arrow {

LaunchBatches::LaunchBatches(std::shared_ptr<const Job> job)
    : job_(with_only_group_loaded(std::move(job))),
      table_(launch_table(job_->trace, job_->analysis)) {
  if (job_->trace.has_only_totals())
    throw ExportError(job_->trace.path.string() + " holds only totals, and no single launch");
  if (job_->loaded.size() == job_->trace.processes.size())
    next_group_ = job_->source->layout.groups.size();
}

ArrayBuilder LaunchBatches::next() {
  constexpr std::size_t kRows = 1 << 16;
  while (row_ == table_.size() && load_next_group()) row_ = 0;
  // A template's name can take kilobytes.
  ArrayBuilder batch(table_.columns(), /*repeated=*/"name");
  const std::size_t end = std::min(table_.size(), row_ + kRows);
  batch.add_rows(table_, row_, end);
  row_ = end;
  return batch;
}

bool LaunchBatches::load_next_group() {
  const auto& [recording, layout] = *job_->source;
  if (next_group_ == layout.groups.size()) return false;
  const Renumbering& places = layout.groups[next_group_];
  if (next_group_ == 0) loaded_ = job_->trace;
  drop_events(loaded_);
  std::vector<bool> wanted(loaded_.processes.size());
  std::fill_n(wanted.begin() + places.first_process, places.processes, true);
  load_events(recording, layout, wanted, loaded_, reporting_to({}));
  ++next_group_;
  table_ = launch_table(loaded_, job_->analysis);
  return true;
}

}  // namespace gprof::analyzer::arrow
