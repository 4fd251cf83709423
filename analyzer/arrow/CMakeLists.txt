# What the Python module loads. It shares a process with Arrow and others, so it exports only its own.
add_library(gprof-tables MODULE array_builder.cpp entry_points.cpp launch_batches.cpp)
target_link_libraries(gprof-tables PRIVATE gprof_html)
target_link_options(gprof-tables PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
