# The driver and CUPTI behind one table, and thin wrappers over them. No policy lives here.

# The PTX is for later chips. A driver that is older than the toolkit could not compile it.
gprof_embed_gpu_code(own_kernels_code kOwnKernelsCode own_kernels.cu
  OPTIONS ${GPROF_FOR_EVERY_GPU} -gencode=arch=compute_75,code=compute_75)

add_library(gprof_cuda STATIC
  api.cpp
  arrays.cpp
  counter_access.cpp
  counter_claim.cpp
  counter_session.cpp
  device.cpp
  drain.cpp
  find_cupti.cpp
  further_groups.cpp
  live_session.cpp
  metric_formula.cpp
  metric_group.cpp
  own_kernels.cpp
  source_session.cpp
  standard_counters.cpp
  system.cpp)
add_dependencies(gprof_cuda own_kernels_code)
target_include_directories(gprof_cuda SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(gprof_cuda PUBLIC gprof_cuda_headers gprof_format fmt::fmt-header-only
                      ${CMAKE_DL_LIBS})
