#include "collector/launcher/symbols/symbolizer.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>

#include "collector/launcher/symbols/linked_libraries.h"

namespace gprof::launcher {
namespace {

// libdw's own look-up reads the whole table for each address.
void name_functions(Dwfl_Module* module, SymbolsByAddress& addresses, LinkedLibraries& linked) {
  const int count = ::dwfl_module_getsymtab(module);
  for (int index = 1; index < count; ++index) {
    GElf_Sym symbol{};
    GElf_Addr start = 0;
    const char* name =
        ::dwfl_module_getsym_info(module, index, &symbol, &start, nullptr, nullptr, nullptr);
    if (name == nullptr || *name == 0 || GELF_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
    if (symbol.st_shndx != SHN_UNDEF) linked.note(name);
    for (auto entry = addresses.lower_bound(start);
         entry != addresses.end() && entry->first - start < symbol.st_size; ++entry) {
      // Without the ending of a copy or a version, as in "step.cold" and "read@GLIBC_2.2.5".
      std::string function(name, std::strcspn(name, ".@"));
      // Of several names for one function, the shortest is the public one.
      if (entry->second.empty() || function.size() < entry->second[0].function.size())
        entry->second = {{.function = std::move(function)}};
    }
  }
}

std::string attribute_text(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = ::dwarf_formstring(::dwarf_attr_integrate(&entry, name, &attribute));
  return text != nullptr ? text : "";
}

Dwarf_Word attribute_number(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  ::dwarf_formudata(::dwarf_attr(&entry, name, &attribute), &number);
  return number;
}

// Reads the debug information of one compilation unit.
class UnitReader {
 public:
  // `bias` is what libdw added to the addresses in it.
  UnitReader(Dwarf_Die unit, Dwarf_Addr bias, SymbolsByAddress& addresses)
      : unit_(unit), bias_(bias), addresses_(addresses) {}

  // `functions` is the unit itself, unless that was split off into a file of its own.
  void read(Dwarf_Die functions) {
    const std::vector<Wanted> own = wanted_in(unit_);
    if (own.empty()) return;
    folder_ = attribute_text(unit_, DW_AT_comp_dir);
    std::size_t count = 0;
    ::dwarf_getsrcfiles(&unit_, &files_, &count);
    find_functions(functions, 0);
    for (const Wanted wanted : own) {
      Dwarf_Line* row = ::dwarf_getsrc_die(&unit_, wanted->first - bias_);
      int line = 0;
      if (!wanted->second.empty() && ::dwarf_lineno(row, &line) == 0)
        place(wanted->second.back(), ::dwarf_linesrc(row, nullptr, nullptr), line);
    }
  }

 private:
  using Wanted = SymbolsByAddress::iterator;

  std::vector<Wanted> wanted_in(Dwarf_Die& entry) {
    std::vector<Wanted> inside;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t next = 0; (next = ::dwarf_ranges(&entry, next, &base, &start, &end)) > 0;) {
      // The linker moves the code that it left out to address 0.
      for (auto wanted = addresses_.lower_bound(start + bias_);
           start != 0 && wanted != addresses_.end() && wanted->first < end + bias_; ++wanted) {
        inside.push_back(wanted);
      }
    }
    return inside;
  }

  void place(Symbol& symbol, const char* file, Dwarf_Word line) const {
    if (file == nullptr) return;
    // In the form that the device code's line table has, so that both are of one file.
    symbol.file = ((folder_.is_absolute() ? folder_ : "") / file).lexically_normal();
    symbol.line = static_cast<std::uint32_t>(line);
  }

  void find_functions(Dwarf_Die& parent, int depth) {
    constexpr int kDeepest = 512;
    Dwarf_Die entry;
    if (depth == kDeepest || ::dwarf_child(&parent, &entry) != 0) return;
    do {
      const int tag = ::dwarf_tag(&entry);
      const bool is_inlined = tag == DW_TAG_inlined_subroutine;
      std::vector<Wanted> inside;
      if (is_inlined || tag == DW_TAG_subprogram) inside = wanted_in(entry);
      for (const Wanted wanted : inside) add_function(entry, is_inlined, wanted->second);
      // A lambda's entry may lie within that of a function whose code is elsewhere.
      if (!is_inlined || !inside.empty()) find_functions(entry, depth + 1);
    } while (::dwarf_siblingof(&entry, &entry) == 0);
  }

  void add_function(Dwarf_Die& entry, bool is_inlined, std::vector<Symbol>& chain) {
    Symbol symbol{attribute_text(entry, DW_AT_linkage_name), attribute_text(entry, DW_AT_name)};
    if (!chain.empty() && is_inlined) {
      place(chain.back(),
            ::dwarf_filesrc(files_, attribute_number(entry, DW_AT_call_file), nullptr, nullptr),
            attribute_number(entry, DW_AT_call_line));
    } else if (!chain.empty()) {
      if (symbol.function.empty()) symbol.function = chain.front().function;
      chain.clear();
    }
    if (symbol.function.empty()) symbol.function = symbol.bare_name;
    chain.push_back(std::move(symbol));
  }

  Dwarf_Die unit_;
  const Dwarf_Addr bias_;
  SymbolsByAddress& addresses_;
  std::filesystem::path folder_;
  Dwarf_Files* files_ = nullptr;
};

// Each unit is asked, since Clang writes no index of their addresses.
void add_lines(Dwfl_Module* module, SymbolsByAddress& addresses) {
  Dwarf_Addr bias = 0;
  Dwarf* dwarf = ::dwfl_module_getdwarf(module, &bias);
  Dwarf_CU* unit = nullptr;
  std::uint8_t type = 0;
  Dwarf_Die entry;
  Dwarf_Die split;
  while (::dwarf_get_units(dwarf, unit, &unit, nullptr, &type, &entry, &split) == 0) {
    const bool is_split = type == DW_UT_skeleton && split.addr != nullptr;
    UnitReader(entry, bias, addresses).read(is_split ? split : entry);
  }
}

}  // namespace

void look_up(const std::string& binary, bool with_lines, SymbolsByAddress& addresses) {
  // With this, libdw would ask servers for what it can't find.
  ::unsetenv("DEBUGINFOD_URLS");
  static constexpr Dwfl_Callbacks kCallbacks = {.find_debuginfo = ::dwfl_standard_find_debuginfo};
  const std::unique_ptr<Dwfl, void (*)(Dwfl*)> session(::dwfl_begin(&kCallbacks), ::dwfl_end);
  Dwfl_Module* module = ::dwfl_report_elf(session.get(), binary.c_str(), binary.c_str(), /*fd=*/-1,
                                          /*base=*/0, /*add_p_vaddr=*/true);
  if (module == nullptr) return;
  LinkedLibraries linked;
  name_functions(module, addresses, linked);
  if (!with_lines) return;
  add_lines(module, addresses);
  for (auto& [address, chain] : addresses) {
    if (chain.empty()) continue;
    std::string archive = linked.archive_of(chain[0].function, !chain[0].file.empty());
    if (!archive.empty()) chain = {{.function = chain[0].function, .file = std::move(archive)}};
  }
}

}  // namespace gprof::launcher
