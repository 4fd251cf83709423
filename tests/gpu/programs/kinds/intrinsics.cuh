// Textures, surfaces and the grid's barrier. Clang-tidy can't read the toolkit's headers for them.
#pragma once

#include <cuda_runtime.h>

#ifdef __NVCC__
#include <cooperative_groups.h>

inline __device__ void sync_grid() {
  cooperative_groups::this_grid().sync();
}
#else
__device__ void sync_grid();
template <class T>
__device__ T tex1Dfetch(cudaTextureObject_t texture, int x);
template <class T>
__device__ T tex2D(cudaTextureObject_t texture, float x, float y);
template <class T>
__device__ T surf2Dread(cudaSurfaceObject_t surface, int x_bytes, int y);
template <class T>
__device__ void surf2Dwrite(T value, cudaSurfaceObject_t surface, int x_bytes, int y);
#endif
