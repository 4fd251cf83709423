#include "collector/format/secret_words.h"

#include <algorithm>
#include <string>
#include <vector>

namespace gprof::format {
namespace {

// Each list is of words with one blank between them.
constexpr std::string_view kAlwaysSecret =
    "password passwords passwd passphrase passcode secret secrets credential credentials creds "
    "apikey apikeys accesskey secretkey privatekey authkey authorization cookie cookies";
constexpr std::string_view kSecretAsLastWord = "token jwt bearer";
// These also name counts and switches, as in --pass 2.
constexpr std::string_view kSecretUnlessNumber = "key keys pass pwd pw pat auth sig signature sas";
// As in --password-file: the value says where the secret is, or what it is like.
constexpr std::string_view kAboutSecret =
    "file files path dir folder env var name len length size bits type mode stdin count url";
// As in --eos-token and --sort-key: the word before shows another meaning.
constexpr std::string_view kOtherMeaning =
    "eos bos pad unk sep cls mask stop start end special image placeholder per max min num first "
    "last next sort cache input output text label json column data dataset metric prompt group "
    "primary partition forward backward render compiler kernel";
// As in api_key and HF_TOKEN: the word leaves no doubt about what kind of key or token it is.
constexpr std::string_view kTellingWords =
    "api access auth bearer jwt private refresh hf hub github gh wandb pwd";
constexpr std::string_view kSwitchValues = "true false yes no on off none null";
constexpr std::string_view kHashNames =
    "revision rev commit hash sha sha1 sha256 md5 checksum digest id uuid seed version ref";
constexpr std::string_view kTokenPrefixes =
    "hf_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- sk- sk_live_ sk_test_ rk_live_ xoxb- xoxp- "
    "xoxa- xoxs- xapp- AKIA ASIA AIza nvapi- pypi- npm_ gsk_ r8_ dapi dckr_pat_ wandb_v1_ eyJ";
// Of values that mix letters and digits, as passwords do.
constexpr std::string_view kTermsOfTheField =
    "fp bf tf int uint float bfloat half single double mixed complex nvfp mxfp bit bits sm compute "
    "cuda gpu gpus cpu host device node rank tesla rtx dgx gh gb debug batch normal default run "
    "test train val eval exp step epoch stage phase level layer layers block conv fc norm model "
    "kernel stream case config mode version python utf iso latin sha base small medium large "
    "resnet resnext vgg densenet mobilenet efficientnet unet vit bert gpt llama qwen yolov cifar "
    "imagenet";
constexpr std::string_view kSigningIn = "login signin connect authenticate";

constexpr std::size_t kShortestToken = 20;
constexpr std::size_t kShortestRandomWord = 32;

// Not <cctype>, whose answers depend on the locale.
bool is_lower(char letter) {
  return letter >= 'a' && letter <= 'z';
}
bool is_upper(char letter) {
  return letter >= 'A' && letter <= 'Z';
}
bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

template <class Test>
bool any_in(std::string_view list, const Test& test) {
  for (std::size_t at = 0, end = 0; at < list.size(); at = end + 1) {
    end = std::min(list.find(' ', at), list.size());
    if (test(list.substr(at, end - at))) return true;
  }
  return false;
}

bool is_in(std::string_view list, std::string_view word) {
  return any_in(list, [&](std::string_view entry) { return entry == word; });
}

// Also finds the last word of a name that has no breaks, such as PGPASSWORD.
bool ends_in(std::string_view list, std::string_view word) {
  return any_in(list, [&](std::string_view entry) { return word.ends_with(entry); });
}

// In lower case, and without digits.
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words;
  char before = 0;
  for (const char letter : name) {
    if (is_lower(letter) || is_upper(letter)) {
      if (!is_upper(before) && (!is_lower(before) || is_upper(letter))) words.emplace_back();
      words.back() += is_upper(letter) ? static_cast<char>(letter - 'A' + 'a') : letter;
    }
    before = letter;
  }
  return words;
}

bool is_switch_value(std::string_view value) {
  constexpr std::size_t kLongest = 5;
  if (value.size() > kLongest || std::ranges::any_of(value, is_digit)) return false;
  const std::vector<std::string> words = words_of(value);
  return words.size() == 1 && is_in(kSwitchValues, words.front());
}

// Names change between lower case, upper case and digits at every few letters; random text at most.
bool is_random(std::string_view word) {
  const auto kind = [](char letter) { return is_lower(letter) ? 1 : is_upper(letter) ? 2 : 3; };
  std::size_t changes = 0;
  for (std::size_t at = 1; at < word.size(); ++at) changes += kind(word[at]) != kind(word[at - 1]);
  const auto breaks = std::ranges::count(word, '_') + std::ranges::count(word, '-');
  const std::size_t tenths = word.size() < kShortestRandomWord ? 5 : 4;
  return changes * 10 >= word.size() * tenths && breaks * 12 <= std::ssize(word) &&
         std::ranges::count_if(word, is_upper) * 5 >= std::ssize(word) &&
         std::ranges::count_if(word, is_lower) * 5 >= std::ssize(word);
}

// An option, a path, a variable or a pattern, whatever its letters.
bool has_plain_form(std::string_view value) {
  constexpr std::size_t kLongestEnding = 12;
  const std::size_t dot = value.rfind('.');
  const std::string_view ending = dot == value.npos ? "" : value.substr(dot + 1);
  const auto is_in_ending = [](char letter) { return is_lower(letter) || is_digit(letter); };
  return value.find_first_of("-/.~$%<") == 0 ||
         value.find_first_of(" \t\n[](){}|\\") != value.npos ||
         (!ending.empty() && ending.size() < kLongestEnding && is_lower(ending[0]) &&
          std::ranges::all_of(ending, is_in_ending));
}

bool has_password_sign(std::string_view value) {
  return value.find_first_of("!@#$&^") != value.npos;
}

}  // namespace

bool is_plain_value(std::string_view value) {
  constexpr std::size_t kLongestPort = 5;
  if (value.empty() || has_plain_form(value)) return true;
  if (has_password_sign(value)) return false;
  if (std::ranges::all_of(value, is_digit)) return value.size() <= kLongestPort;
  const auto is_term = [](const std::string& word) { return is_in(kTermsOfTheField, word); };
  return value.find_first_of("/:=,") != value.npos ||
         value.find_first_not_of("0123456789.+-_ex") == value.npos ||
         std::ranges::any_of(words_of(value), is_term);
}

bool may_be_password(std::string_view value) {
  constexpr std::size_t kShortest = 6;
  const auto letters =
      std::ranges::count_if(value, is_lower) + std::ranges::count_if(value, is_upper);
  return value.size() >= kShortest && letters >= 3 && std::ranges::any_of(value, is_digit) &&
         !is_plain_value(value);
}

bool looks_like_password(std::string_view value) {
  constexpr std::size_t kShortest = 8;
  constexpr std::size_t kShortestWithoutSign = 16;
  if (value.size() < kShortest || has_plain_form(value) || !std::ranges::any_of(value, is_digit))
    return false;
  if (value.size() >= kShortestWithoutSign && is_random(value) && !is_plain_value(value))
    return true;
  return has_password_sign(value) && value.find_first_of("/:") == value.npos &&
         std::ranges::any_of(value, is_lower) && std::ranges::any_of(value, is_upper);
}

bool tells_of_secret(std::string_view name) {
  const std::vector<std::string> words = words_of(name);
  return !words.empty() && (is_in(kSigningIn, words.back()) || is_secret_in_label(name, "x"));
}

bool is_named_secret(std::string_view name, std::string_view value) {
  std::vector<std::string> words = words_of(name);
  if (words.size() > 1 && is_in("value string str", words.back())) words.pop_back();
  if (words.empty() || value.find_first_not_of("([{") == value.npos || is_switch_value(value))
    return false;
  const std::string& last = words.back();
  if (words.front() == "no" || is_in(kAboutSecret, last)) return false;
  const auto is_secret = [](const std::string& word) { return ends_in(kAlwaysSecret, word); };
  if (std::ranges::any_of(words, is_secret)) return true;

  const std::string before = words.size() > 1 ? words[words.size() - 2] : "";
  if (is_in(kOtherMeaning, before)) return false;
  if (ends_in(kSecretAsLastWord, last)) return true;
  if (last == "tokens") return is_in("api access auth", before);
  const bool is_small_number = value.size() <= 3 && std::ranges::all_of(value, is_digit);
  return is_in(kSecretUnlessNumber, last) && !is_small_number && name != "PWD";
}

bool is_secret_in_label(std::string_view name, std::string_view value) {
  if (!is_named_secret(name, value)) return false;
  const auto tells = [](const std::string& word) {
    return ends_in(kAlwaysSecret, word) || is_in(kTellingWords, word);
  };
  constexpr std::size_t kShortestOpaque = 12;
  const bool is_opaque = value.size() >= kShortestOpaque && std::ranges::any_of(value, is_digit) &&
                         !std::ranges::all_of(value, is_digit) &&
                         value.find_first_of("._") == value.npos;
  return is_opaque || name.starts_with('-') || std::ranges::any_of(words_of(name), tells);
}

bool may_hold_secret_words(std::string_view text) {
  std::string lower(text);
  std::size_t run = 0;
  for (char& letter : lower) {
    if (is_upper(letter)) letter = static_cast<char>(letter - 'A' + 'a');
    run = is_lower(letter) || is_digit(letter) || letter == '_' || letter == '-' ? run + 1 : 0;
    if (run == kShortestToken) return true;
  }
  const auto occurs = [&](std::string_view word) { return lower.find(word) != std::string::npos; };
  return any_in(kAlwaysSecret, occurs) || any_in(kSecretAsLastWord, occurs) ||
         any_in(kSecretUnlessNumber, occurs);
}

bool looks_like_token(std::string_view word) {
  if (word.size() < kShortestToken || word.starts_with("_Z")) return false;
  const auto has_prefix = [&](std::string_view prefix) {
    if (!word.starts_with(prefix)) return false;
    // A token has a long unbroken stretch, where hf_model_for_the_test has none.
    constexpr std::size_t kShortestStretch = 16;
    const std::string_view rest = word.substr(prefix.size());
    std::size_t stretch = 0;
    for (const char letter : rest) {
      stretch = letter == '_' || letter == '-' ? 0 : stretch + 1;
      if (stretch == kShortestStretch) return true;
    }
    return std::ranges::any_of(rest, is_upper) && std::ranges::any_of(rest, is_digit) &&
           prefix != "hf_";
  };
  return any_in(kTokenPrefixes, has_prefix) ||
         (word.size() >= kShortestRandomWord && is_random(word));
}

bool is_hexadecimal_key(std::string_view name, std::string_view value) {
  if (value.size() < kShortestRandomWord || std::ranges::all_of(value, is_digit) ||
      value.find_first_not_of("0123456789abcdefABCDEF") != std::string_view::npos) {
    return false;
  }
  const std::vector<std::string> words = words_of(name);
  return words.empty() || !is_in(kHashNames, words.back());
}

}  // namespace gprof::format
