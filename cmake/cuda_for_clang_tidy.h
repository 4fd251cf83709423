// Lets clang-tidy read CUDA sources, though its own CUDA headers predate the toolkit's.
#pragma once
#pragma clang system_header

#include <__clang_cuda_builtin_vars.h>

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))

#include <cuda_runtime.h>

#include <cmath>

extern "C" int cudaConfigureCall(dim3 grid, dim3 block, size_t = 0, cudaStream_t = nullptr);
extern "C" int __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t = 0, void* = nullptr);

extern "C" {
__device__ int printf(const char* format, ...);
__device__ void __assert_fail(const char* test, const char* file, unsigned line, const char* in);
__device__ void* malloc(size_t bytes);
__device__ float fmaxf(float a, float b);
__device__ float fminf(float a, float b);
__device__ float sqrtf(float value);
__device__ double fma(double a, double b, double c);
}
__device__ float __fadd_rn(float a, float b);
__device__ float __fmul_rn(float a, float b);
__device__ float __fmaf_rn(float a, float b, float c);
__device__ double __fma_rn(double a, double b, double c);
__device__ double __dadd_rn(double a, double b);
__device__ double __dmul_rn(double a, double b);
__device__ unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift);
__host__ __device__ float rsqrtf(float value);
__host__ __device__ size_t __cvta_generic_to_global(const void* address);
__host__ __device__ size_t __cvta_generic_to_shared(const void* address);
__host__ __device__ void* __cvta_global_to_generic(size_t address);
__host__ __device__ void* __cvta_shared_to_generic(size_t address);
__device__ void __nanosleep(unsigned nanoseconds);
__device__ void __syncwarp(unsigned mask = 0xffffffff);
__device__ void __threadfence();
__device__ void __trap();
__device__ long long clock64();
__device__ void cudaGraphSetConditional(cudaGraphConditionalHandle condition, unsigned value);

__device__ unsigned __activemask();
__device__ unsigned __ballot_sync(unsigned mask, int vote);
__device__ int __ffs(int bits);
__device__ int __popc(unsigned bits);
__device__ int __popcll(unsigned long long bits);

// clang-format off
template <class T> __device__ unsigned __match_any_sync(unsigned mask, T key);
template <class T> __device__ T __shfl_sync(unsigned mask, T value, int lane);
template <class T, class U> __device__ T atomicMax(T* address, U value);
template <class T> __device__ T __ldg(const T* address);
template <class T> __device__ T __ldcg(const T* address);
template <class T> __device__ T __ldcv(const T* address);
template <class T> __device__ T __shfl_up_sync(unsigned mask, T value, unsigned distance);
template <class T> __device__ T __shfl_down_sync(unsigned mask, T value, unsigned distance);
template <class T> __device__ T __shfl_xor_sync(unsigned mask, T value, int lanes);
template <class T> __device__ T tex2D(cudaTextureObject_t texture, float x, float y);
template <class T> __device__ void surf2Dwrite(T value, cudaSurfaceObject_t surface, int x, int y);
template <class T> __device__ T min(T a, T b);
template <class T> __device__ T max(T a, T b);
template <class T, class U> __device__ T atomicAdd(T* address, U amount);
template <class T, class U> __device__ T atomicCAS(T* address, U expected, decltype(T()) desired);
// clang-format on
