#include "collector/launcher/sampler/binary.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

#include "collector/format/user_code.h"

namespace gprof::launcher {
namespace {

// DWARF's numbers for x86-64.
constexpr int kFramePointerRegister = 6;
constexpr int kStackPointerRegister = 7;
constexpr std::array kSavedRegisters = {3, 6, 12, 13, 14, 15};

constexpr std::size_t kMostUnwindRules = 1 << 17;

std::vector<GElf_Phdr> segments_in(Elf* elf) {
  std::size_t count = 0;
  elf_getphdrnum(elf, &count);
  std::vector<GElf_Phdr> segments(count);
  for (std::size_t i = 0; i < count; ++i) gelf_getphdr(elf, static_cast<int>(i), &segments[i]);
  return segments;
}

// The kernel gives every process the same one, so ours will do.
Elf* open_vdso() {
  static std::string image = [] {
    const auto* header = reinterpret_cast<const Elf64_Ehdr*>(::getauxval(AT_SYSINFO_EHDR));
    if (header == nullptr) return std::string();
    return std::string(reinterpret_cast<const char*>(header),
                       header->e_shoff + std::size_t{header->e_shnum} * header->e_shentsize);
  }();
  return elf_memory(image.data(), image.size());
}

// From the sorted table in .eh_frame_hdr, in the one encoding that linkers use.
std::vector<std::uint64_t> function_starts_in(Elf* elf, const GElf_Phdr& index) {
  constexpr std::string_view kEncoding = "\x01\x1b\x03\x3b";
  const Elf_Data* data = elf_getdata_rawchunk(elf, static_cast<std::int64_t>(index.p_offset),
                                              index.p_filesz, ELF_T_BYTE);
  std::vector<std::uint64_t> starts;
  if (data == nullptr) return starts;
  const std::string_view bytes(static_cast<const char*>(data->d_buf), data->d_size);
  for (std::size_t at = 12; bytes.starts_with(kEncoding) && at + 8 <= bytes.size(); at += 8) {
    std::int32_t start = 0;
    std::memcpy(&start, &bytes[at], sizeof start);
    starts.push_back(index.p_vaddr + start);
  }
  return starts;
}

// 0 unless the register is saved in the frame.
std::int32_t place_of_register(Dwarf_Frame* frame, int number) {
  std::array<Dwarf_Op, 3> room{};
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  const bool is_saved = dwarf_frame_register(frame, number, room.data(), &steps, &count) == 0 &&
                        count == 2 && steps[0].atom == DW_OP_call_frame_cfa &&
                        steps[1].atom == DW_OP_plus_uconst;
  return is_saved ? static_cast<std::int32_t>(steps[1].number) : 0;
}

UnwindRule rule_of_frame(Dwarf_Frame* frame) {
  using Base = UnwindRule::Base;
  bool is_signal = false;
  const int return_register = dwarf_frame_info(frame, nullptr, nullptr, &is_signal);
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  if (is_signal || dwarf_frame_cfa(frame, &steps, &count) != 0 || count != 1 ||
      steps->atom != DW_OP_bregx) {
    return {};
  }
  UnwindRule rule{.base = steps->number == kStackPointerRegister   ? Base::kStackPointer
                          : steps->number == kFramePointerRegister ? Base::kFramePointer
                                                                   : Base::kUnknown,
                  .frame_end = static_cast<std::int32_t>(steps->number2),
                  .return_place = place_of_register(frame, return_register),
                  .frame_pointer_place = place_of_register(frame, kFramePointerRegister)};
  if (rule.return_place == 0) rule.base = Base::kOutermost;
  for (const int number : kSavedRegisters) {
    rule.lowest_saved = std::min(rule.lowest_saved, place_of_register(frame, number));
  }
  return rule;
}

}  // namespace

Binary::Binary(std::string path)
    : path_(std::move(path)), is_users_(path_.starts_with('/') && format::is_users_file(path_)) {}

Binary::~Binary() {
  if (tables_ != nullptr) dwarf_cfi_end(tables_);
  elf_end(elf_);
}

// What `use` has read stays readable until elf_end(), though the file is closed.
template <class Use>
Elf* Binary::open(const Use& use) const {
  elf_version(EV_CURRENT);
  const bool is_vdso = path_ == "[vdso]";
  const int file =
      is_vdso ? -1 : ::open((root_ + path_).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  Elf* elf = is_vdso ? open_vdso() : elf_begin(file, ELF_C_READ, nullptr);
  if (elf != nullptr) use(elf);
  if (file >= 0) {
    elf_cntl(elf, ELF_C_FDDONE);
    ::close(file);
  }
  return elf;
}

std::optional<std::uint64_t> Binary::address_of(std::uint64_t offset) {
  if (!code_) {
    code_.emplace();
    elf_end(open([&](Elf* elf) {
      for (const GElf_Phdr& segment : segments_in(elf)) {
        if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
        const std::uint64_t lead = segment.p_offset % ::getpagesize();  // mapped with it
        code_->push_back(
            {segment.p_offset - lead, segment.p_filesz + lead, segment.p_vaddr - lead});
      }
    }));
  }
  for (const Segment& segment : *code_) {
    if (offset - segment.offset < segment.bytes) return segment.address + offset - segment.offset;
  }
  return std::nullopt;
}

std::uint64_t Binary::python_symbol(const char* name) {
  if (!python_symbols_) {
    python_symbols_.emplace();
    elf_end(open([&](Elf* elf) {
      for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
        GElf_Shdr header{};
        if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_DYNSYM) continue;
        Elf_Data* data = elf_getdata(section, nullptr);
        GElf_Sym symbol{};
        for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
          const char* text = elf_strptr(elf, header.sh_link, symbol.st_name);
          if (text == nullptr || symbol.st_shndx == SHN_UNDEF) continue;
          const std::string_view word = text;
          if (word.starts_with("Py") || word.starts_with("_PyRuntime")) {
            python_symbols_->emplace(word, symbol.st_value);
          }
        }
      }
    }));
  }
  const auto found = python_symbols_->find(name);
  return found != python_symbols_->end() ? found->second : 0;
}

void Binary::load_unwind_tables() {
  if (std::exchange(has_loaded_tables_, true)) return;
  elf_ = open([&](Elf* elf) {
    tables_ = dwarf_getcfi_elf(elf);
    for (const GElf_Phdr& segment : segments_in(elf)) {
      if (segment.p_type == PT_GNU_EH_FRAME) function_starts_ = function_starts_in(elf, segment);
    }
  });
}

const UnwindRule& Binary::rule_at(std::uint64_t address) {
  if (rules_.size() == kMostUnwindRules) rules_.clear();
  const auto [entry, is_new] = rules_.try_emplace(address);
  if (is_new) {
    load_unwind_tables();
    Dwarf_Frame* frame = nullptr;
    if (dwarf_cfi_addrframe(tables_, address, &frame) == 0) {
      entry->second = rule_of_frame(frame);
      std::free(frame);
    }
  }
  return entry->second;
}

std::uint64_t Binary::function_start(std::uint64_t address) {
  load_unwind_tables();
  const auto next = std::upper_bound(function_starts_.begin(), function_starts_.end(), address);
  return next != function_starts_.begin() ? *(next - 1) : 0;
}

}  // namespace gprof::launcher
