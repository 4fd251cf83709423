# The driver and CUPTI behind one table, and thin wrappers over them. No policy lives here.

set(own_architectures -gencode=arch=compute_75,code=compute_75)
foreach(architecture 75 80 90)
  list(APPEND own_architectures -gencode=arch=compute_${architecture},code=sm_${architecture})
endforeach()
gprof_embed_gpu_code(own_kernels_code kOwnKernelsCode own_kernels.cu OPTIONS ${own_architectures})

add_library(gprof_cuda STATIC
  api.cpp
  arrays.cpp
  counter_access.cpp
  counter_session.cpp
  device.cpp
  drain.cpp
  find_cupti.cpp
  metric_formula.cpp
  metric_group.cpp
  own_kernels.cpp
  source_session.cpp)
add_dependencies(gprof_cuda own_kernels_code)
target_include_directories(gprof_cuda SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(gprof_cuda PUBLIC gprof_cuda_headers gprof_format fmt::fmt-header-only
                      ${CMAKE_DL_LIBS})
