// The counters that a CounterMeasurement may hold beyond those of metadata.h, under these names on
// every chip. Most come from further passes, which only some kernels get.
#pragma once

namespace gprof::format {

// The method of a measurement that only adds counters to an earlier one of the same replay.
inline constexpr const char* kMethodFurther = "further";

// These two come with the first pass.
inline constexpr const char* kCounterL1Wavefronts = "l1_wavefronts";  // with shared memory's
inline constexpr const char* kCounterL1Sectors = "l1_sectors";        // global and local

// How busy a unit was over the launch, as a share of its peak from 0 to 1.
inline constexpr const char* kCounterLinkBusy = "link_busy";               // between the SMs and L2
inline constexpr const char* kCounterAtomicBusy = "atomic_busy";           // in L2's busiest slice
inline constexpr const char* kCounterMeanAtomicBusy = "mean_atomic_busy";  // over all slices
inline constexpr const char* kCounterL2SliceBusy = "l2_slice_busy";  // its lookups or its banks
inline constexpr const char* kCounterTextureBusy = "texture_busy";
inline constexpr const char* kCounterConstantBusy = "constant_busy";
inline constexpr const char* kCounterAduBusy = "adu_busy";  // for indexed constants, and barriers
inline constexpr const char* kCounterLoadStoreBusy = "load_store_busy";
inline constexpr const char* kCounterSfuBusy = "sfu_busy";
inline constexpr const char* kCounterFmaBusy = "fma_busy";
inline constexpr const char* kCounterAluBusy = "alu_busy";

// With no unit this busy, one that was not read may be the limit.
inline constexpr double kSaturatedUnit = 0.8;

// A sector has 32 bytes.
inline constexpr const char* kCounterL1Hits = "l1_hit_sectors";  // with those of textures
inline constexpr const char* kCounterTextureSectors = "texture_sectors";
inline constexpr const char* kCounterTextureRequests = "texture_requests";
inline constexpr const char* kCounterSharedWavefronts = "shared_wavefronts";
inline constexpr const char* kCounterConstantRequests = "constant_requests";  // of indexed loads
inline constexpr const char* kCounterTmaSectors = "tma_read_sectors";
// What the SMs asked of L2.
inline constexpr const char* kCounterL2ReadSectors = "l2_read_sectors";
inline constexpr const char* kCounterL2WriteSectors = "l2_write_sectors";
inline constexpr const char* kCounterAtomicSectors = "atomic_sectors";
inline constexpr const char* kCounterL2HitRate = "l2_hit_rate";          // 0 to 1
inline constexpr const char* kCounterL2Cycles = "l2_cycles_per_second";  // summed over its slices

// Floating-point operations on the tensor cores, by the type of their inputs. A measurement with
// the first has all that its chip can do.
inline constexpr const char* kCounterTensorFp16 = "tensor_fp16_flops";
inline constexpr const char* kCounterTensorBf16 = "tensor_bf16_flops";
inline constexpr const char* kCounterTensorTf32 = "tensor_tf32_flops";
inline constexpr const char* kCounterTensorFp64 = "tensor_fp64_flops";
inline constexpr const char* kCounterTensorFp8 = "tensor_fp8_flops";  // and the smaller types

}  // namespace gprof::format
