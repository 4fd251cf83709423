#include "collector/python/reader.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "collector/python/line_table.h"

namespace gprof::python {
namespace {

constexpr std::uint8_t kOwnedByGenerator = 1;
constexpr std::uint8_t kFirstShimOwner = 3;
constexpr Address kTagBits = 3;  // from 3.14, of a reference in a frame; all set for an integer
constexpr std::uint64_t kLongestText = 4096;
constexpr std::uint64_t kLongestLineTable = 1 << 24;
constexpr std::uint64_t kMostItems = 256;
constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

// Offsets from the end of an object's head.
constexpr Address kBytesContent = 16;
constexpr Address kTextHash = 8;
constexpr Address kTextState = 16;
constexpr Address kTypeName = 8;
constexpr Address kTypeBases = 328;  // tp_mro

std::uint64_t mixed(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * kGoldenRatio;
  return hash ^ hash >> 32;
}

void append_utf8(std::string& text, std::uint32_t point) {
  // Python keeps a file name's undecodable bytes as these surrogates.
  if (point < 0x80 || (point >= 0xdc80 && point <= 0xdcff)) {
    text += static_cast<char>(point & 0xff);
    return;
  }
  int following = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  text += static_cast<char>(0xff80U >> following | point >> (6 * following));
  while (following-- > 0) text += static_cast<char>(0x80 | (point >> (6 * following) & 63));
}

}  // namespace

template <class Memory>
Address Reader<Memory>::innermost_frame(Address thread) const {
  const Address holder = layout_.thread.cframe != 0 ? word(thread + layout_.thread.cframe) : thread;
  return holder != 0 ? word(holder + layout_.thread.frame) : 0;
}

template <class Memory>
bool Reader<Memory>::walk(Address thread, std::vector<Frame>& frames) const {
  frames.clear();
  const Address frame = innermost_frame(thread);
  return layout_.minor <= 10 ? walk_objects(frame, frames) : walk_inline(frame, frames);
}

// PyTorch passes this loop some twenty times for each launch.
template <class Memory>
bool Reader<Memory>::glance(Address thread, Glance& seen) const {
  const auto at = layout_.frame;  // a copy, which no store can change
  const Address version_at = layout_.code.version;
  if (version_at == 0) return false;
  std::uint64_t hash = 0;
  std::size_t count = 0;
  for (Address frame = innermost_frame(thread); frame != 0; frame = word(frame + at.previous)) {
    if (value_at<std::uint8_t>(memory_, frame + at.owner) >= kFirstShimOwner) continue;
    const Address code = word(frame + at.code) & ~kTagBits;
    const std::uint64_t version = value_at<std::uint32_t>(memory_, code + version_at);
    if (version == 0 || count == seen.locals.size()) return false;
    hash = (std::rotl(hash, 31) + word(frame + at.instruction) + version * kGoldenRatio) *
           kGoldenRatio;
    seen.locals[count++] = frame + at.locals;
  }
  seen.hash = hash;
  seen.count = count;
  return true;
}

// Up to 3.10, each frame is an object.
template <class Memory>
bool Reader<Memory>::walk_objects(Address frame, std::vector<Frame>& frames) const {
  const auto& at = layout_.frame;
  for (; frame != 0; frame = word(frame + at.previous)) {
    const Address code = word(frame + at.code);
    if (frames.size() == kMostFrames || code == 0 || type_of(code) != layout_.code_type)
      return false;
    const auto instruction =
        static_cast<std::uint32_t>(std::max(integer(frame + at.instruction), 0));
    frames.push_back({identity_by_content(code), instruction * (layout_.minor == 10 ? 2 : 1), code,
                      frame + at.locals});
  }
  return true;
}

template <class Memory>
bool Reader<Memory>::walk_inline(Address frame, std::vector<Frame>& frames) const {
  // Copies, which no store can change.
  const auto at = layout_.frame;
  const auto in_code = layout_.code;
  const Address head = layout_.object.head;
  const Address code_type = layout_.code_type;
  for (std::size_t left = kMostFrames; frame != 0; frame = word(frame + at.previous)) {
    if (left-- == 0) return false;
    const auto owner = value_at<std::uint8_t>(memory_, frame + at.owner);
    if (owner >= kFirstShimOwner) continue;
    const Address code = word(frame + at.code) & ~kTagBits;
    if (code == 0 || word(code + head - 8) != code_type) return false;

    Address bytecode = code + in_code.bytecode;
    if (at.bytecode_index != 0) [[unlikely]] {
      if (const Address copy = static_cast<std::uint32_t>(integer(frame + at.bytecode_index)))
        bytecode = word(word(code + in_code.thread_bytecode) + 8 + 8 * copy);
    }
    auto offset = static_cast<std::int64_t>(word(frame + at.instruction) - bytecode);
    if (offset > 2 * static_cast<std::int64_t>(word(code + head))) return false;
    if (offset < 2 * std::max<std::int64_t>(integer(code + in_code.first_traceable), 0))
        [[unlikely]] {
      // It has yet to begin, or is the shim below an __init__.
      if (offset < -2) return false;
      if (owner != kOwnedByGenerator) continue;
      offset = std::max<std::int64_t>(offset, 0);
    }

    // From 3.12 code objects are numbered, until the numbers run out.
    const std::uint64_t version =
        in_code.version != 0 ? static_cast<std::uint32_t>(integer(code + in_code.version)) : 0;
    const std::uint64_t identity =
        version != 0 ? mixed(mixed(0, code), version) : identity_by_content(code);
    frames.push_back({identity, static_cast<std::uint32_t>(offset), code, frame + at.locals});
  }
  return true;
}

template <class Memory>
std::uint64_t Reader<Memory>::identity_by_content(Address code) const {
  const auto& at = layout_.code;
  // The objects that it points to may be reused with it, so take a little of what they hold.
  const Address head = layout_.object.head;
  const Address name = word(code + at.name);
  const Address file = word(code + at.file);
  const Address lines = word(code + at.lines);
  std::uint64_t hash = mixed(mixed(mixed(mixed(0, code), name), file), lines);
  hash = mixed(hash, static_cast<std::uint32_t>(integer(code + at.first_line)));
  hash = mixed(hash, word(name + head + kTextHash));
  for (const auto& [content, size] : {std::pair(file + layout_.object.ascii_text, size_of(file)),
                                      std::pair(lines + head + kBytesContent, size_of(lines))}) {
    hash = mixed(mixed(mixed(hash, size), word(content + size - 8)), word(content + size - 16));
  }
  return hash;
}

template <class Memory>
std::optional<std::string> Reader<Memory>::text(Address object) const {
  const auto& at = layout_.object;
  const std::uint64_t length = size_of(object);
  const auto state =
      static_cast<std::uint32_t>(integer(object + at.head + kTextState)) >> at.text_kind_bit;
  const std::uint32_t width = state & 7;
  const bool compact = (state & 8) != 0;
  const bool ascii = (state & 16) != 0;
  if (length > kLongestText || (width != 1 && width != 2 && width != 4)) return std::nullopt;
  const Address content =
      compact ? object + (ascii ? at.ascii_text : at.wide_text) : word(object + at.wide_text);
  std::string result;
  for (std::uint64_t i = 0; i < length; ++i) {
    std::uint32_t point = 0;
    memory_.read(content + i * width, &point, width);
    if (point == 0 || point > (ascii ? 0x7fU : 0x10ffffU)) return std::nullopt;
    append_utf8(result, point);
  }
  return result;
}

template <class Memory>
std::optional<Place> Reader<Memory>::place(const Frame& frame) const {
  const auto& at = layout_.code;
  std::optional<std::string> function = text(word(frame.code + at.name));
  std::optional<std::string> file = text(word(frame.code + at.file));
  const Address lines = word(frame.code + at.lines);
  if (!function || !file || size_of(lines) > kLongestLineTable) return std::nullopt;
  std::string table(size_of(lines), '\0');
  memory_.read(lines + layout_.object.head + kBytesContent, table.data(), table.size());
  const int line =
      line_at(layout_.minor, table, integer(frame.code + at.first_line), frame.instruction);
  const bool has_self =
      integer(frame.code + at.argument_count) > 0 &&
      text(word(word(frame.code + at.local_names) + layout_.object.tuple_items)) == "self";
  return Place{std::move(*function), std::move(*file),
               static_cast<std::uint32_t>(std::max(line, 0)), has_self};
}

template <class Memory>
Address Reader<Memory>::class_of_self(const Frame& frame) const {
  const auto& at = layout_.code;
  Address self = word(frame.locals);
  // An argument that an inner function uses is in a cell, which up to 3.10 has a slot of its own.
  const Address arguments = at.cell_arguments != 0 ? word(frame.code + at.cell_arguments) : 0;
  if (self == 0 && arguments != 0) {
    const Address first = static_cast<std::uint32_t>(integer(frame.code + at.local_count));
    const std::uint64_t cells = std::min(size_of(word(frame.code + at.cell_names)), kMostItems);
    for (std::uint64_t cell = 0; cell < cells; ++cell) {
      if (word(arguments + 8 * cell) == 0) self = word(frame.locals + 8 * (first + cell));
    }
  }
  if ((self & kTagBits) == kTagBits) return 0;
  self &= ~kTagBits;
  if (self != 0 && type_of(self) == layout_.cell_type) self = word(self + layout_.object.head);
  return self != 0 ? type_of(self) : 0;
}

template <class Memory>
std::vector<std::string> Reader<Memory>::class_names(Address type) const {
  const auto& at = layout_.object;
  std::vector<std::string> names;
  const Address bases = word(type + at.head + kTypeBases);
  const std::uint64_t count = bases != 0 ? std::min(size_of(bases), kMostItems) : 0;
  for (std::uint64_t i = 0; i < count; ++i) {
    std::string& name = names.emplace_back();
    Address next = word(word(bases + at.tuple_items + 8 * i) + at.head + kTypeName);
    while (const char letter =
               name.size() < kLongestText ? value_at<char>(memory_, next++) : '\0') {
      name += letter;
    }
  }
  return names;
}

template class Reader<OwnMemory>;
template class Reader<OtherMemory>;

}  // namespace gprof::python
