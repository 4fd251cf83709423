# The driver and CUPTI behind one table, and thin wrappers over them. No policy lives here.

set(cleaner_architectures -gencode=arch=compute_75,code=compute_75)
foreach(architecture 75 80 90)
  list(APPEND cleaner_architectures -gencode=arch=compute_${architecture},code=sm_${architecture})
endforeach()
gprof_embed_gpu_code(cache_cleaner_code kCacheCleanerCode cache_cleaner_kernel.cu
  OPTIONS ${cleaner_architectures})

add_library(gprof_cuda STATIC
  api.cpp
  basic_blocks.cpp
  cache_cleaner.cpp
  checkpoint.cpp
  counter_access.cpp
  counter_session.cpp
  cubin_inspector.cpp
  device.cpp
  drain.cpp
  elf_image.cpp
  find_cupti.cpp
  line_table.cpp
  local_memory.cpp
  metric_formula.cpp
  metric_group.cpp
  sass_scanner.cpp
  source_session.cpp
  stall_session.cpp)
add_dependencies(gprof_cuda cache_cleaner_code)
target_include_directories(gprof_cuda SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(gprof_cuda PUBLIC gprof_cuda_headers gprof_format fmt::fmt-header-only
                      ${CMAKE_DL_LIBS})
