#include "collector/format/redaction.h"

#include <algorithm>
#include <array>
#include <memory>

#include "collector/format/secret_options.h"
#include "collector/format/secret_words.h"

namespace gprof::format {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::string_view kWordLetters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
constexpr std::string_view kCapitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ_";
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

  // One that begins within the last is joined to it.
  void hide(std::size_t start, std::size_t end) {
    if (start < copied_) {
      copied_ = std::max(copied_, end);
      return;
    }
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
    if (looks_like_token(word) && !text.substr(end).starts_with('(')) {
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

std::string without_passwords(std::string_view command) {
  Redacted result(command);
  for (const std::string_view password : passwords_in_command(command)) {
    const std::size_t start = password.data() - command.data();
    result.hide(start, start + password.size());
  }
  return result.finish();
}

// As in password = "X", "token": b"X", key: str = "X" or set_api_key("X").
std::string_view name_before_text(std::string_view code) {
  constexpr std::size_t kMostSkipped = 3;
  std::string_view name;
  for (std::size_t skipped = 0; skipped <= kMostSkipped; ++skipped) {
    if (code.ends_with("[] = ")) code.remove_suffix(std::string_view("[] = ").size());
    code = code.substr(0, code.find_last_not_of(" =:({]\"'") + 1);
    name = code.substr(code.find_last_not_of(kWordLetters) + 1);
    const bool is_prefix = name.size() <= 2 && name.find_first_not_of("bfruBFRUL8") == kNowhere;
    if (name.empty() || !(is_prefix || name == "str" || name == "or")) break;
    code.remove_suffix(name.size());
  }
  return name;
}

// Where the first name that tells of a secret ends.
std::size_t end_of_telling_name(std::string_view code) {
  for (std::size_t at = first_of(code, kWordLetters, 0); at < code.size();) {
    const std::size_t end = first_not_of(code, kWordLetters, at);
    if (tells_of_secret(code.substr(at, end - at))) return end;
    at = first_of(code, kWordLetters, end);
  }
  return kNowhere;
}

bool is_secret_text(std::string_view before, std::string_view text, std::string_view after,
                    bool line_tells) {
  constexpr std::size_t kLookBack = 256;
  const std::string_view name =
      name_before_text(before.substr(before.size() - std::min(before.size(), kLookBack)));
  if (is_named_secret(name, text) || is_hexadecimal_key(name, text)) return true;
  const bool is_key = after.starts_with(':') || (after.starts_with(']') && before.ends_with('['));
  if (is_key || text.empty()) return false;
  // A password follows a user or a host, and "flash_attention_2" is none.
  const bool may_be_one = (before.ends_with(',') || before.ends_with(", ")) &&
                          text.find_first_of("_-") == kNowhere && may_be_password(text);
  if (may_be_one || looks_like_password(text)) return true;
  // Such as "--token" and "HF_TOKEN".
  const bool is_name =
      (text.starts_with("--") || text.find('_') != kNowhere) &&
      text.find_first_not_of(text[0] == '-' ? kWordLetters : kCapitals) == kNowhere;
  return line_tells && !is_name;
}

}  // namespace

std::vector<std::string> redact_arguments(std::vector<std::string> arguments) {
  const std::vector<std::string> given = arguments;
  const std::vector<std::string_view> words(given.begin(), given.end());
  std::size_t holder = 0;
  for (const std::string_view password : passwords_among(words)) {
    // Each is the end of another argument.
    while (std::to_address(words[holder].end()) != std::to_address(password.end())) ++holder;
    arguments[holder].replace(words[holder].size() - password.size(), kNowhere, kRedacted);
  }
  // From the end, so that each sees the one before it as it was given.
  for (std::size_t at = arguments.size(); at-- > 0;) {
    arguments[at] = redact_argument(at > 0 ? arguments[at - 1] : "", arguments[at]);
  }
  return arguments;
}

std::string redact_text(std::string_view text) {
  return without_secrets(without_passwords(text), is_secret_value);
}

std::string redact_code(std::string_view line) {
  constexpr std::string_view kQuotesAndComments = "\"'#/";
  const bool tells = end_of_telling_name(line) != kNowhere;
  Redacted result(line);
  bool is_in_comment = false;
  for (std::size_t open = first_of(line, kQuotesAndComments, 0); open < line.size();) {
    std::size_t close = open;
    const bool is_apostrophe = is_in_comment && kWordLetters.find(line[open - 1]) != kNowhere;
    if (line[open] == '"' || (line[open] == '\'' && !is_apostrophe)) {
      for (++close; close < line.size() && line[close] != line[open];)
        close = std::min(close + (line[close] == '\\' ? 2 : 1), line.size());
      if (is_secret_text(line.substr(0, open), line.substr(open + 1, close - open - 1),
                         line.substr(std::min(close + 1, line.size())), tells)) {
        result.hide(open + 1, close);
      }
    } else if (!is_in_comment &&
               (line[open] == '#' || line.substr(open + 1).find_first_of("/*") == 0)) {
      is_in_comment = true;
      const std::size_t end = tells ? end_of_telling_name(line.substr(open)) : kNowhere;
      if (end < line.size() - open - 1) {
        result.hide(open + end + 1, line.size());
        break;
      }
    }
    open = first_of(line, kQuotesAndComments, close + 1);
  }
  return redact_label(without_passwords(result.finish()));
}

std::string redact_label(std::string_view text) {
  // A run can have millions of labels.
  if (!may_hold_secret_words(text)) return without_url_credentials(text);
  return without_secrets(text, is_secret_in_label);
}

}  // namespace gprof::format
