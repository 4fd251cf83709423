// Exit handlers run in reverse order, and CUPTI registers the destructors of its measuring parts
// long after ours. A thread that launches or measures meanwhile would crash in them. These two
// make sure that the session hears of the exit first.
#pragma once

namespace gprof::inject {

// Does nothing unless this is the main thread, whose thread-local objects die before all else.
void watch_exit_of_this_thread();

// For an exit from any other thread. Call it when CUPTI may have set something up.
void watch_exit_from_now();

}  // namespace gprof::inject
