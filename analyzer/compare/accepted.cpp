#include "analyzer/compare/accepted.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "analyzer/compare/checks.h"
#include "analyzer/compare/kernel_pairs.h"
#include "analyzer/rules/rules.h"
#include "analyzer/text/kernel_names.h"
#include "analyzer/text/plain_lines.h"
#include "analyzer/text/safe_text.h"

namespace gprof::analyzer::compare {
namespace {

constexpr std::size_t kLargestFile = 4 << 20;
constexpr std::size_t kQuotedWidth = 40;

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = text.find(from, done)) != std::string::npos;) {
    result.append(text, done, at - done).append(to);
    done = at + from.size();
  }
  text = result.append(text, done);
}

// Only * is special: the brackets of other globs are common in kernels' names.
bool glob_matches(std::string_view pattern, std::string_view text) {
  const std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == text;
  if (!text.starts_with(pattern.substr(0, star))) return false;
  text.remove_prefix(star);
  pattern.remove_prefix(star + 1);
  for (std::size_t next = 0; (next = pattern.find('*')) != std::string_view::npos;) {
    const std::size_t found = text.find(pattern.substr(0, next));
    if (found == std::string_view::npos) return false;
    text.remove_prefix(found + next);
    pattern.remove_prefix(next + 1);
  }
  return text.ends_with(pattern);
}

std::vector<std::string> acceptable_ids() {
  std::vector<std::string> ids;
  ids.reserve(rules().size() + kFigures.size());
  for (const Rule& rule : rules()) ids.emplace_back(rule.id);
  for (const Figure* figure : kFigures) ids.emplace_back(figure->id);
  return ids;
}

// Returns what is wrong with the line, or nothing.
std::string parse_entry(std::string_view line, AcceptedEntry& entry) {
  if (safe_text(line) != line) return "it has a control character, or is not UTF-8";
  const std::size_t bar = line.find('|');
  if (bar != std::string_view::npos) {
    entry.source = without_blanks(line.substr(bar + 1));
    if (entry.source.empty()) return "the source text after | is missing";
  }
  const std::string_view head = trimmed(line.substr(0, bar));
  const std::string_view what = head.substr(0, head.find(' '));
  entry.kernel = without_blanks(head.substr(what.size()));
  entry.what = lower_case(what);
  static const std::vector<std::string> kIds = acceptable_ids();
  if (std::ranges::count(kIds, entry.what) == 0) {
    return fmt::format(
        "'{}' is no rule or figure; a line is RULE [KERNEL] [| SOURCE], with one of {}",
        elide_end(what, kQuotedWidth), list_all(kIds));
  }
  if (!entry.source.empty() && std::ranges::count(kFigures, entry.what, &Figure::id) > 0) {
    return fmt::format("{} is about no one source line, so remove the | and what follows",
                       entry.what);
  }
  return {};
}

}  // namespace

std::string without_blanks(std::string_view text) {
  std::string dense(text);
  std::erase(dense, ' ');
  return dense;
}

bool AcceptedEntry::covers(std::string_view id, const Kernel* names, std::string_view quote) const {
  if (id != what || without_blanks(quote).find(source) == std::string::npos) return false;
  if (kernel.empty() || kernel == "*") return true;
  if (names == nullptr) return false;
  return std::ranges::any_of(name_forms(*names), [&](const std::string& name) {
    return glob_matches(kernel, without_blanks(safe_text(name)));
  });
}

std::vector<AcceptedEntry> parse_accepted(std::string_view text, std::string_view file_name) {
  std::string plain(text);
  replace_all(plain, "\xEF\xBB\xBF", "");  // byte order marks, also where files were joined
  replace_all(plain, "\xC2\xA0", " ");     // no-break spaces, pasted from a web page
  std::ranges::replace(plain, '\t', ' ');

  std::vector<AcceptedEntry> entries;
  Lines lines(plain);
  while (const std::optional<std::string_view> next = lines.next()) {
    const std::string_view whole = *next;
    const std::size_t number = lines.number();
    const auto refuse = [&](std::string_view problem) {
      throw CompareError(fmt::format("{}, line {}: {}", file_name, number, problem));
    };
    if (whole.find('\0') != std::string_view::npos || whole.starts_with("\xFF\xFE") ||
        whole.starts_with("\xFE\xFF")) {
      refuse("the file is UTF-16, or not text; save it as UTF-8");
    }
    const std::string_view line = trimmed(whole.substr(0, whole.find(" #")));
    if (line.empty() || line.starts_with('#')) continue;
    AcceptedEntry entry{.line = number};
    if (const std::string problem = parse_entry(line, entry); !problem.empty()) refuse(problem);
    entries.push_back(std::move(entry));
  }
  return entries;
}

std::vector<AcceptedEntry> read_accepted(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(kLargestFile + 1, '\0');
  if (file) file.read(text.data(), std::ssize(text));
  if (!file.is_open() || file.bad()) {
    throw CompareError(
        fmt::format("cannot read {}: {}", path.string(), std::generic_category().message(errno)));
  }
  text.resize(file.gcount());
  if (text.size() > kLargestFile) {
    throw CompareError(
        fmt::format("{} is too large for a list of accepted changes", path.string()));
  }
  return parse_accepted(text, path.string());
}

std::string line_to_accept(std::string_view id, const Kernel* names) {
  if (names == nullptr) return std::string(id);
  // Labels depend on a run's other kernels, so the name lasts longer.
  std::string pattern = safe_text(qualified_name(stable_name(*names)));
  std::ranges::replace(pattern, '|', '*');
  std::ranges::replace(pattern, '#', '*');
  return fmt::format("{} {}", id, pattern);
}

}  // namespace gprof::analyzer::compare
