// Sentences that the terminal and the GUI both show. All are safe text.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analyzer/analysis.h"
#include "analyzer/stats/host/idle_wording.h"

namespace gprof::analyzer {

struct Detail {
  std::string name;
  std::string value;
};

// What a reader must know before trusting any number: notices, losses, a failed program.
std::vector<std::string> alerts(const Trace& trace, const Analysis& analysis);

// Whether their time includes launches whose own is only estimated.
bool has_estimates(std::span<const KernelStats> kernels);
// Whether any was measured in place, as in format 1.
bool has_slowed_launches(std::span<const KernelStats> kernels);

// "GPU busy 41% of 212 ms. Kernels 61.0 ms, copies 26.0 ms." Of a loop, its steady step instead.
std::string headline(const Trace& trace, const Analysis& analysis);

// What the headline's idle time holds, and what is left out of it. May be empty.
std::string time_remarks(const Trace& trace, const Analysis& analysis);

// For when there is no finding: how much that says.
std::string no_findings_remark(const Analysis& analysis);

// How long those kernels take that tracing slows. Empty if it slows none.
std::string untraced_remark(const Trace& trace, std::span<const KernelStats> kernels);
// Empty unless one of them waits for much of its time.
std::string waiting_remark(const Trace& trace, std::span<const KernelStats> kernels);

// "source counts of 3 kernels (a, b and c), 12% of kernel time: REASON".
std::string describe(const Trace& trace, const Analysis& analysis, const NotMeasuredGroup& group,
                     std::size_t most_names);

// "uncoalesced store, 8.0x the sectors it needs; 54% of kernel time". A finding about the run
// ends with the time at stake instead.
std::string title_with_share(const Finding& finding);

// A total that includes estimates begins with "~".
std::string format_total(const Timing& timing);

// "grid 32x32, block 32x8"
std::string describe_shape(const Shape& shape);

}  // namespace gprof::analyzer
