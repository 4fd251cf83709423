#include "analyzer/text/kernel_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "analyzer/model/trace.h"
#include "analyzer/text/library_kernels.h"
#include "analyzer/text/matrix_kernels.h"
#include "analyzer/text/name_parts.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/torch_kernels.h"
#include "collector/format/checksum.h"

namespace gprof::analyzer {
namespace {

constexpr std::size_t kHintRounds = 3;
constexpr std::size_t kNarrowestBase = 20;
constexpr std::size_t kWidestStem = 36;  // of a name that is cut, which leaves room for hints

std::string_view up_to_end_of(std::string_view piece, std::string_view name) {
  return name.substr(0, piece.data() + piece.size() - name.data());
}

// Cuts after a whole piece, unless that would leave too little to recognise.
std::string cut_to(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) return std::string(text);
  std::string_view kept;
  for (const std::string_view piece : pieces_of(text)) {
    if (up_to_end_of(piece, text).size() + 3 > width) break;
    kept = up_to_end_of(piece, text);
  }
  return kept.size() < width / 3 ? elide_middle(text, width) : std::string(kept) + "...";
}

std::string without_scopes(std::string_view text) {
  std::string plain;
  for (std::size_t position = 0; position < text.size(); ++position) {
    if (text.substr(position, 2) == "::" && !plain.empty() && is_word_letter(plain.back())) {
      while (!plain.empty() && is_word_letter(plain.back())) plain.pop_back();
      ++position;
    } else if (text.substr(position, 2) != " >") {
      plain += text[position];
    }
  }
  return plain;
}

// "<a, b<c, d>>" has "a" and "b<c, d>".
std::vector<std::string> arguments_in(std::string_view bracket) {
  std::vector<std::string> arguments;
  int depth = 0;
  for (const char letter : bracket) {
    if (letter == '>' || letter == ')') --depth;
    if (arguments.empty() || (depth == 1 && letter == ',')) {
      arguments.emplace_back();
    } else if (depth > 0 && (letter != ' ' || !arguments.back().empty())) {
      arguments.back() += letter;
    }
    if (letter == '<' || letter == '(') ++depth;
  }
  return arguments;
}

std::string checksum_of(const Kernel& kernel) {
  return fmt::format("#{:03x}", format::checksum(kernel.name.data(), kernel.name.size()) >> 20);
}

struct Draft {
  std::string base;                // safe text
  std::string arguments;           // of the template, with their brackets; safe text
  std::vector<std::string> words;  // that hints are chosen from
  std::vector<std::string> hints;  // what tells it from its namesakes

  std::string checksum;  // of its name, if no more of its words would tell anything

  explicit Draft(const Kernel& kernel) {
    NameParts parts = split_name(kernel.name);
    const bool is_library = is_library_kernel(kernel);
    if (is_library && name_by_operation(kernel, parts)) return;
    const std::string_view tuned = is_library ? tuned_name(parts) : parts.qualified;
    base = safe_text(without_scopes(tuned));
    if (tuned == parts.qualified) {
      arguments = safe_text(without_scopes(parts.arguments));
    } else {
      checksum = checksum_of(kernel);
    }
    if (is_library && parts.qualified.ends_with("gemvx::kernel")) base = "gemv";
    if (is_library && parts.qualified.starts_with("at::")) {
      // An integer type may be merely that of its indices.
      if (std::string type = torch_type(parts); has_any(type, {"f", "B"}))
        hints.push_back(std::move(type));
    }
    words = std::move(parts.words);
    if (display_width(base) > kLabelWidth) keep_stem();
  }

  [[nodiscard]] std::string label() const {
    if (hints.empty()) {
      return display_width(base + arguments) <= kLabelWidth && arguments != "<...>"
                 ? base + arguments
                 : base;
    }
    std::string inside;
    for (const std::string& hint : hints) inside += (inside.empty() ? "" : ",") + safe_text(hint);
    inside = cut_to(inside, kLabelWidth - std::min(display_width(base), kNarrowestBase) - 2);
    return fmt::format("{}[{}]", cut_to(base, kLabelWidth - display_width(inside) - 2), inside);
  }

 private:
  // A generated name says what it does, then lists its settings. Those become hints.
  void keep_stem() {
    const std::string whole = base;
    const std::vector<std::string_view> pieces = pieces_of(whole);
    std::erase(words, whole);
    words.insert(words.begin(), pieces.begin(), pieces.end());
    base = cut_to(whole, kWidestStem);
  }

  bool name_by_operation(const Kernel& kernel, const NameParts& parts) {
    if (const std::optional<MatrixKernel> matrix = matrix_kernel(parts)) {
      base = matrix->operation;
      hints = matrix->traits();
    } else if (std::optional<TorchKernel> generic = torch_kernel(parts, kernel.operation)) {
      base = safe_text(generic->operation);
      hints = std::move(generic->traits);
    } else {
      return false;
    }
    checksum = checksum_of(kernel);
    return true;
  }
};

// Gives each namesake the word that fewest of the others have, preferring names to numbers.
// False if they all have the same words.
bool hint_by_word(const std::vector<Draft*>& namesakes) {
  std::map<std::string_view, std::size_t> holders;
  for (const Draft* draft : namesakes) {
    const std::set<std::string_view> words(draft->words.begin(), draft->words.end());
    for (const std::string_view word : words) ++holders[word];
  }
  const auto rank = [&](const std::string& word) {
    const std::size_t count = holders[word];
    return std::tuple(count == namesakes.size(), word.empty() || word.front() <= '9', count);
  };
  bool hinted = false;
  for (Draft* draft : namesakes) {
    const auto best = std::ranges::min_element(draft->words, {}, rank);
    if (best == draft->words.end() || std::get<0>(rank(*best))) continue;
    draft->hints.push_back(*best);
    hinted = true;
  }
  return hinted;
}

// For the same words in another order, as in a row of flags: the first argument that differs.
void hint_by_argument(const std::vector<Draft*>& namesakes) {
  std::vector<std::vector<std::string>> lists;
  lists.reserve(namesakes.size());
  for (const Draft* draft : namesakes) lists.push_back(arguments_in(draft->arguments));
  const std::vector<std::string>& first = lists.front();
  std::size_t at = first.size();
  for (const std::vector<std::string>& list : lists) {
    at = std::min<std::size_t>(at, std::ranges::mismatch(first, list).in1 - first.begin());
  }
  if (at == first.size()) return;
  for (std::size_t draft = 0; draft < lists.size(); ++draft) {
    if (at >= lists[draft].size()) continue;
    namesakes[draft]->hints.push_back(fmt::format("arg{}={}", at + 1, lists[draft][at]));
  }
}

// For a library's variants, whose names differ in nothing that its user chose. False if none is.
bool hint_by_checksum(const std::vector<Draft*>& namesakes) {
  bool hinted = false;
  for (Draft* draft : namesakes) {
    if (draft->checksum.empty()) continue;
    draft->hints.push_back(std::exchange(draft->checksum, {}));
    hinted = true;
  }
  return hinted;
}

}  // namespace

std::string qualified_name(std::string_view name) {
  return split_name(name).qualified;
}

std::vector<std::string> short_labels(const std::vector<std::string>& names) {
  std::vector<Kernel> kernels;
  kernels.reserve(names.size());
  for (const std::string& name : names) kernels.push_back({.name = name});
  return kernel_labels(kernels);
}

std::vector<std::string> kernel_labels(const std::vector<Kernel>& kernels) {
  std::vector<Draft> drafts(kernels.begin(), kernels.end());
  for (std::size_t round = 0; round < kHintRounds; ++round) {
    std::map<std::string, std::vector<Draft*>> by_label;
    for (Draft& draft : drafts) by_label[draft.label()].push_back(&draft);
    for (const auto& [label, namesakes] : by_label) {
      if (namesakes.size() == 1 || hint_by_checksum(namesakes)) continue;
      if (!hint_by_word(namesakes)) hint_by_argument(namesakes);
    }
  }

  std::vector<std::string> labels;
  std::map<std::string, std::size_t> uses;
  for (const Draft& draft : drafts) {
    const std::string wanted = draft.label();
    std::string label = wanted;
    while (!uses.try_emplace(label, 1).second) {
      const std::string number = fmt::format(" #{}", ++uses[wanted]);
      label = cut_to(wanted, kLabelWidth - number.size()) + number;
    }
    labels.push_back(std::move(label));
  }
  return labels;
}

}  // namespace gprof::analyzer
