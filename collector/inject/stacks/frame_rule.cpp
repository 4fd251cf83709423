#include "collector/inject/stacks/frame_rule.h"

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

namespace gprof::inject {
namespace {

#if defined(__aarch64__)
constexpr std::uint64_t kFramePointerRegister = 29;
constexpr std::uint64_t kStackPointerRegister = 31;
#else
constexpr std::uint64_t kFramePointerRegister = 6;
constexpr std::uint64_t kStackPointerRegister = 7;
#endif

// DWARF's DW_CFA_* and DW_OP_*. The first three have their operand in their low six bits.
enum CfaCode : std::uint8_t {
  kAdvance = 0x40,
  kOffset = 0x80,
  kRestore = 0xc0,
  kNop = 0,
  kAdvance1 = 2,
  kAdvance2,
  kAdvance4,
  kOffsetExtended,
  kRestoreExtended,
  kUndefined,
  kSameValue,
  kRegister,
  kRememberState,
  kRestoreState,
  kDefineCfa,
  kDefineCfaRegister,
  kDefineCfaOffset,
  kDefineCfaExpression,
  kExpression,
  kOffsetExtendedSigned,
  kDefineCfaSigned,
  kDefineCfaOffsetSigned,
  kToggleReturnSigning = 0x2d,
  kArgumentsSize,
};
constexpr std::uint8_t kOpDereference = 0x06;
constexpr std::uint8_t kOpFramePointerPlus = 0x70 + kFramePointerRegister;

// The table is trusted as far as a C++ exception trusts it.
struct TableReader {
  template <class Value>
  Value fixed() {
    at += sizeof(Value);
    return value_at<Value>(at - sizeof(Value));
  }
  std::uint8_t byte() { return fixed<std::uint8_t>(); }

  std::uint64_t number(bool is_signed = false) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint64_t next = byte();
      value |= (next & 0x7f) << shift;
      if (next >= 0x80) continue;
      if (is_signed && next >= 0x40) value |= ~std::uint64_t{0x7f} << shift;
      break;
    }
    return value;
  }
  std::int64_t signed_number() { return static_cast<std::int64_t>(number(true)); }

  // In one of the formats DW_EH_PE_*, and without the base that it counts from.
  std::uint64_t pointer(std::uint8_t format) {
    if ((format & 7) == 1) return number((format & 8) != 0);
    if ((format & 7) == 2) return fixed<std::uint16_t>();
    return (format & 7) == 3 ? fixed<std::uint32_t>() : fixed<std::uint64_t>();
  }

  // Reads a length, and returns where what it measures ends.
  Address end_of_entry() {
    const auto length = fixed<std::uint32_t>();
    return at + length;
  }
  Address end_of_block() {
    const std::uint64_t length = number();
    return at + length;
  }

  Address at;
};

// A CIE: what the entries of many functions share.
struct CommonEntry {
  std::uint64_t code_unit = 0;
  std::int64_t data_unit = 0;
  std::uint64_t return_register = 0;
  std::uint8_t pointer_format = 0;
  Address instructions = 0;
  Address end = 0;
};

std::optional<CommonEntry> common_entry_at(Address address) {
  TableReader reader{address};
  CommonEntry common{.end = reader.end_of_entry()};
  reader.at += sizeof(std::uint32_t);
  const std::uint8_t version = reader.byte();
  const std::string_view extensions = reinterpret_cast<const char*>(reader.at);
  if (version > 3 || !extensions.starts_with('z')) return std::nullopt;
  reader.at += extensions.size() + 1;
  common.code_unit = reader.number();
  common.data_unit = reader.signed_number();
  common.return_register = version == 1 ? reader.byte() : reader.number();
  common.instructions = reader.end_of_block();
  for (const char extension : extensions) {
    if (extension == 'R') common.pointer_format = reader.byte();
    if (extension == 'P') reader.pointer(reader.byte());
    if (extension == 'L') reader.byte();
  }
  return common;
}

// Runs a function's instructions, and follows only the three registers that a walk needs.
class RuleMachine {
 public:
  explicit RuleMachine(const CommonEntry& common) : common_(common) {}

  // False at an instruction that we don't know.
  bool run(TableReader reader, Address end, std::uint64_t offset_in_function) {
    while (reader.at < end && position_ <= offset_in_function) {
      if (!step(reader)) return false;
    }
    return true;
  }
  void keep_as_initial() { initial_ = row_; }

  [[nodiscard]] FrameRule rule() const {
    if (row_.return_address.how != Saved::kNearCfa) return {};
    return {row_.cfa_offset, row_.return_address.offset, row_.frame_pointer.offset, row_.cfa,
            row_.frame_pointer.how};
  }

 private:
  using Cfa = FrameRule::Cfa;
  using Saved = FrameRule::Saved;

  struct Place {
    Saved how = Saved::kUnchanged;
    std::int32_t offset = 0;
  };
  struct Row {
    Cfa cfa = Cfa::kUnknown;
    std::int32_t cfa_offset = 0;
    Place frame_pointer;
    Place return_address;
  };

  Place& place_of(Row& row, std::uint64_t number) {
    if (number == kFramePointerRegister) return row.frame_pointer;
    return number == common_.return_register ? row.return_address : ignored_;
  }

  [[nodiscard]] std::int32_t in_bytes(std::uint64_t units) const {
    return static_cast<std::int32_t>(units * static_cast<std::uint64_t>(common_.data_unit));
  }

  void set_cfa_register(std::uint64_t number) {
    row_.cfa = number == kFramePointerRegister ? Cfa::kFromFramePointer : Cfa::kUnknown;
    if (number == kStackPointerRegister) row_.cfa = Cfa::kFromStackPointer;
  }

  // Compilers use these two expressions, and hand-written code any.
  void read_expression(TableReader& reader, Place* place) {
    const Address end = reader.end_of_block();
    const bool is_simple = reader.byte() == kOpFramePointerPlus;
    const auto offset = is_simple ? static_cast<std::int32_t>(reader.signed_number()) : 0;
    if (place != nullptr) {
      *place = {is_simple && reader.at == end ? Saved::kNearFramePointer : Saved::kLost, offset};
    } else {
      const bool loads = is_simple && reader.at + 1 == end && reader.byte() == kOpDereference;
      row_.cfa = loads ? Cfa::kStoredNearFramePointer : Cfa::kUnknown;
      row_.cfa_offset = offset;
    }
    reader.at = end;
  }

  bool step(TableReader& reader) {
    const std::uint8_t first = reader.byte();
    const std::uint8_t code = first >= kAdvance ? first & 0xc0 : first;
    const auto operand = [&] { return first >= kAdvance ? first & 0x3fU : reader.number(); };
    switch (code) {
      case kAdvance:
        position_ += operand() * common_.code_unit;
        return true;
      case kAdvance1:
        position_ += reader.byte() * common_.code_unit;
        return true;
      case kAdvance2:
        position_ += reader.fixed<std::uint16_t>() * common_.code_unit;
        return true;
      case kAdvance4:
        position_ += reader.fixed<std::uint32_t>() * common_.code_unit;
        return true;
      case kOffset:
      case kOffsetExtended:
      case kOffsetExtendedSigned: {
        Place& place = place_of(row_, operand());
        place = {Saved::kNearCfa, in_bytes(reader.number(code == kOffsetExtendedSigned))};
        return true;
      }
      case kRestore:
      case kRestoreExtended: {
        const std::uint64_t number = operand();
        place_of(row_, number) = place_of(initial_, number);
        return true;
      }
      case kUndefined:
      case kSameValue:
      case kRegister:
        place_of(row_, operand()) = {code == kSameValue ? Saved::kUnchanged : Saved::kLost};
        if (code == kRegister) reader.number();
        return true;
      case kRememberState:
        if (depth_ == remembered_.size()) return false;
        remembered_[depth_++] = row_;
        return true;
      case kRestoreState:
        if (depth_ == 0) return false;
        row_ = remembered_[--depth_];
        return true;
      case kDefineCfa:
        set_cfa_register(operand());
        [[fallthrough]];
      case kDefineCfaOffset:
        row_.cfa_offset = static_cast<std::int32_t>(operand());
        return true;
      case kDefineCfaSigned:
        set_cfa_register(operand());
        [[fallthrough]];
      case kDefineCfaOffsetSigned:
        row_.cfa_offset = in_bytes(reader.number(true));
        return true;
      case kDefineCfaRegister:
        set_cfa_register(operand());
        return true;
      case kDefineCfaExpression:
      case kExpression:
        read_expression(reader, code == kExpression ? &place_of(row_, operand()) : nullptr);
        return true;
      case kArgumentsSize:
        reader.number();
        return true;
      default:
        return code == kNop || code == kToggleReturnSigning;
    }
  }

  const CommonEntry& common_;
  std::uint64_t position_ = 0;
  Row row_;
  Row initial_;
  std::array<Row, 4> remembered_;
  std::size_t depth_ = 0;
  Place ignored_;
};

// Both count from the start of the index.
struct IndexEntry {
  std::int32_t function;
  std::int32_t entry;
};

// Of the last function that starts at or before `address`.
const IndexEntry* find_in_index(Address index, Address address) {
  // Version 1, then the formats of the table's address, the count and the entries. Every linker
  // writes these.
  constexpr std::array<std::uint8_t, 4> kUsualHeader = {1, 0x1b, 0x03, 0x3b};
  if (index == 0 || value_at<std::array<std::uint8_t, 4>>(index) != kUsualHeader) return nullptr;
  const std::span entries(reinterpret_cast<const IndexEntry*>(index + 12),
                          value_at<std::uint32_t>(index + 8));
  const auto after = std::ranges::partition_point(
      entries, [&](const IndexEntry& each) { return index + each.function <= address; });
  return after != entries.begin() ? &after[-1] : nullptr;
}

}  // namespace

FrameRule frame_rule_at(const LoadedBinary& binary, Address address) {
  const IndexEntry* found = find_in_index(binary.unwind_index, address);
  if (found == nullptr) return {};
  TableReader reader{binary.unwind_index + found->entry};
  const Address end = reader.end_of_entry();
  const Address link = reader.at;
  const std::optional<CommonEntry> common = common_entry_at(link - reader.fixed<std::uint32_t>());
  if (!common) return {};
  reader.pointer(common->pointer_format);  // the start, which the index has too
  const std::uint64_t offset = address - (binary.unwind_index + found->function);
  if (offset >= reader.pointer(common->pointer_format)) return {};
  reader.at = reader.end_of_block();

  RuleMachine machine(*common);
  if (!machine.run({common->instructions}, common->end, offset)) return {};
  machine.keep_as_initial();
  return machine.run(reader, end, offset) ? machine.rule() : FrameRule{};
}

}  // namespace gprof::inject
