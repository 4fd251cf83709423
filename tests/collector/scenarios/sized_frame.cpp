// Built twice, to the same length of code, with different FRAME_BYTES.
#include <array>

extern "C" void call_back(void (*function)(char*)) {
  std::array<char, FRAME_BYTES> room;
  function(room.data());
}
