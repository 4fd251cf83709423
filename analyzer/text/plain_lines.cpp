#include "analyzer/text/plain_lines.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "collector/format/error.h"
#include "collector/format/file.h"

namespace gprof::analyzer {
namespace {

// Null for an encoding of single bytes. With no mark, the first letter is taken to be ASCII.
const char* wide_encoding_of(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32";
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return "UTF-16";
  if (bytes.size() < 2 || (bytes[0] == 0) == (bytes[1] == 0)) return nullptr;
  return bytes[0] == 0 ? "UTF-16BE" : "UTF-16LE";
}

std::string as_utf8(std::string bytes, const char* encoding, const std::string& file) {
  iconv_t opened = ::iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    throw format::TraceError(
        fmt::format("{} is in {}, which this system can't convert", file, encoding));
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, ::iconv_close);
  std::string text(bytes.size() / 2 * 3, '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  // A last character that is cut short, which is EINVAL, is left out.
  const bool invalid = ::iconv(opened, &from, &unread, &to, &room) == SIZE_MAX && errno == EILSEQ;
  text.resize(text.size() - room);
  if (invalid) {
    throw format::TraceError(
        fmt::format("{}, line {}: this is not a gprof-cuda trace, nor valid {} text", file,
                    std::ranges::count(text, '\n') + 1, encoding));
  }
  return text;
}

// Text that was copied from a web page has no-break spaces for its blanks.
void make_blanks_plain(std::string& text) {
  for (const std::string_view space : {"\u00a0", "\u202f"}) {
    std::size_t from = text.find(space);
    if (from == std::string::npos) continue;
    std::size_t to = from;
    while (from < text.size()) {
      const bool is_space = std::string_view(text).substr(from).starts_with(space);
      text[to++] = is_space ? ' ' : text[from];
      from += is_space ? space.size() : 1;
    }
    text.resize(to);
  }
}

char small_letter(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

}  // namespace

std::string read_text(const std::filesystem::path& path, std::size_t most_bytes) {
  const format::File file(path, O_RDONLY);
  if (!file.is_regular()) throw format::TraceError(path.string() + " is not a regular file");
  std::string text = file.read_at(0, std::min<std::uint64_t>(file.size(), most_bytes));
  if (const char* encoding = wide_encoding_of(text)) {
    text = as_utf8(std::move(text), encoding, path.string());
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::string_view rest = text;
  while (rest.starts_with(kByteOrderMark)) rest.remove_prefix(kByteOrderMark.size());
  text.erase(0, text.size() - rest.size());
  make_blanks_plain(text);
  return text;
}

std::optional<std::string_view> Lines::next() {
  if (rest_.empty()) return std::nullopt;
  const auto is_end = [](char letter) { return letter == '\n' || letter == '\r'; };
  const std::string_view line(rest_.begin(), std::ranges::find_if(rest_, is_end));
  rest_.remove_prefix(line.size());
  lacks_end_ = rest_.empty();
  if (!lacks_end_) rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
  ++number_;
  return line;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

std::string lower_case(std::string_view text) {
  std::string small(text);
  std::ranges::transform(small, small.begin(), small_letter);
  return small;
}

bool same_letters(std::string_view one, std::string_view other) {
  return std::ranges::equal(one, other, {}, small_letter, small_letter);
}

bool begins_with_letters(std::string_view text, std::string_view start) {
  return same_letters(text.substr(0, start.size()), start);
}

}  // namespace gprof::analyzer
