#include "collector/python/layout.h"

#include <array>
#include <string_view>

namespace gprof::python {
namespace {

constexpr int kOldestMinor = 9;
constexpr int kNewestMinor = 14;

// These offsets are the same on every 64-bit Linux, and within a minor version.
void fill_3_9_or_10(Layout& layout) {
  const bool ten = layout.minor == 10;
  layout.state = {.interpreters = 32, .gil = 352};
  layout.interpreter = {.next = 0, .threads = 8, .collecting = 816};
  layout.thread = {.pthread = 176, .frame = 24};
  layout.frame = {
      .previous = 24, .code = 32, .instruction = ten ? 96U : 104U, .locals = ten ? 352U : 360U};
  layout.code = {.file = 104,
                 .name = 112,
                 .lines = 120,
                 .first_line = 40,
                 .argument_count = 16,
                 .local_names = 72,
                 .local_count = 28,
                 .cell_arguments = 96,
                 .cell_names = 88};
}

void fill_3_11(Layout& layout) {
  layout.state = {.interpreters = 40, .gil = 360};
  layout.interpreter = {.next = 0, .threads = 16, .collecting = 848};
  layout.thread = {.pthread = 152, .cframe = 56, .frame = 8};
  layout.frame = {.previous = 48, .code = 32, .instruction = 56, .locals = 72, .owner = 69};
  layout.code = {.file = 112,
                 .name = 128,
                 .lines = 136,
                 .first_line = 72,
                 .argument_count = 56,
                 .local_names = 96,
                 .bytecode = 184,
                 .first_traceable = 168};
}

void fill_3_12(Layout& layout) {
  layout.state = {.interpreters = 40};
  layout.interpreter = {.next = 0, .threads = 72, .gil_pointer = 384, .collecting = 312};
  layout.thread = {.pthread = 136, .cframe = 56, .frame = 0};
  layout.frame = {.previous = 8, .code = 0, .instruction = 56, .locals = 72, .owner = 70};
  layout.code = {.file = 112,
                 .name = 128,
                 .lines = 136,
                 .first_line = 68,
                 .argument_count = 52,
                 .local_names = 96,
                 .bytecode = 192,
                 .first_traceable = 176,
                 .version = 92};
  layout.object = {.ascii_text = 40, .wide_text = 56};
}

// From 3.13 the runtime begins with _Py_DebugOffsets: groups of words, each led by a size.
bool fill_from_debug_offsets(Layout& layout, const ReadBytes& read) {
  std::array<std::uint64_t, 96> words{};
  read(layout.runtime, words.data(), sizeof words);
  if (std::string_view(reinterpret_cast<const char*>(words.data()), 8) != "xdebugpy") return false;
  layout.free_threaded = words[2] != 0;

  const bool newer = layout.minor >= 14;
  std::size_t end = 3;
  const auto group = [&](std::size_t in_3_13, std::size_t in_3_14) {
    const std::size_t start = end;
    end += newer ? in_3_14 : in_3_13;
    return [&words, start](std::size_t i) { return static_cast<std::uint32_t>(words[start + i]); };
  };
  const auto state = group(3, 3);
  const auto interpreter = group(13, 16);
  const auto thread = group(9, 9);
  const auto frame = group(6, 8);
  const auto code = group(10, 11);
  const auto object = group(2, 2);
  group(4, 4);  // type
  const auto tuple = group(3, 3);
  group(14, 18);  // list, set, dict, float, long and bytes
  const auto text = group(4, 4);
  const auto gc = group(2, 2);

  const bool own_bytecode = newer && layout.free_threaded;
  layout.state = {.interpreters = state(2)};
  layout.interpreter = {.next = interpreter(2),
                        .threads = interpreter(3),
                        .gil_pointer = interpreter(newer ? 9 : 8),
                        .collecting = interpreter(newer ? 5 : 4) + gc(1)};
  layout.thread = {.next = thread(2), .pthread = thread(5), .frame = thread(4)};
  layout.frame = {.previous = frame(1),
                  .code = frame(2),
                  .instruction = frame(3),
                  .locals = frame(4),
                  .owner = frame(5),
                  .bytecode_index = own_bytecode ? frame(7) : 0};
  layout.code = {.file = code(1),
                 .name = code(3),
                 .lines = code(4),
                 .first_line = code(5),
                 .argument_count = code(6),
                 .local_names = code(7),
                 .bytecode = code(9),
                 .first_traceable = code(9) - (own_bytecode ? 24 : 16),
                 .version = code(5) + 24,
                 .thread_bytecode = own_bytecode ? code(10) : 0};
  layout.object = {.head = object(0),
                   .tuple_items = tuple(1),
                   .ascii_text = text(3),
                   .wide_text = text(3) + 16,
                   .text_kind_bit = own_bytecode ? 8U : 2U};
  return true;
}

// A build with other options or patches shows in the size of a code object.
bool fits_code_type(const Layout& layout, const ReadBytes& read) {
  std::uint64_t basic_size = 0;
  read(layout.code_type + layout.object.head + 16, &basic_size, sizeof basic_size);
  return basic_size == (layout.minor >= 11 ? layout.code.bytecode : 176);
}

}  // namespace

Recognition recognise(const FindSymbol& symbol, const ReadBytes& read) {
  Layout layout;
  layout.code_type = symbol("PyCode_Type");
  if (layout.code_type == 0) return {};
  layout.cell_type = symbol("PyCell_Type");
  layout.runtime = symbol("_PyRuntime");

  bool released = true;
  if (const Address stated = symbol("Py_Version")) {
    std::uint32_t version = 0;
    read(stated, &version, sizeof version);
    layout.minor = static_cast<int>(version >> 16 & 0xff);
    released = (version & 0xf0) >= 0xc0;  // layouts change up to the first release candidate
  } else if (symbol("PyFrame_GetCode") != 0) {
    layout.minor = symbol("Py_NewRef") != 0 ? 10 : 9;
  }
  if (layout.minor < kOldestMinor) return {std::nullopt, "a Python older than 3.9"};
  const std::string name = "Python 3." + std::to_string(layout.minor);
  if (layout.minor > kNewestMinor) return {std::nullopt, name};
  if (!released) return {std::nullopt, "a preview of " + name};

  bool known = layout.runtime != 0;
  if (layout.minor <= 10) {
    fill_3_9_or_10(layout);
  } else if (layout.minor == 11) {
    fill_3_11(layout);
  } else if (layout.minor == 12) {
    fill_3_12(layout);
  } else {
    known = known && fill_from_debug_offsets(layout, read);
  }
  if (!known || !fits_code_type(layout, read)) return {std::nullopt, "this build of " + name};
  return {layout, ""};
}

}  // namespace gprof::python
