#include "collector/launcher/sampler/process_tree.h"

#include <algorithm>

namespace gprof::launcher {

void ProcessTree::look_around(pid_t program, std::uint64_t now) {
  looked_at_.clear();
  look_at(program, nullptr, now);
  // Those whose parents have ended.
  std::vector<pid_t> known;
  known.reserve(processes_.size());
  for (const auto& [pid, process] : processes_) known.push_back(pid);
  for (const pid_t pid : known) look_at(pid, nullptr, now);
}

void ProcessTree::look_at(pid_t pid, const std::shared_ptr<SamplePart>& inherited,
                          std::uint64_t now) {
  if (!looked_at_.insert(pid).second) return;
  SampledProcess& process = processes_.try_emplace(pid, pid, context_).first->second;
  const bool was_recorded = process.is_recorded();
  const std::optional<std::vector<pid_t>> children = process.look_around(inherited, now);
  if (!children) {
    process.stop();
    processes_.erase(pid);
    return;
  }
  if (process.is_recorded() && !was_recorded) parts_.push_back(process.part());
  for (const pid_t child : *children) look_at(child, process.part(), now);
}

std::uint64_t ProcessTree::visit(std::uint64_t now, const Pace& pace) {
  std::uint64_t next = UINT64_MAX;
  for (auto& [pid, process] : processes_) next = std::min(next, process.visit(now, pace));
  return next;
}

void ProcessTree::write(std::uint64_t now) {
  for (auto& [pid, process] : processes_) process.flush(now);
  std::size_t written = 0;
  for (const std::shared_ptr<SamplePart>& part : parts_) written += part->write(now);
  // A run of days may build and run any number.
  std::erase_if(context_.binaries, [](const auto& entry) { return entry.second.use_count() == 1; });
  // Old windows give their room back.
  if (!context_.settings.watches()) records_ += written / std::max<std::size_t>(parts_.size(), 1);
  std::erase_if(parts_, [](const std::shared_ptr<SamplePart>& part) {
    if (part.use_count() > 1) return false;
    part->finish();
    return true;
  });
}

void ProcessTree::finish() {
  for (auto& [pid, process] : processes_) process.stop();
  for (const std::shared_ptr<SamplePart>& part : parts_) part->finish();
}

Pace::Load ProcessTree::load() const {
  Pace::Load load{.recorded_processes = parts_.size(), .records = records_};
  for (const auto& [pid, process] : processes_) process.count_threads(load);
  return load;
}

}  // namespace gprof::launcher
