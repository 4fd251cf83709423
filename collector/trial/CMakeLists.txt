# gprof-replay: runs a kept launch, and tries an edited kernel on its inputs.

add_library(gprof_trial STATIC agreement.cpp bench.cpp edit.cpp outputs.cpp side_by_side.cpp)
target_link_libraries(gprof_trial PUBLIC gprof_replay gprof_settings gprof_system)

add_executable(gprof-replay main.cpp options.cpp)
target_link_libraries(gprof-replay PRIVATE gprof_trial CLI11::CLI11)
add_dependencies(gprof-replay gprof-collect)
# CLI11 is slow to optimise, and runs once.
set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS -O0)
