# Reads CPython's stacks, from inside the program or from outside.
add_library(gprof_python STATIC
  layout.cpp
  line_table.cpp
  memory.cpp
  other_interpreter.cpp
  own_interpreter.cpp
  reader.cpp)
# Nothing of it is exported, so the compiler may inline all of it.
target_compile_options(gprof_python PRIVATE -fno-semantic-interposition)
target_link_libraries(gprof_python PUBLIC ${CMAKE_DL_LIBS})
