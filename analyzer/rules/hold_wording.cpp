#include "analyzer/rules/hold_wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analyzer/model/stacks.h"
#include "analyzer/stats/host/place_wording.h"
#include "analyzer/stats/host/thread_history.h"

namespace gprof::analyzer {
namespace {

constexpr std::uint32_t kLongestHotLoop = 3;  // in lines
constexpr Time kLeastPartOfAWorker = 10;  // a line that explains the wait runs for a tenth of it

// Samples fall on a tight loop's body and, less often, on its head. The head names it.
void blame_loop(const RunFacts& run, const LineTally& lines, Finding& finding) {
  lines.blame(run.trace, run.frames, finding);
  if (!finding.host) return;
  const HostPlace body = *finding.host;
  std::optional<HostPlace> head;
  for (const LineTally::Line& line : lines.lines(run.frames)) {
    const HostPlace other = place_of(run.trace, run.trace.frames[line.line]);
    if (other.file != body.file || other.line >= body.line ||
        body.line - other.line > kLongestHotLoop || (head && head->line > other.line)) {
      continue;
    }
    const std::string quote = quote_of(run.trace, other).value_or("");
    if (quote.starts_with("for ") || quote.starts_with("while ")) head = other;
  }
  if (!head) return;
  std::erase(finding.related, *head);
  finding.related.insert(finding.related.begin(), body);
  finding.host = head;
}

// What the threads that it waited for ran meanwhile or, for a loader without workers, what it ran.
LineTally workers_of(const RunFacts& run, const Hold& hold) {
  LineTally lines;
  std::map<Index, Time> others;
  std::optional<ThreadHistory> history;
  for (const IdleSlice* slice : hold.slices) {
    if (slice->worker != kNone) {
      if (!history) history.emplace(run.trace, run.frames);
      history->add_others(slice->thread, slice->span, slice->cause != IdleCause::kGil, others);
    } else if (slice->cause == IdleCause::kDataLoader &&
               run.frames.line(slice->frame) != run.frames.activity_line(slice->frame)) {
      lines.add(slice->frame, slice->span.duration());
    }
  }
  for (const auto& [stack, time] : others) lines.add(stack, time);
  return lines;
}

Advice advice_by_cause(const Hold& hold) {
  if (hold.is_check) {
    return {
        "It follows a copy of results. If it only checks them, ignore it; else make it "
        "faster, or run it on another thread while the GPU goes on."};
  }
  switch (hold.cause) {
    case IdleCause::kDataLoader:
      return {.cuda =
                  "Make each sample cheaper to load, prepare the data beforehand, or load it with "
                  "more workers.",
              .pytorch = hold.recurs ? "Make each sample cheaper to load, or prepare the data "
                                       "beforehand. With cores to "
                                       "spare, raise the DataLoader's num_workers."
                                     : "If an epoch starts here, give the DataLoader "
                                       "persistent_workers=True; else raise its prefetch_factor."};
    case IdleCause::kGarbageCollection:
      return {
          "Call gc.freeze() after set-up, so that Python's collector has less to visit, and leave "
          "any gc.collect() out of the loop."};
    case IdleCause::kCompiling:
      return {.cuda = "Compile every kernel once, before the loop, and keep the result.",
              .python =
                  "Keep shapes and constants the same from step to step, or run each variant once "
                  "before the loop."};
    case IdleCause::kImporting:
      return {"Import the module before the loop."};
    case IdleCause::kFile:
      return {.cuda = "Read ahead, or write, on another thread, or do it less often.",
              .pytorch =
                  "Read ahead, or write, on another thread, or do it less often. For a checkpoint "
                  "there is "
                  "torch.distributed.checkpoint.async_save."};
    case IdleCause::kPeer:
    case IdleCause::kLock:
      return {
          "Make what it waits for faster, or ask for it a step ahead, so that it comes while the "
          "GPU works."};
    case IdleCause::kGil:
      return {"Another thread keeps Python busy. Move that work to a process of its own."};
    case IdleCause::kSleep:
      return {"Take the sleep out of the loop, or launch the next work before it."};
    case IdleCause::kAllocation:
      return {.cuda = "Allocate once, before the loop, and keep the memory.",
              .pytorch =
                  "Leave torch.cuda.empty_cache() out of the loop: all that it frees must be "
                  "allocated again."};
    case IdleCause::kLoading:
      return {"A kernel is loaded at its first launch. Run each variant once before the loop."};
    default:
      break;
  }
  if (!hold.recurs) return {"Do this less often, or on another thread while the GPU goes on."};
  return {.cuda =
              "Move this work into a kernel, make it faster, or launch the next step's work before "
              "it, so that both run at once.",
          .python =
              "Vectorise this code, move it to the GPU or to another process, or launch the next "
              "step's work before it."};
}

}  // namespace

Finding finding_at(const RunFacts& run, const Hold& hold, Severity severity) {
  const Time stake = hold.idle + hold.copying;
  Finding finding{
      .severity = hold.is_check ? Severity::kNote : severity,
      .advice = advice_by_cause(hold).in(run.frames.framework(hold.lines.main_stack(run.frames))),
      .example = run.trace.place_of(hold.example),
      .time_at_stake = stake,
      .may_rise = !hold.is_check && run.may_rise(stake, hold.loop)};
  blame_loop(run, hold.lines, finding);
  finding.operation.clear();

  Finding worker;
  const LineTally workers = workers_of(run, hold);
  const std::vector<LineTally::Line> lines = workers.lines(run.frames);
  if (lines.empty() || lines.front().time < hold.idle / kLeastPartOfAWorker) return finding;
  blame_loop(run, workers, worker);
  // The summary shows no message, and the workers' line is the one to change.
  finding.advice =
      fmt::format("{} at {}. {}",
                  hold.cause == IdleCause::kDataLoader ? "Loading spends most time"
                                                       : "Other threads are then mostly",
                  place_in_words(*worker.host), finding.advice);
  finding.related.insert(finding.related.begin(), worker.related.begin(), worker.related.end());
  finding.related.insert(finding.related.begin(), *worker.host);
  return finding;
}

std::string awaited_in_words(const Hold& hold) {
  switch (hold.cause) {
    case IdleCause::kDataLoader:
      return "the data loader";
    case IdleCause::kGarbageCollection:
      return "garbage collection";
    case IdleCause::kCompiling:
      return "compiling";
    case IdleCause::kImporting:
      return "an import";
    case IdleCause::kFile:
      return "a file";
    case IdleCause::kPeer:
      return "a pipe, a socket or a child";
    case IdleCause::kLock:
      return "a lock or a queue";
    case IdleCause::kGil:
      return "the GIL";
    case IdleCause::kSleep:
      return "a sleep";
    case IdleCause::kAllocation:
      return "memory to be allocated or freed";
    case IdleCause::kLoading:
      return "its code to be loaded";
    default:
      return hold.is_before ? "the host code before this line" : "this host code";
  }
}

}  // namespace gprof::analyzer
