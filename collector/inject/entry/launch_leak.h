// Stops a leak in CUPTI 13.0, which can cost a server gigabytes a day.
//
// Once a thread has made a graph, CUPTI takes each of its single launches for a node of that graph.
// It allocates 24 bytes for the node, finds that it has one already, and loses them. That goes on
// with tracing off, and no function of CUPTI's ends it. So that one call of malloc always gets the
// same block during single launches.
#pragma once

namespace gprof::inject {

// Whether this thread is in a call that gives the GPU work outside a graph.
inline constinit thread_local bool is_in_single_launch = false;

// For the CUPTI that is loaded. Any other build than the one that is known is left as it is.
void stop_launch_leak();

}  // namespace gprof::inject
