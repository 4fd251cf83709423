# Finds nvcc and CUPTI's headers. Without them only the analyzer and the GUI are built.

set(GPROF_HAVE_CUDA OFF)
if(NOT GPROF_CUDA)
  return()
endif()

find_program(GPROF_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
             PATH_SUFFIXES bin)
if(GPROF_NVCC)
  file(REAL_PATH ${GPROF_NVCC} nvcc_file)
  cmake_path(GET nvcc_file PARENT_PATH nvcc_folder)
  cmake_path(GET nvcc_folder PARENT_PATH GPROF_CUDA_ROOT)
  set(CUDAToolkit_ROOT ${GPROF_CUDA_ROOT})
  find_package(CUDAToolkit 12.6 QUIET)
  find_path(GPROF_CUPTI_INCLUDE cupti_range_profiler.h
            HINTS ${CUDAToolkit_INCLUDE_DIRS} ${GPROF_CUDA_ROOT}/extras/CUPTI/include)
endif()

if(NOT CUDAToolkit_FOUND OR NOT GPROF_CUPTI_INCLUDE)
  message(STATUS
    "No CUDA toolkit 12.6 or later with CUPTI was found, so gprof-collect will not be built. "
    "The analyzer and the GUI do not need it. To record traces, install the toolkit from "
    "https://developer.nvidia.com/cuda-downloads and put nvcc on PATH, or set CUDA_HOME.")
  return()
endif()

set(CMAKE_CUDA_COMPILER ${GPROF_NVCC})
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  # Machine code for Turing to Hopper, and PTX that the driver compiles for later chips.
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
endif()
set(CMAKE_CUDA_STANDARD 17)
enable_language(CUDA)

# Headers only: the driver and CUPTI are loaded at run time.
add_library(gprof_cuda_headers INTERFACE)
target_include_directories(gprof_cuda_headers SYSTEM INTERFACE
  ${CUDAToolkit_INCLUDE_DIRS} ${GPROF_CUPTI_INCLUDE})
set(GPROF_HAVE_CUDA ON)
