// Built twice, to the same length of code, with different FRAME_BYTES.
#include <array>

extern "C" void call_back(void (*function)(char*)) {
  std::array<char, FRAME_BYTES> room;
  function(room.data());
}

// One depth of the stack, and two ways to it, of which one is rare.
extern "C" int launch_two_ways(int (*launch)(void*, unsigned, unsigned, unsigned, unsigned,
                                             unsigned, unsigned, unsigned, void*, void**, void**),
                               void* kernel) {
  int failures = 0;
  const volatile int rounds = 90;  // so that it is not unrolled
  for (int round = 0; round < rounds; ++round) {
    failures += launch(kernel, 1, 1, 1, 1, 1, 1, 0, {}, {}, {});
    if (round % 30 == 29) failures += launch(kernel, 2, 1, 1, 1, 1, 1, 0, {}, {}, {});
  }
  return failures;
}
