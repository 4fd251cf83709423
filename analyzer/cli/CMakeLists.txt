add_executable(gprof-analyze commands.cpp main.cpp)
target_link_libraries(gprof-analyze PRIVATE gprof_html ${GPROF_FMT} CLI11::CLI11)
# CLI11 is slow to optimise. At -O0, though, the linker would give every file its std::string.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
