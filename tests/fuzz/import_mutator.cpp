// Mutates an old log or nvprof's CSV: its numbers, which leaves it readable, or else its bytes.
#include "tests/fuzz/mutation.h"

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* bytes, std::size_t size,
                                               std::size_t room, unsigned seed) {
  gprof::testing::Random random(seed);
  if (random() % 2 == 0) return LLVMFuzzerMutate(bytes, size, room);
  std::string text(reinterpret_cast<const char*>(bytes), size);
  for (auto left = 1 + random() % 3; left > 0; --left) gprof::testing::mutate_number(text, random);
  return gprof::testing::hand_back(text, bytes, room);
}
