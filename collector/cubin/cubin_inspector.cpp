#include "collector/cubin/cubin_inspector.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <stdexcept>

#include "collector/cubin/elf_image.h"
#include "collector/cubin/sass_instruction.h"
#include "collector/cubin/sass_scanner.h"

namespace gprof::cubin {
namespace {

struct CallEdge {
  std::uint32_t caller;
  std::int32_t callee;
};

class Inspector {
 public:
  explicit Inspector(std::string_view image) : elf_(image) {}

  std::optional<CubinContents> inspect() {
    if (!can_scan(elf_.architecture())) return std::nullopt;
    CubinContents contents;
    if (const auto graph = elf_.find(".nv.callgraph")) read_call_graph(*graph);

    std::vector<std::uint32_t> entries;
    for (std::uint32_t i = 0; i < elf_.symbol_count(); ++i) {
      const Elf64_Sym symbol = elf_.symbol(i);
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) {
        if (is_variable(symbol)) contents.variables.emplace_back(elf_.name_of(symbol));
      } else if ((symbol.st_other & kKernelEntry) == 0) {
        helpers_.push_back(i);
      } else if (symbol.st_shndx != SHN_UNDEF) {
        entries.push_back(i);
      }
    }
    for (const std::uint32_t entry : entries) contents.kernels.push_back(describe_kernel(entry));
    return contents;
  }

 private:
  bool is_variable(const Elf64_Sym& symbol) {
    if (symbol.st_size == 0 || symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= SHN_LORESERVE) {
      return false;
    }
    const std::string_view section = elf_.section_name(symbol.st_shndx);
    if (!section.starts_with(".nv.global") && section != ".nv.constant3") return false;
    // The compiler's own texts, and the empty objects that the C++ library puts in every module.
    const std::string_view name = elf_.name_of(symbol);
    if (name.starts_with('$') || name.starts_with("__unnamed_") ||
        (symbol.st_size == 1 && name.find("_INTERNAL_") != std::string_view::npos)) {
      return false;
    }
    const auto [known, is_new] = relocated_.try_emplace(symbol.st_shndx);
    if (is_new) known->second = elf_.relocated_offsets(symbol.st_shndx);
    const auto next = known->second.lower_bound(symbol.st_value);
    return next == known->second.end() || *next >= symbol.st_value + symbol.st_size;
  }

  // Direct calls come first, after the marker (0, -1). The list -3 has the functions that call
  // through a pointer.
  void read_call_graph(std::string_view bytes) {
    std::int32_t list = 0;
    for (std::size_t i = 0; i < bytes.size() / sizeof(CallEdge); ++i) {
      const auto edge = element<CallEdge>(bytes, i);
      if (edge.caller == 0) {
        list = edge.callee;
      } else if (list == -1) {
        callees_.emplace(edge.caller, static_cast<std::uint32_t>(edge.callee));
      } else if (list == -3) {
        indirect_callers_.insert(edge.caller);
      }
    }
    has_call_graph_ = true;
  }

  [[nodiscard]] std::set<std::uint32_t> reachable_from(std::uint32_t kernel, bool calls) const {
    std::set<std::uint32_t> reached = {kernel};
    for (std::vector<std::uint32_t> pending = {kernel}; !pending.empty();) {
      const auto [first, last] = callees_.equal_range(pending.back());
      pending.pop_back();
      for (auto edge = first; edge != last; ++edge) {
        if (reached.insert(edge->second).second) pending.push_back(edge->second);
      }
    }
    const auto calls_indirectly = [&](std::uint32_t each) {
      return indirect_callers_.contains(each);
    };
    if ((calls && !has_call_graph_) || std::ranges::any_of(reached, calls_indirectly)) {
      reached.insert(helpers_.begin(), helpers_.end());
    }
    return reached;
  }

  const SassSummary& scan(std::uint16_t section_index) {
    const auto [entry, is_new] = scanned_.try_emplace(section_index);
    if (is_new) entry->second = scan_sass(elf_.section_bytes(section_index), elf_.architecture());
    return entry->second;
  }

  KernelCode describe_kernel(std::uint32_t index) {
    const Elf64_Sym kernel = elf_.symbol(index);
    KernelCode code{.name = std::string(elf_.name_of(kernel)),
                    .checksum = static_cast<std::uint32_t>(
                        std::hash<std::string_view>{}(elf_.section_bytes(kernel.st_shndx)))};
    bool polls = false;
    bool calls_in_loop = false;
    for (const std::uint32_t function : reachable_from(index, scan(kernel.st_shndx).calls)) {
      const Elf64_Sym symbol = elf_.symbol(function);
      if (symbol.st_shndx == SHN_UNDEF) {
        code.traits.prints |= elf_.name_of(symbol).ends_with("printf");
        code.traits.launches_kernels |= is_kernel_launch_function(elf_.name_of(symbol));
        code.traits.launches_work |= is_launch_function(elf_.name_of(symbol));
        continue;
      }
      if (symbol.st_shndx != kernel.st_shndx && symbol.st_value == 0) {
        code.callees.emplace_back(elf_.name_of(symbol));
      }
      const SassSummary& summary = scan(symbol.st_shndx);
      code.traits.may_wait |= summary.polls_in_loop;
      code.traits.reads_clock |= summary.reads_clock;
      code.traits.uses_textures |= summary.uses_textures;
      polls |= summary.polls;
      calls_in_loop |= summary.calls_in_loop;
    }
    code.traits.may_wait |= polls && calls_in_loop;
    return code;
  }

  ElfImage elf_;
  std::vector<std::uint32_t> helpers_;
  std::multimap<std::uint32_t, std::uint32_t> callees_;
  std::map<std::uint16_t, SassSummary> scanned_;
  std::map<std::uint16_t, std::set<std::uint64_t>> relocated_;  // by section
  std::set<std::uint32_t> indirect_callers_;
  bool has_call_graph_ = false;
};

}  // namespace

std::optional<CubinContents> inspect_cubin(std::string_view image) {
  try {
    return Inspector(image).inspect();
  } catch (const std::out_of_range&) {
    return std::nullopt;
  }
}

bool accumulates_in_fp32(std::string_view image, std::string_view kernel) {
  try {
    const ElfImage elf(image);
    const std::string_view code = elf.find(".text." + std::string(kernel)).value_or("");
    const SassSummary summary = scan_sass(code, elf.architecture());
    return summary.products_in_fp32 > summary.products_in_fp16;
  } catch (const std::out_of_range&) {
    return false;
  }
}

}  // namespace gprof::cubin
