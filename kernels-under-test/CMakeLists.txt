# Programs with a known fault, each beside its fix. Line information puts findings at source lines.
foreach(program known_answers tour)
  add_executable(${program} ${program}.cu)
  target_compile_options(${program} PRIVATE -lineinfo)
endforeach()
