#include "analyzer/text/matrix_kernels.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

namespace gprof::analyzer {
namespace {

constexpr std::uint32_t kWholeLoadBytes = 16;

using Settings = std::vector<std::string_view>;

Settings settings_in(std::string_view name) {
  Settings settings;
  for (std::size_t end = 0; !name.empty(); name.remove_prefix(std::min(end + 1, name.size()))) {
    end = std::min(name.find('_'), name.size());
    if (end > 0) settings.push_back(name.substr(0, end));
  }
  return settings;
}

// The 2 of "align2"; 0 unless `setting` is `word` and a number.
std::uint32_t number_after(std::string_view word, std::string_view setting) {
  std::uint32_t number = 0;
  if (setting.starts_with(word))
    std::from_chars(setting.data() + word.size(), setting.data() + setting.size(), number);
  return number;
}

struct ElementType {
  std::string_view name;
  std::uint32_t bytes = 0;
  std::string_view letters;  // that stand for it in nvjet_tst, and before an instruction's size
};

// The narrowest come first, since a name also has the wider type that sums are kept in.
constexpr auto kElementTypes = std::to_array<ElementType>({{"e2m1", 1},
                                                           {"e4m3", 1, "q"},
                                                           {"e5m2", 1, "r"},
                                                           {"i8", 1, "i"},
                                                           {"bf16", 2, "t"},
                                                           {"f16", 2, "h"},
                                                           {"tf32", 4},
                                                           {"cf32", 8, "c"},
                                                           {"cf64", 16, "z"},
                                                           {"f32", 4, "s"},
                                                           {"f64", 8, "d"}});

// `letter` is BLAS's, as in sgemm.
ElementType element_type(std::string_view name, char letter) {
  for (const ElementType& type : kElementTypes) {
    const bool is_spelled_otherwise = (type.name == "f16" && has_any(name, {"fp16", "__half"})) ||
                                      (type.name == "bf16" && has_any(name, {"bfloat16"}));
    if (has_any(name, {type.name}) || is_spelled_otherwise || type.letters.starts_with(letter))
      return type;
  }
  return {};
}

// "sgemm", "s16816gemm", "gcgemm" or "s1688fprop" has a letter for its type.
char type_letter(std::string_view product) {
  if (product.starts_with("gc") || product.starts_with("gz")) return product[1];
  return product == "dgrad" ? '?' : product.front();
}

void read_settings(const Settings& settings, MatrixKernel& kernel) {
  std::string tile;
  std::string layout;
  std::vector<std::string> extras;
  std::uint32_t elements = 0;
  for (std::string_view setting : settings) {
    if (setting.starts_with("tilesize")) setting.remove_prefix(setting.find_last_of('e') + 1);
    const auto is_only = [&](std::string_view letters) {
      return setting.find_first_not_of(letters) == std::string_view::npos;
    };
    if (tile.empty() && is_only("0123456789x") && has_any(setting, {"x"})) {
      tile = setting.substr(0, setting.find('x', setting.find('x') + 1));
    } else if (layout.empty() && setting.size() > 1 && is_only("ntNT")) {
      layout = in_small_letters(setting.substr(0, 2));
    } else if (setting == "bias" || setting == "relu" || setting == "gelu") {
      extras.emplace_back(setting);
    } else if (setting == "split" || setting == "splitK") {
      extras.emplace_back("split");
    }
    // CUTLASS counts elements and XMMA bytes. The older kernels give the width of their loads.
    elements = std::max({elements, number_after("align", setting), number_after("ldg", setting),
                         number_after("aligna", setting) / std::max(kernel.type_bytes, 1U)});
  }
  // A kernel without tensor cores says align1 whatever the sizes.
  if (kernel.is_gemm() && kernel.uses_tensor_cores &&
      elements < kWholeLoadBytes / std::max(kernel.type_bytes, 1U) && kernel.type_bytes != 0)
    kernel.alignment = elements;
  if (!tile.empty()) kernel.settings.push_back(std::move(tile));
  if (!layout.empty()) kernel.settings.push_back(std::move(layout));
  kernel.settings.insert(kernel.settings.end(), extras.begin(), extras.end());
}

}  // namespace

std::vector<std::string> MatrixKernel::traits() const {
  std::vector<std::string> all;
  if (!type.empty()) all.emplace_back(type);
  if (alignment != 0) all.push_back(fmt::format("align{}", alignment));
  all.insert(all.end(), settings.begin(), settings.end());
  return all;
}

std::string_view tuned_name(const NameParts& parts) {
  const std::string_view arguments = parts.arguments;
  if (parts.qualified.starts_with("cutlass") &&
      has_any(parts.qualified, {"::Kernel", "::device_kernel"}) && arguments.size() > 2) {
    const std::string_view inner = arguments.substr(1, arguments.size() - 2);
    if (std::ranges::all_of(inner, is_word_letter)) return inner;
    // Or else it is a class, such as conv::kernel::ImplicitGemmConvolution<...>.
    const auto own = std::ranges::find_if(parts.words, [](const std::string& word) {
      return word.front() >= 'A' && word.front() <= 'Z' && pieces_of(word).size() > 1;
    });
    if (own != parts.words.end()) return *own;
  }
  return parts.qualified;
}

std::optional<MatrixKernel> matrix_kernel(const NameParts& parts) {
  const std::string_view name = tuned_name(parts);
  // cuDNN's says f16 for either type of that size.
  if (has_any(name, {"_sdpa_"}) && name.starts_with("cudnn_"))
    return MatrixKernel{.operation = has_any(name, {"bprop"}) ? "attention_backward" : "attention",
                        .settings = {"cudnn"}};
  if (has_any(name, {"::", "_fusion"}) || name.starts_with("triton_")) return std::nullopt;
  const Settings settings = settings_in(name);
  MatrixKernel kernel{.operation = "gemm"};
  char letter = '?';
  if (name.starts_with("nvjet_")) {
    const auto types =
        std::ranges::find_if(settings.begin() + 1, settings.end(),
                             [](std::string_view one) { return !one.starts_with("sm"); });
    if (types != settings.end()) letter = types->front();
  } else {
    const auto product = std::ranges::find_if(settings, [](std::string_view one) {
      return one.ends_with("gemm") || one.ends_with("gemmEx") || one.ends_with("fprop") ||
             one.ends_with("dgrad") || one.ends_with("wgrad");
    });
    if (product == settings.end() || has_any(name, {"convolve", "engine"})) return std::nullopt;
    if (product->ends_with("fprop")) kernel.operation = "conv_fprop";
    if (product->ends_with("dgrad")) kernel.operation = "conv_dgrad";
    if (product->ends_with("wgrad")) kernel.operation = "conv_wgrad";
    if (kernel.is_gemm() && has_any(name, {"implicit"})) return std::nullopt;
    letter = type_letter(*product);
    // A tensor core's instruction has its size in the name: s16816gemm.
    const bool is_plain_blas =
        letter != 'g' && product->ends_with("gemm") && !has_any(*product, {"8", "6"});
    kernel.uses_tensor_cores = !has_any(name, {"simt", "ffma", "dfma", "scudnn", "magma"}) &&
                               (!is_plain_blas || has_any(name, {"tensor"}));
  }
  const bool is_wrapped = name != parts.qualified;
  const ElementType type =
      element_type(std::string(name) + (is_wrapped ? "" : parts.arguments), letter);
  kernel.type = type.name == "f32" && kernel.uses_tensor_cores ? "tf32" : type.name;
  kernel.type_bytes = type.bytes;
  read_settings(settings, kernel);
  return kernel;
}

}  // namespace gprof::analyzer
