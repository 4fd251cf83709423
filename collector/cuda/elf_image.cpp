#include "collector/cuda/elf_image.h"

namespace gprof::cuda {
namespace {

std::string_view text_at(std::string_view table, std::size_t offset) {
  const std::string_view rest = table.substr(offset);
  return rest.substr(0, rest.find('\0'));
}

}  // namespace

ElfImage::ElfImage(std::string_view image) : image_(image), header_(element<Elf64_Ehdr>(image, 0)) {
  if (!image.starts_with(ELFMAG)) throw std::out_of_range("not an ELF image");
  for (std::size_t i = 0; i < header_.e_shnum; ++i) {
    if (section(i).sh_type == SHT_SYMTAB) {
      symbols_ = section_bytes(i);
      symbol_names_ = section_bytes(section(i).sh_link);
      break;
    }
  }
}

std::uint32_t ElfImage::architecture() const {
  constexpr unsigned kFirstAbiWithShiftedFlags = 8;
  const bool shifted = header_.e_ident[EI_ABIVERSION] >= kFirstAbiWithShiftedFlags;
  return (shifted ? header_.e_flags >> 8 : header_.e_flags) & 0xff;
}

std::optional<std::string_view> ElfImage::find(std::string_view section_name) const {
  const std::string_view names = section_bytes(header_.e_shstrndx);
  for (std::size_t i = 0; i < header_.e_shnum; ++i) {
    if (text_at(names, section(i).sh_name) == section_name) return section_bytes(i);
  }
  return std::nullopt;
}

std::string_view ElfImage::section_bytes(std::size_t index) const {
  const Elf64_Shdr entry = section(index);
  return image_.substr(entry.sh_offset, entry.sh_size);
}

Elf64_Sym ElfImage::symbol(std::size_t index) const {
  return element<Elf64_Sym>(symbols_, index);
}

std::string_view ElfImage::name_of(const Elf64_Sym& symbol) const {
  return text_at(symbol_names_, symbol.st_name);
}

Elf64_Shdr ElfImage::section(std::size_t index) const {
  return element<Elf64_Shdr>(image_.substr(header_.e_shoff), index);
}

}  // namespace gprof::cuda
