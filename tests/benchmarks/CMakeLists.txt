if(TARGET CUDA::cupti)
  add_library(discarding_client MODULE discarding_client.cpp
    ${PROJECT_SOURCE_DIR}/collector/inject/driver_calls.cpp)
  target_link_libraries(discarding_client PRIVATE gprof_cuda_headers CUDA::cupti)
  set_target_properties(discarding_client PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin/gpu)
endif()
