# Finds loops in a sequence of launches, for the analyzer and for gprof-collect's budget.
add_library(gprof_loops STATIC anchors.cpp bounds.cpp cut.cpp find_loops.cpp nesting.cpp
  outline.cpp trials.cpp)
