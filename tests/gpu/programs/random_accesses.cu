// One warp a kernel, and one instruction for each of many seeded patterns of lane addresses, so
// that two ways of counting can be compared instruction by instruction. Prints the patterns.
#include <random>

#include "kernels-under-test/example.cuh"

constexpr int kPatterns = 96;
constexpr int kLanes = 32;
constexpr int kElements = 2048;
constexpr int kWidest = 16;
constexpr short kIdle = -1;

__constant__ short element_of[kPatterns][kLanes];

enum class Space { kGlobal, kShared };
enum class Action { kLoad, kStore, kAtomic, kCopy, kMatrix };

// NOLINTBEGIN(bugprone-macro-parentheses): an operand of asm takes none
#define IF_ACTIVE(instruction) "{ .reg .pred p; setp.ge.s32 p, %2, 0; @p " instruction "; }"
#define ACCESS(address, instruction)                                           \
  asm volatile(                                                                \
      "{ .reg .b32 a, b, c, d; mov.b32 a, %0; mov.b32 b, %0; mov.b32 c, %0;"   \
      "mov.b32 d, %0; .reg .b64 w; mov.b64 w, {a, b};" IF_ACTIVE(              \
          instruction) "xor.b32 a, a, b; xor.b32 c, c, d; add.s32 %0, a, c; }" \
      : "+r"(value)                                                            \
      : address, "r"(element), "r"(in_shared)                                  \
      : "memory")
// NOLINTEND(bugprone-macro-parentheses)
#define BY_WIDTH(address, before, operands, pair, four)      \
  if (kBytes == 1) ACCESS(address, before ".u8 " operands);  \
  if (kBytes == 2) ACCESS(address, before ".u16 " operands); \
  if (kBytes == 4) ACCESS(address, before ".u32 " operands); \
  if (kBytes == 8) ACCESS(address, before ".v2.u32 " pair);  \
  if (kBytes == 16) ACCESS(address, before ".v4.u32 " four)
#define LOAD(address, space) \
  BY_WIDTH(address, "ld.volatile." space, "a, [%1]", "{a, b}, [%1]", "{a, b, c, d}, [%1]")
#define STORE(address, space) \
  BY_WIDTH(address, "st.volatile." space, "[%1], a", "[%1], {a, b}", "[%1], {a, b, c, d}")

template <Space kSpace, Action kAction, int kBytes>
__global__ void access(char* global, unsigned* result) {
  alignas(1024) __shared__ char shared[kElements * kWidest];
  unsigned value = threadIdx.x;
#pragma unroll
  for (auto& pattern : element_of) {
    const int element = pattern[threadIdx.x];
    char* in_global = global + element * kBytes;
    const unsigned in_shared = __cvta_generic_to_shared(shared) + element * kBytes;
    if constexpr (kAction == Action::kCopy) {
#if __CUDA_ARCH__ >= 800
      ACCESS("l"(in_global), "cp.async.ca.shared.global [%3], [%1], 4");
#endif
    } else if constexpr (kAction == Action::kMatrix) {
      unsigned parts[4];
      const unsigned row = element >= 0 ? in_shared : in_shared + kBytes;
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(parts[0]), "=r"(parts[1]), "=r"(parts[2]), "=r"(parts[3])
                   : "r"(row));
      value += parts[0] ^ parts[1] ^ parts[2] ^ parts[3];
    } else if constexpr (kSpace == Space::kGlobal) {
      if (kAction == Action::kLoad) {
        LOAD("l"(in_global), "global");
      }
      if (kAction == Action::kStore) {
        STORE("l"(in_global), "global");
      }
      if (kAction == Action::kAtomic) ACCESS("l"(in_global), "atom.global.exch.b32 a, [%1], a");
    } else {
      if (kAction == Action::kLoad) {
        LOAD("r"(in_shared), "shared");
      }
      if (kAction == Action::kStore) {
        STORE("r"(in_shared), "shared");
      }
      if (kAction == Action::kAtomic) ACCESS("r"(in_shared), "atom.shared.exch.b32 a, [%1], a");
    }
    __syncwarp();
  }
  if (result != nullptr) *result = value;
}

// It has every register that its block may have, so a patch must take none of its own.
constexpr int kHoarded = 60;
__global__ void __launch_bounds__(1024) hoard(float* values, int rounds) {
  float kept[kHoarded];
  for (int i = 0; i < kHoarded; ++i) kept[i] = values[i * 1024 + threadIdx.x];
  for (int round = 0; round < rounds; ++round) {
    for (int i = 0; i < kHoarded; ++i) kept[i] += kept[(i + 7) % kHoarded] * values[round];
  }
  for (int i = 0; i < kHoarded; ++i) values[i * 1024 + threadIdx.x] = kept[i];
}

std::vector<short> make_patterns(unsigned seed) {
  std::mt19937 random(seed);
  const auto one_of = [&](const std::vector<int>& values) {
    return values[random() % values.size()];
  };
  std::vector<short> elements;
  for (int pattern = 0; pattern < kPatterns; ++pattern) {
    const int stride = one_of({1, 1, 1, 2, 3, 4, 8, 16, 32, 33});
    const int start = one_of({0, 0, 1, 5, 16});
    const int range = one_of({0, 0, 0, 2, 8, 40, 300, kElements});
    const int ignored_lane_bits = one_of({0, 0, 0, 1, 2, 3, 4, 7, 8, 16, 24, 30, 31});
    const auto bits = static_cast<int>(random());
    const int active = one_of({-1, -1, -1, bits | 1, 0xffff, 0xff, 0x1f, 0x55555555, 0xff00ff});
    const std::vector<int> drawn = tabulate(kLanes, [&](std::size_t lane) {
      return range > 0 ? static_cast<int>(random() % range) : start + stride * int(lane);
    });
    for (int lane = 0; lane < kLanes; ++lane) {
      elements.push_back((active >> lane & 1) != 0 ? short(drawn[lane & ~ignored_lane_bits])
                                                   : kIdle);
      std::printf("%d%c", elements.back(), lane + 1 < kLanes ? ' ' : '\n');
    }
  }
  return elements;
}

template <Space kSpace, Action kAction, int... kBytes>
void launch(char* global) {
  (access<kSpace, kAction, kBytes><<<1, kLanes>>>(global, nullptr), ...);
}

int main(int count, char** arguments) {
  const std::vector<short> patterns = make_patterns(count > 1 ? std::atoi(arguments[1]) : 1);
  check(cudaMemcpyToSymbol(element_of, patterns.data(), sizeof element_of));
  const DeviceArray<char> global(std::size_t{kElements} * kWidest);
  launch<Space::kGlobal, Action::kLoad, 1, 2, 4, 8, 16>(global.data());
  launch<Space::kGlobal, Action::kStore, 1, 4, 16>(global.data());
  launch<Space::kGlobal, Action::kAtomic, 4>(global.data());
  launch<Space::kGlobal, Action::kCopy, 4>(global.data());
  launch<Space::kShared, Action::kLoad, 1, 2, 4, 8, 16>(global.data());
  launch<Space::kShared, Action::kStore, 1, 4, 8, 16>(global.data());
  launch<Space::kShared, Action::kAtomic, 4>(global.data());
  launch<Space::kShared, Action::kMatrix, 16>(global.data());
  const DeviceArray<float> values(1024 * kHoarded);
  hoard<<<1, 1024>>>(values.data(), 3);
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}
