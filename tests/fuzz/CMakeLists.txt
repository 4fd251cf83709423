add_library(gprof_every_output STATIC every_output.cpp database_mutation.cpp)
target_link_libraries(gprof_every_output PUBLIC gprof_html PRIVATE SQLite::SQLite3)

# Only scripts/fuzz builds these: they need clang, and libraries that are built for fuzzing.
foreach(input trace import)
  add_executable(fuzz_${input} EXCLUDE_FROM_ALL fuzz_target.cpp ${input}_mutator.cpp)
  target_link_libraries(fuzz_${input} PRIVATE gprof_every_output)
  target_link_options(fuzz_${input} PRIVATE -fsanitize=fuzzer)
endforeach()

gprof_add_test(hostile_test SOURCES hostile_test.cpp imported_records_test.cpp mutants_test.cpp
    trace_mutator.cpp
  LIBRARIES gprof_every_output gprof_generated_trace ${CMAKE_DL_LIBS} NEEDS gprof-analyze)
target_compile_definitions(hostile_test PRIVATE GPROF_SEEDS_DIR="${CMAKE_CURRENT_SOURCE_DIR}/seeds")
