#include "collector/inject/stacks/imports.h"

#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <span>

namespace gprof::inject {
namespace {

#if defined(__aarch64__)
constexpr std::uint32_t kLazySlot = R_AARCH64_JUMP_SLOT;
constexpr std::uint32_t kBoundSlot = R_AARCH64_GLOB_DAT;
#else
constexpr std::uint32_t kLazySlot = R_X86_64_JUMP_SLOT;
constexpr std::uint32_t kBoundSlot = R_X86_64_GLOB_DAT;
#endif

class DynamicSection {
 public:
  explicit DynamicSection(const LoadedBinary& binary) : bias_(binary.bias) {
    const auto* first = reinterpret_cast<const Elf64_Dyn*>(binary.dynamic);
    const Elf64_Dyn* end = first;
    while (end != nullptr && end->d_tag != DT_NULL) ++end;
    entries = {first, end};
    names_ = table<char>(DT_STRTAB);
    symbols = table<Elf64_Sym>(DT_SYMTAB);
  }

  [[nodiscard]] std::uint64_t value(std::int64_t tag) const {
    const auto found = std::ranges::find(entries, tag, &Elf64_Dyn::d_tag);
    return found != entries.end() ? found->d_un.d_val : 0;
  }

  // The loader has added the bias, unless the section is read-only.
  template <class Entry>
  [[nodiscard]] const Entry* table(std::int64_t tag) const {
    const Address address = value(tag);
    return reinterpret_cast<const Entry*>(address != 0 && address < bias_ ? bias_ + address
                                                                          : address);
  }

  [[nodiscard]] std::span<const Elf64_Rela> relocations(std::int64_t tag, std::int64_t size) const {
    return {table<Elf64_Rela>(tag), value(size) / sizeof(Elf64_Rela)};
  }

  [[nodiscard]] bool is_named(std::uint64_t offset, std::string_view name) const {
    return std::strncmp(names_ + offset, name.data(), name.size()) == 0 &&
           names_[offset + name.size()] == '\0';
  }

  std::span<const Elf64_Dyn> entries;
  const Elf64_Sym* symbols = nullptr;

 private:
  Address bias_;
  const char* names_ = nullptr;
};

// 0 if it has none. The hash table has the symbols that a binary defines, and the others come
// first.
std::uint32_t index_of_symbol(const DynamicSection& section, std::string_view symbol) {
  struct GnuHash {
    std::uint32_t buckets;
    std::uint32_t first_symbol;
    std::uint32_t filter_words;
    std::uint32_t filter_shift;
  };
  const auto* header = section.table<GnuHash>(DT_GNU_HASH);
  if (header == nullptr || header->buckets == 0) return 0;
  const auto* buckets =
      reinterpret_cast<const std::uint32_t*>(header + 1) + 2 * header->filter_words;
  const std::uint32_t* chains = buckets + header->buckets;
  std::uint32_t hash = 5381;
  for (const char letter : symbol) hash = hash * 33 + static_cast<unsigned char>(letter);
  for (std::uint32_t index = buckets[hash % header->buckets]; index != 0; ++index) {
    if (section.is_named(section.symbols[index].st_name, symbol)) return index;
    if ((chains[index - header->first_symbol] & 1) != 0) break;
  }
  for (std::uint32_t index = 1; index < header->first_symbol; ++index) {
    if (section.is_named(section.symbols[index].st_name, symbol)) return index;
  }
  return 0;
}

// None unless its ELF header is at its start.
std::span<const Elf64_Phdr> segments_of(const LoadedBinary& binary) {
  if (std::memcmp(reinterpret_cast<const void*>(binary.start), ELFMAG, SELFMAG) != 0) return {};
  const auto header = value_at<Elf64_Ehdr>(binary.start);
  return {reinterpret_cast<const Elf64_Phdr*>(binary.start + header.e_phoff), header.e_phnum};
}

// The loader protects the whole pages of that segment once it has filled them in.
bool is_read_only(const LoadedBinary& binary, Address page, Address page_bytes) {
  return std::ranges::any_of(segments_of(binary), [&](const Elf64_Phdr& segment) {
    const Address start = binary.bias + segment.p_vaddr;
    return segment.p_type == PT_GNU_RELRO && page + page_bytes > start &&
           page + page_bytes <= start + segment.p_memsz;
  });
}

// In the binary's GOT, or 0.
Address slot_of(const LoadedBinary& binary, std::string_view symbol) {
  const DynamicSection section(binary);
  const std::uint32_t index = index_of_symbol(section, symbol);
  if (index == 0) return 0;
  // Those that need no symbol come first, and can be millions.
  const auto others = section.relocations(DT_RELA, DT_RELASZ).subspan(section.value(DT_RELACOUNT));
  for (const auto relocations : {section.relocations(DT_JMPREL, DT_PLTRELSZ), others}) {
    for (const Elf64_Rela& relocation : relocations) {
      const std::uint32_t type = ELF64_R_TYPE(relocation.r_info);
      if (ELF64_R_SYM(relocation.r_info) == index && (type == kLazySlot || type == kBoundSlot)) {
        return binary.bias + relocation.r_offset;
      }
    }
  }
  return 0;
}

// Until its first call, a slot points to a stub in its own binary.
bool is_stub(const LoadedBinary& binary, Address target) {
  const std::optional<LoadedBinary> owner = binary_at(target);
  return owner && owner->dynamic == binary.dynamic;
}

bool replace_slot(const LoadedBinary& binary, Address slot, Address original, Address replacement) {
  const std::atomic_ref target(*reinterpret_cast<Address*>(slot));
  if (target == replacement) return true;
  if (target != original && !is_stub(binary, target)) return false;
  if (segments_of(binary).empty()) return false;

  const auto page_bytes = static_cast<Address>(::getpagesize());
  const Address page = slot / page_bytes * page_bytes;
  const bool is_protected = is_read_only(binary, page, page_bytes);
  const auto protect = [&](int access) {
    return !is_protected || ::mprotect(reinterpret_cast<void*>(page), page_bytes, access) == 0;
  };
  if (!protect(PROT_READ | PROT_WRITE)) return false;
  target = replacement;
  protect(PROT_READ);
  return true;
}

}  // namespace

bool links_to(const LoadedBinary& binary, std::string_view library) {
  const DynamicSection section(binary);
  return std::ranges::any_of(section.entries, [&](const Elf64_Dyn& entry) {
    return entry.d_tag == DT_NEEDED && section.is_named(entry.d_un.d_val, library);
  });
}

bool has_build_id(const LoadedBinary& binary, std::string_view id) {
  return std::ranges::any_of(segments_of(binary), [&](const Elf64_Phdr& segment) {
    const std::string_view bytes(reinterpret_cast<const char*>(binary.bias + segment.p_vaddr),
                                 segment.p_filesz);
    return segment.p_type == PT_NOTE && bytes.find(id) != std::string_view::npos;
  });
}

Address exported_by(const LoadedBinary& binary, std::string_view symbol) {
  const DynamicSection section(binary);
  const std::uint32_t index = index_of_symbol(section, symbol);
  if (index == 0 || section.symbols[index].st_shndx == SHN_UNDEF) return 0;
  return binary.bias + section.symbols[index].st_value;
}

Address imported_by(const LoadedBinary& binary, std::string_view symbol) {
  const Address slot = slot_of(binary, symbol);
  return slot != 0 && !is_stub(binary, value_at<Address>(slot)) ? value_at<Address>(slot) : 0;
}

bool redirect_calls(const LoadedBinary& binary, std::string_view symbol, Address original,
                    Address replacement) {
  const Address slot = slot_of(binary, symbol);
  return slot != 0 && replace_slot(binary, slot, original, replacement);
}

}  // namespace gprof::inject
