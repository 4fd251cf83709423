#include "collector/cubin/elf_image.h"

namespace gprof::cubin {
namespace {

std::string_view text_at(std::string_view table, std::size_t offset) {
  const std::string_view rest = table.substr(offset);
  return rest.substr(0, rest.find('\0'));
}

// Passes each of the `count` entries at `offset` through `change`.
template <class Entry, class Change>
void edit_table(std::string& image, std::size_t offset, std::size_t count, const Change& change) {
  for (std::size_t i = 0; i < count; ++i) {
    auto entry = element<Entry>(std::string_view(image).substr(offset), i);
    change(entry, i);
    std::memcpy(&image[offset + i * sizeof entry], &entry, sizeof entry);
  }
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

std::optional<std::string_view> ElfImage::find(std::string_view name) const {
  const std::optional<std::size_t> index = find_index(name);
  return index ? std::optional(section_bytes(*index)) : std::nullopt;
}

std::optional<std::size_t> ElfImage::find_index(std::string_view name) const {
  for (std::size_t i = 0; i < header_.e_shnum; ++i) {
    if (section_name(i) == name) return i;
  }
  return std::nullopt;
}

std::string_view ElfImage::section_name(std::size_t index) const {
  return text_at(section_bytes(header_.e_shstrndx), section(index).sh_name);
}

std::set<std::uint64_t> ElfImage::relocated_offsets(std::size_t index) const {
  std::set<std::uint64_t> offsets;
  for (std::size_t i = 0; i < header_.e_shnum; ++i) {
    const Elf64_Shdr table = section(i);
    if (table.sh_info != index || (table.sh_type != SHT_REL && table.sh_type != SHT_RELA)) continue;
    const std::size_t step = table.sh_type == SHT_REL ? sizeof(Elf64_Rel) : sizeof(Elf64_Rela);
    for (std::size_t at = 0; at < table.sh_size; at += step) {
      offsets.insert(element<Elf64_Rel>(section_bytes(i).substr(at), 0).r_offset);
    }
  }
  return offsets;
}

std::string ElfImage::with_code(std::size_t index, std::string_view code) const {
  const Elf64_Shdr old = section(index);
  const std::uint64_t end = old.sh_offset + old.sh_size;
  const std::uint64_t growth = code.size() - old.sh_size;
  const auto moved = [&](std::uint64_t offset) { return offset >= end ? offset + growth : offset; };

  std::string image(image_);
  image.replace(old.sh_offset, old.sh_size, code);
  edit_table<Elf64_Ehdr>(image, 0, 1, [&](Elf64_Ehdr& header, std::size_t) {
    header.e_phoff = moved(header.e_phoff);
    header.e_shoff = moved(header.e_shoff);
  });
  edit_table<Elf64_Shdr>(image, moved(header_.e_shoff), header_.e_shnum,
                         [&](Elf64_Shdr& entry, std::size_t position) {
                           entry.sh_offset = moved(entry.sh_offset);
                           if (position == index) entry.sh_size += growth;
                         });
  edit_table<Elf64_Phdr>(
      image, moved(header_.e_phoff), header_.e_phnum, [&](Elf64_Phdr& segment, std::size_t) {
        if (segment.p_offset < end && segment.p_offset + segment.p_filesz >= end) {
          segment.p_filesz += growth;
          segment.p_memsz += growth;
        }
        segment.p_offset = moved(segment.p_offset);
      });
  edit_table<Elf64_Sym>(image, moved(symbols_.data() - image_.data()), symbol_count(),
                        [&](Elf64_Sym& entry, std::size_t) {
                          if (entry.st_shndx == index && entry.st_size == old.sh_size) {
                            entry.st_size += growth;
                          }
                        });
  return image;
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

}  // namespace gprof::cubin
