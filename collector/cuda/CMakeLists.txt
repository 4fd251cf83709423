# The driver and CUPTI behind one table, and thin wrappers over them. No policy lives here.

set(cleaner_header ${CMAKE_CURRENT_BINARY_DIR}/generated/cache_cleaner_code.h)
set(cleaner_architectures -gencode=arch=compute_75,code=compute_75)
foreach(architecture 75 80 90)
  list(APPEND cleaner_architectures -gencode=arch=compute_${architecture},code=sm_${architecture})
endforeach()
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(OUTPUT ${cleaner_header}
  COMMAND ${CMAKE_CUDA_COMPILER} --fatbin ${cleaner_architectures} -o cache_cleaner.fatbin
          ${CMAKE_CURRENT_SOURCE_DIR}/cache_cleaner_kernel.cu
  COMMAND ${CUDAToolkit_BIN_DIR}/bin2c --const --static --type longlong --name kCacheCleanerCode
          cache_cleaner.fatbin > ${cleaner_header}
  DEPENDS cache_cleaner_kernel.cu)
add_custom_target(cache_cleaner_code DEPENDS ${cleaner_header})

add_library(gprof_cuda STATIC
  api.cpp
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
