#include "collector/python/line_table.h"

#include <cstddef>

namespace gprof::python {
namespace {

// 3.9 and 3.10 have pairs of a step in bytes and a step in lines. In 3.9 the line changes after
// those bytes, in 3.10 before them.
int line_from_pairs(int minor, std::string_view table, int line, std::uint32_t offset) {
  constexpr int kNoLine = -128;
  std::uint32_t end = 0;
  for (std::size_t i = 0; i + 1 < table.size(); i += 2) {
    end += static_cast<std::uint8_t>(table[i]);
    const int byte = static_cast<std::uint8_t>(table[i + 1]);
    const int step = byte < 128 ? byte : byte - 256;
    if (minor == 9 && end > offset) break;
    if (minor == 9 || step != kNoLine) line += step;
    if (end > offset) break;
  }
  return line;
}

// Six bits a byte, the lowest first; the lowest bit of all is the sign.
int signed_varint(std::string_view bytes) {
  std::uint32_t value = 0;
  for (std::size_t i = 0; i < bytes.size() && i < 5; ++i) {
    value |= (static_cast<std::uint8_t>(bytes[i]) & 63U) << (6 * i);
    if ((bytes[i] & 64) == 0) break;
  }
  const int size = static_cast<int>(value >> 1);
  return (value & 1) != 0 ? -size : size;
}

// From 3.11 an entry begins with the only byte that has its top bit set.
int line_from_locations(std::string_view table, int first_line, std::uint32_t offset) {
  std::int64_t line = first_line;
  std::uint32_t end = 0;
  for (std::size_t i = 0; i < table.size() && end <= offset; ++i) {
    const auto head = static_cast<std::uint8_t>(table[i]);
    if (head < 128) continue;
    end += 2 * ((head & 7U) + 1);
    const int form = head >> 3 & 15;
    if (form == 11 || form == 12) line += form - 10;
    if (form == 13 || form == 14) line += signed_varint(table.substr(i + 1));
  }
  return static_cast<int>(line);
}

}  // namespace

int line_at(int minor, std::string_view table, int first_line, std::uint32_t offset) {
  return minor >= 11 ? line_from_locations(table, first_line, offset)
                     : line_from_pairs(minor, table, first_line, offset);
}

}  // namespace gprof::python
