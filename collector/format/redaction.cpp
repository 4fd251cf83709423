#include "collector/format/redaction.h"

#include <algorithm>
#include <array>

#include "collector/format/secret_words.h"

namespace gprof::format {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::string_view kWordLetters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
constexpr std::string_view kBlanks = " \t\r\n";
constexpr std::string_view kUrlEnds = " \t\r\n\"<>";
constexpr std::string_view kValueEnds = " \t\r\n\"'";
// What follows one of these is secret, up to the end of the URL or the key.
constexpr std::array<std::string_view, 4> kSecretPaths = {
    "hooks.slack.com/services/", "discord.com/api/webhooks/", "api.telegram.org/bot",
    "webhook.office.com/"};
constexpr std::string_view kPrivateKey = "PRIVATE KEY-----";

// These two give the text's size if there is none.
std::size_t first_of(std::string_view text, std::string_view letters, std::size_t from) {
  return std::min(text.find_first_of(letters, from), text.size());
}
std::size_t first_not_of(std::string_view text, std::string_view letters, std::size_t from) {
  return std::min(text.find_first_not_of(letters, from), text.size());
}

// Builds a copy of a text with some stretches replaced, from left to right.
class Redacted {
 public:
  explicit Redacted(std::string_view text) : text_(text) {}

  void hide(std::size_t start, std::size_t end) {
    result_.append(text_.substr(copied_, start - copied_)).append(kRedacted);
    copied_ = end;
  }
  std::string finish() { return std::move(result_.append(text_.substr(copied_))); }

 private:
  std::string_view text_;
  std::string result_;
  std::size_t copied_ = 0;
};

// Where the user and password end in what follows "://". A password may hold a raw slash or @.
std::size_t end_of_credentials(std::string_view url) {
  const std::string_view authority = url.substr(0, url.find_first_of("/?#"));
  const std::size_t colon = authority.find(':');
  const bool has_password = colon != kNowhere && !authority.starts_with('[') &&
                            authority.find_first_not_of("0123456789,;'", colon + 1) != kNowhere;
  const std::size_t at = authority.rfind('@');
  return at == kNowhere && has_password ? url.find('@') : at;
}

// The user goes too, since a token often stands in its place.
std::string without_url_credentials(std::string_view text) {
  constexpr std::string_view kAfterScheme = "://";
  Redacted result(text);
  for (std::size_t at = text.find(kAfterScheme); at != kNowhere;) {
    const std::size_t start = at + kAfterScheme.size();
    at = text.find(kAfterScheme, start);
    std::string_view url = text.substr(start, at - start);
    url = url.substr(0, url.find_first_of(kUrlEnds));
    if (const std::size_t end = end_of_credentials(url); end != kNowhere) {
      result.hide(start, start + end);
      continue;
    }
    for (const std::string_view path : kSecretPaths) {
      const std::size_t found = url.find(path);
      if (found == kNowhere) continue;
      result.hide(start + found + path.size(), start + first_of(url, "'", found));
      break;
    }
  }
  return result.finish();
}

bool is_option(std::string_view word) {
  return word.starts_with("--") || (word.size() == 2 && word.front() == '-');
}

bool is_secret_value(std::string_view name, std::string_view value) {
  const bool is_login = name == "-u" || name.ends_with("-user") || name == "--login";
  const std::size_t colon = value.find(':');
  const bool has_password = colon != kNowhere && !value.substr(colon).starts_with("://") &&
                            value.find_first_not_of("0123456789:") != kNowhere;
  return (is_login && has_password) || is_named_secret(name, value) ||
         is_hexadecimal_key(name, value);
}

using SecretTest = bool (*)(std::string_view name, std::string_view value);

struct Value {
  std::size_t start = 0;
  std::size_t end = 0;  // equal to `start` if there is none
};

// The value after the name that ends at `at`: name=value, "name": "value" or --name value.
Value value_after(std::string_view text, std::string_view name, std::size_t at,
                  SecretTest is_secret) {
  // Beyond this, a value is followed only once its name is known to be a secret's.
  constexpr std::size_t kLookAhead = 256;
  const std::string_view near = text.substr(0, at + kLookAhead);
  std::size_t start = first_not_of(near, " \t", first_not_of(near, "\\\"']", at));
  const bool is_assigned = start < near.size() && (text[start] == '=' || text[start] == ':') &&
                           !text.substr(start).starts_with("://") &&
                           !text.substr(start).starts_with("::");
  if (is_assigned) {
    // In a shell, NAME= before a blank is empty.
    const bool may_skip_blanks = text[start] == ':' || start > at;
    start = may_skip_blanks ? first_not_of(near, " \t", start + 1) : start + 1;
  } else {
    const bool takes_value = name.starts_with('-') || name == "Bearer";
    start = first_not_of(near, " \t", at);
    if (!takes_value || start == at) return {};
    if (is_option(near.substr(start, first_of(near, kBlanks, start) - start))) return {};
  }

  std::string_view ends = kValueEnds;
  const std::size_t quote = first_not_of(near, "\\[", start);
  const bool is_quoted = quote < near.size() && (text[quote] == '"' || text[quote] == '\'');
  const char before = at > name.size() ? text[at - name.size() - 1] : ' ';
  if (is_quoted) {
    ends = text.substr(quote, 1);
    start = quote + 1;
  } else if (before == '?' || before == '&') {
    ends = " \t\r\n\"'&";
  } else if (name.ends_with("uthorization") || name.ends_with("ookie")) {
    ends = "\r\n\"'";  // a header, whose value has several words
  }
  if (!is_secret(name, near.substr(start, first_of(near, ends, start) - start))) return {};
  std::size_t end = first_of(text, ends, start);
  while (is_quoted && quote == start - 1 && text[quote - 1] != '\\' && end < text.size() &&
         text[end - 1] == '\\') {
    end = first_of(text, ends, end + 1);
  }
  return {start, end};
}

std::string without_secret_words(std::string_view text, SecretTest is_secret) {
  constexpr std::size_t kLongestName = 256;
  Redacted result(text);
  std::size_t name = 0;  // where it starts; it may have dots, as --wandb.key does
  for (std::size_t at = first_of(text, kWordLetters, 0); at < text.size();) {
    std::size_t end = first_not_of(text, kWordLetters, at);
    const std::string_view word = text.substr(at, end - at);
    if (at == 0 || text[at - 1] != '.' || at - name > kLongestName) name = at;
    if (looks_like_token(word)) {
      // Some go on in parts with dots between them, or in base 64.
      const bool is_in_path = at > 0 && text[at - 1] == '/';
      const std::string letters = std::string(kWordLetters) + (is_in_path ? "" : ".+/=");
      end = first_not_of(text, letters, end);
      result.hide(at, end);
    } else if (const Value value = value_after(text, text.substr(name, end - name), end, is_secret);
               value.end > value.start) {
      result.hide(value.start, value.end);
      end = value.end;
    }
    at = first_of(text, kWordLetters, end);
  }
  return result.finish();
}

std::string without_secrets(std::string_view text, SecretTest is_secret) {
  const std::size_t key = text.find(kPrivateKey);
  if (key == kNowhere) return without_secret_words(without_url_credentials(text), is_secret);
  const std::string_view before_key = text.substr(0, key + kPrivateKey.size());
  return without_secret_words(without_url_credentials(before_key), is_secret).append(kRedacted);
}

// A value that is an argument, or the rest of one, may hold blanks and quotes.
std::string redact_argument(std::string_view before, std::string_view argument) {
  const std::string name_letters = std::string(kWordLetters) + ".+";
  const bool follows_option =
      before.starts_with('-') && before.find_first_not_of(name_letters) == kNowhere;
  if (!is_option(argument) && is_secret_value(follows_option ? before : "", argument)) {
    return std::string(kRedacted);
  }
  const std::size_t sign = first_not_of(argument, name_letters, 0);
  if (argument.substr(sign).starts_with('=') &&
      is_secret_value(argument.substr(0, sign), argument.substr(sign + 1))) {
    return std::string(argument.substr(0, sign + 1)).append(kRedacted);
  }
  return redact_text(argument);
}

}  // namespace

std::vector<std::string> redact_arguments(std::vector<std::string> arguments) {
  // From the end, so that each sees the one before it as it was given.
  for (std::size_t at = arguments.size(); at-- > 0;) {
    arguments[at] = redact_argument(at > 0 ? arguments[at - 1] : "", arguments[at]);
  }
  return arguments;
}

std::string redact_text(std::string_view text) {
  return without_secrets(text, is_secret_value);
}

std::string redact_code(std::string_view line) {
  Redacted result(line);
  for (std::size_t open = first_of(line, "\"'", 0); open < line.size();) {
    const std::size_t close = first_of(line, line.substr(open, 1), open + 1);
    // The name before it, as in password = "X", "token": "X" or set_api_key("X").
    const std::size_t name_end = line.substr(0, open).find_last_not_of(" =:(]\"'") + 1;
    const std::size_t name = line.substr(0, name_end).find_last_not_of(kWordLetters) + 1;
    const std::string_view word = line.substr(name, name_end - name);
    const std::string_view value = line.substr(open + 1, close - open - 1);
    if (is_named_secret(word, value) || is_hexadecimal_key(word, value))
      result.hide(open + 1, close);
    open = first_of(line, "\"'", close + 1);
  }
  return redact_label(result.finish());
}

std::string redact_label(std::string_view text) {
  // A run can have millions of labels.
  if (!may_hold_secret_words(text)) return without_url_credentials(text);
  return without_secrets(text, is_secret_in_label);
}

}  // namespace gprof::format
