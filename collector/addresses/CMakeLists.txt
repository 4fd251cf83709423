# The injected library of --mode addresses. It shares the other's parts, but never loads CUPTI.

# Patches can't be compiled by the driver, so each family of chips needs machine code.
set(patch_architectures 75 80 90)
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  list(APPEND patch_architectures 100 120)
endif()
list(TRANSFORM patch_architectures REPLACE ".+" "-gencode=arch=compute_\\0,code=sm_\\0")
gprof_embed_gpu_code(patch_code kPatchCode patches.cu
  OPTIONS --compile-as-tools-patch -std=c++17 ${patch_architectures}
          -I${PROJECT_SOURCE_DIR} -isystem ${GPROF_SANITIZER_INCLUDE}
  DEPENDS tally.h warp_arithmetic.h)

add_library(gprof_addresses STATIC
  launch_log.cpp
  module_code.cpp
  patched_launch.cpp
  sampler.cpp
  sanitizer.cpp
  tally_reader.cpp)
add_dependencies(gprof_addresses patch_code)
target_include_directories(gprof_addresses SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(gprof_addresses PUBLIC gprof_collector PRIVATE gprof_sanitizer_headers)

gprof_add_guest_library(gprof-addresses address_collector.cpp)
target_link_libraries(gprof-addresses PRIVATE gprof_addresses)
