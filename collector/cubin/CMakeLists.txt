# Reads and rewrites compiled modules. It needs no GPU and no CUDA library.
add_library(gprof_cubin STATIC
  basic_blocks.cpp
  cubin_inspector.cpp
  elf_image.cpp
  instruction_traits.cpp
  kernel_resources.cpp
  line_table.cpp
  operations.cpp
  probes.cpp
  unusual_kernels.cpp
  sass_scanner.cpp)
target_link_libraries(gprof_cubin PUBLIC gprof_format)
