#include "collector/cubin/line_table.h"

#include <algorithm>
#include <filesystem>

#include "collector/cubin/elf_image.h"
#include "collector/format/library_files.h"

namespace gprof::cubin {
namespace {

enum StandardOpcode : std::uint8_t {
  kExtended = 0,
  kCopy = 1,
  kAdvancePc = 2,
  kAdvanceLine = 3,
  kSetFile = 4,
  kConstAddPc = 8,
  kFixedAdvancePc = 9,
};

enum ExtendedOpcode : std::uint8_t { kEndSequence = 1, kSetAddress = 2, kInlinedCall = 0x90 };

class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }
  [[nodiscard]] const char* position() const { return rest_.data(); }

  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_ = rest_.substr(count);
    return taken;
  }

  template <class T>
  T fixed() {
    return element<T>(take(sizeof(T)), 0);
  }

  std::string_view text() {
    const std::string_view taken = take(rest_.find('\0'));
    take(1);
    return taken;
  }

  std::uint64_t leb128(bool is_signed = false) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = fixed<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if ((byte & 0x80) != 0) continue;
      if (is_signed && (byte & 0x40) != 0 && shift < 57) value |= ~std::uint64_t{0} << (shift + 7);
      break;
    }
    return value;
  }

 private:
  std::string_view rest_;
};

}  // namespace

class LineTable::Parser {
 public:
  Parser(std::string_view cubin, LineTable& table) : elf_(cubin), table_(table) {}

  void parse() {
    section_ = elf_.find(".debug_line").value_or("");
    read_relocations<Elf64_Rel>(".rel.debug_line");
    read_relocations<Elf64_Rela>(".rela.debug_line");
    for (Cursor units(section_); !units.done();) {
      parse_unit(Cursor(units.take(units.fixed<std::uint32_t>())));
    }
  }

 private:
  struct Row {
    SourceLine place;
    bool in_library = false;
  };

  struct State {
    std::string_view function;
    std::uint64_t address = 0;
    std::uint64_t file = 1;
    std::uint32_t line = 1;
    std::uint64_t caller_row = 0;  // counted from 1 in the sequence; 0 if not inlined
  };

  // A sequence names its function only through the relocation of its first address.
  template <class Relocation>
  void read_relocations(std::string_view name) {
    const std::string_view bytes = elf_.find(name).value_or("");
    for (std::size_t i = 0; i < bytes.size() / sizeof(Relocation); ++i) {
      const auto entry = element<Relocation>(bytes, i);
      functions_at_[entry.r_offset] = elf_.name_of(elf_.symbol(ELF64_R_SYM(entry.r_info)));
    }
  }

  void parse_unit(Cursor unit) {
    const auto version = unit.fixed<std::uint16_t>();
    if (version > 4) return;
    Cursor header(unit.take(unit.fixed<std::uint32_t>()));
    step_ = header.fixed<std::uint8_t>();
    header.take(version == 4 ? 2 : 1);
    line_base_ = header.fixed<std::int8_t>();  // NOLINT(bugprone-signed-char-misuse): a number
    line_range_ = std::max<unsigned>(1, header.fixed<std::uint8_t>());
    first_special_ = header.fixed<std::uint8_t>();
    operand_counts_ = header.take(first_special_ - 1);
    read_files(header);
    state_ = {};
    rows_.clear();
    while (!unit.done()) execute(unit.fixed<std::uint8_t>(), unit);
  }

  void read_files(Cursor& header) {
    std::vector<std::filesystem::path> folders(1);
    for (auto folder = header.text(); !folder.empty(); folder = header.text()) {
      folders.emplace_back(folder);
    }
    files_.assign(1, {});
    for (auto name = header.text(); !name.empty(); name = header.text()) {
      const std::filesystem::path path = folders.at(header.leb128()) / name;
      const std::uint64_t modified = header.leb128();
      const CompiledFile& file = table_.files_.emplace_back(
          CompiledFile{path.lexically_normal(), header.leb128(), modified});
      files_.push_back({{&file}, format::is_library_file(file.path)});
    }
  }

  void execute(std::uint8_t opcode, Cursor& program) {
    if (opcode >= first_special_) {
      const unsigned special = opcode - first_special_;
      state_.address += special / line_range_ * step_;
      state_.line += line_base_ + static_cast<int>(special % line_range_);
      return add_row();
    }
    switch (opcode) {
      case kExtended:
        return execute_extended(Cursor(program.take(program.leb128())));
      case kCopy:
        return add_row();
      case kAdvancePc:
        state_.address += program.leb128() * step_;
        return;
      case kAdvanceLine:
        state_.line += static_cast<std::uint32_t>(program.leb128(true));
        return;
      case kSetFile:
        state_.file = program.leb128();
        return;
      case kConstAddPc:
        state_.address += (255 - first_special_) / line_range_ * step_;
        return;
      case kFixedAdvancePc:
        state_.address += program.fixed<std::uint16_t>();
        return;
      default:
        for (int i = 0; i < operand_counts_.at(opcode - 1); ++i) program.leb128();
    }
  }

  void execute_extended(Cursor operation) {
    const auto opcode = operation.fixed<std::uint8_t>();
    if (opcode == kEndSequence) {
      state_ = {};
      rows_.clear();
    } else if (opcode == kSetAddress) {
      state_.function = functions_at_[operation.position() - section_.data()];
      state_.address = operation.fixed<std::uint64_t>();
    } else if (opcode == kInlinedCall) {
      state_.caller_row = operation.leb128();
    }
  }

  void add_row() {
    Row row = files_.at(state_.file);
    row.place.line = state_.line;
    // Rows are stored resolved, so one step outward covers any depth of inlining.
    const bool inlined = state_.caller_row >= 1 && state_.caller_row <= rows_.size();
    if (inlined && !rows_[state_.caller_row - 1].in_library) {
      const Row& caller = rows_[state_.caller_row - 1];
      if (row.in_library) {
        row = caller;
      } else if (caller.place.file != nullptr && caller.place.line != 0) {
        row.place.inlined_at = &*table_.calls_.insert(caller.place).first;
      }
    }
    rows_.push_back(row);
    table_.functions_[std::string(state_.function)][state_.address] = row.place;
  }

  ElfImage elf_;
  LineTable& table_;
  std::string_view section_;
  std::map<std::uint64_t, std::string_view> functions_at_;
  unsigned step_ = 1;
  int line_base_ = 0;
  unsigned line_range_ = 1;
  unsigned first_special_ = 1;
  std::string_view operand_counts_;
  std::vector<Row> files_;
  std::vector<Row> rows_;
  State state_;
};

LineTable::LineTable(std::string_view cubin) {
  try {
    Parser(cubin, *this).parse();
  } catch (const std::out_of_range&) {
    // What was read before the fault still holds.
  }
}

std::optional<SourceLine> LineTable::find(std::string_view function, std::uint64_t offset) const {
  const auto rows = functions_.find(function);
  if (rows == functions_.end()) return std::nullopt;
  const auto after = rows->second.upper_bound(offset);
  if (after == rows->second.begin()) return std::nullopt;
  const SourceLine& place = std::prev(after)->second;
  return place.file != nullptr && place.line != 0 ? std::optional(place) : std::nullopt;
}

}  // namespace gprof::cubin
