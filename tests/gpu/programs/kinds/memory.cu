// A gather whose indices lie in each kind of memory.
#include <cuda.h>

#include <cstring>

#include "cases.cuh"
#include "intrinsics.cuh"

__device__ unsigned global_indices[kThreads];
__constant__ unsigned constant_strides[kBlocks];

__global__ void from_texture_array(Gather gather, cudaTextureObject_t indices) {
  gather.from(tex2D<unsigned>(indices, threadIdx.x + 0.5f, blockIdx.x + 0.5f));
}

__global__ void from_linear_texture(Gather gather, cudaTextureObject_t indices) {
  gather.from(tex1Dfetch<unsigned>(indices, thread_index()));
}

// It wipes its indices, so every pass of a replay must get them back.
__global__ void from_surface(Gather gather, cudaSurfaceObject_t indices) {
  const int x_bytes = threadIdx.x * sizeof(unsigned);
  gather.from(surf2Dread<unsigned>(indices, x_bytes, blockIdx.x));
  surf2Dwrite(0U, indices, x_bytes, blockIdx.x);
}

__global__ void from_device_variable(Gather gather) {
  gather.from(global_indices[thread_index()]);
}

__global__ void from_constant(Gather gather) {
  gather.from(thread_index() * constant_strides[blockIdx.x]);
}

// These wipe theirs too.
inline __device__ void consume(Gather gather, unsigned* indices) {
  gather.from(indices[thread_index()]);
  indices[thread_index()] = 0;
}

__global__ void from_managed(Gather gather, unsigned* indices) {
  consume(gather, indices);
}

__global__ void from_pooled(Gather gather, unsigned* indices) {
  consume(gather, indices);
}

__global__ void from_mapped(Gather gather, unsigned* indices) {
  consume(gather, indices);
}

__global__ void from_pinned(Gather gather, unsigned* indices) {
  consume(gather, indices);
}

__global__ void from_registered(Gather gather, unsigned* indices) {
  consume(gather, indices);
}

__global__ void from_pointer_in_memory(Gather gather, unsigned* const* indices) {
  consume(gather, *indices);
}

namespace {

void check_driver(CUresult result) {
  check(static_cast<cudaError_t>(result));
}

// A row for each block.
cudaResourceDesc array_of_indices() {
  constexpr std::size_t kRowBytes = kBlock * sizeof(unsigned);
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<unsigned>();
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeArray;
  cudaArray_t& array = resource.res.array.array;
  check(cudaMallocArray(&array, &format, kBlock, kBlocks, cudaArraySurfaceLoadStore));
  check(cudaMemcpy2DToArray(array, 0, 0, multiples_of(kStride).data(), kRowBytes, kRowBytes,
                            kBlocks, cudaMemcpyHostToDevice));
  return resource;
}

Outcome through_texture(void (*kernel)(Gather, cudaTextureObject_t),
                        const cudaResourceDesc& resource) {
  const GatherArrays arrays;
  cudaTextureDesc sampling{};
  sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeClamp;
  cudaTextureObject_t texture = 0;
  check(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  kernel<<<kBlocks, kBlock>>>(arrays.gather(), texture);
  const Outcome outcome = arrays.after(1);
  check(cudaDestroyTextureObject(texture));
  return outcome;
}

Outcome texture_array() {
  return through_texture(from_texture_array, array_of_indices());
}

Outcome linear_texture() {
  const DeviceArray<unsigned> indices(multiples_of(kStride));
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {indices.data(), cudaCreateChannelDesc<unsigned>(), kIndexBytes};
  return through_texture(from_linear_texture, resource);
}

Outcome surface() {
  const cudaResourceDesc resource = array_of_indices();
  const GatherArrays arrays;
  cudaSurfaceObject_t indices = 0;
  check(cudaCreateSurfaceObject(&indices, &resource));
  from_surface<<<kBlocks, kBlock>>>(arrays.gather(), indices);
  const Outcome outcome = arrays.after(1);
  check(cudaDestroySurfaceObject(indices));
  return outcome;
}

Outcome device_variable() {
  check(cudaMemcpyToSymbol(global_indices, multiples_of(kStride).data(), kIndexBytes));
  const GatherArrays arrays;
  from_device_variable<<<kBlocks, kBlock>>>(arrays.gather());
  return arrays.after(1);
}

Outcome constant() {
  const std::vector<unsigned> strides(kBlocks, kStride);
  check(cudaMemcpyToSymbol(constant_strides, strides.data(), sizeof constant_strides));
  const GatherArrays arrays;
  from_constant<<<kBlocks, kBlock>>>(arrays.gather());
  return arrays.after(1);
}

Outcome through_pointer(void (*kernel)(Gather, unsigned*), void* indices) {
  check(cudaMemcpy(indices, multiples_of(kStride).data(), kIndexBytes, cudaMemcpyDefault));
  const GatherArrays arrays;
  kernel<<<kBlocks, kBlock>>>(arrays.gather(), static_cast<unsigned*>(indices));
  return arrays.after(1);
}

// The host writes the indices, so the kernel has to fault them in.
Outcome managed() {
  const GatherArrays arrays;
  unsigned* indices = nullptr;
  check(cudaMallocManaged(&indices, kIndexBytes));
  std::memcpy(indices, multiples_of(kStride).data(), kIndexBytes);
  from_managed<<<kBlocks, kBlock>>>(arrays.gather(), indices);
  return arrays.after(1);
}

Outcome pooled() {
  if (device_attribute(cudaDevAttrMemoryPoolsSupported) == 0) return Outcome::kUnsupported;
  void* indices = nullptr;
  check(cudaMallocAsync(&indices, kIndexBytes, nullptr));
  const Outcome outcome = through_pointer(from_pooled, indices);
  check(cudaFreeAsync(indices, nullptr));
  return outcome;
}

// The indices straddle two allocations that are mapped side by side.
Outcome mapped() {
  check(cudaSetDevice(0));
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  std::size_t bytes = 0;
  check_driver(
      cuMemGetAllocationGranularity(&bytes, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  CUdeviceptr start = 0;
  check_driver(cuMemAddressReserve(&start, 2 * bytes, 0, 0, 0));
  for (const CUdeviceptr address : {start, start + bytes}) {
    CUmemGenericAllocationHandle handle = 0;
    check_driver(cuMemCreate(&handle, bytes, &properties, 0));
    check_driver(cuMemMap(address, bytes, 0, handle, 0));
  }
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  check_driver(cuMemSetAccess(start, 2 * bytes, &access, 1));
  return through_pointer(from_mapped, reinterpret_cast<void*>(start + bytes - kIndexBytes / 2));
}

Outcome pinned() {
  void* indices = nullptr;
  check(cudaHostAlloc(&indices, kIndexBytes, cudaHostAllocMapped));
  return through_pointer(from_pinned, indices);
}

Outcome registered() {
  if (device_attribute(cudaDevAttrHostRegisterSupported) == 0) return Outcome::kUnsupported;
  alignas(4096) static unsigned on_host[kThreads];
  check(cudaHostRegister(on_host, kIndexBytes, cudaHostRegisterMapped));
  void* indices = nullptr;
  check(cudaHostGetDevicePointer(&indices, on_host, 0));
  return through_pointer(from_registered, indices);
}

Outcome pointer_in_memory() {
  const DeviceArray<unsigned> indices(multiples_of(kStride));
  const DeviceArray<unsigned*> pointer(std::vector<unsigned*>{indices.data()});
  const GatherArrays arrays;
  from_pointer_in_memory<<<kBlocks, kBlock>>>(arrays.gather(), pointer.data());
  return arrays.after(1);
}

}  // namespace

Cases memory_cases() {
  return {{"texture_array", texture_array},
          {"linear_texture", linear_texture},
          {"surface", surface},
          {"device_variable", device_variable},
          {"constant", constant},
          {"managed", managed},
          {"pooled", pooled},
          {"mapped", mapped},
          {"pinned", pinned},
          {"registered", registered},
          {"pointer_in_memory", pointer_in_memory}};
}
