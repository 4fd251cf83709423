#include "collector/format/secret_options.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "collector/format/secret_words.h"

namespace gprof::format {
namespace {

// Programs, and the option by which each takes a password. Many have a command "login".
constexpr auto kPasswordOptions = std::to_array<std::pair<std::string_view, std::string_view>>({
    {" login sshpass twine mysql mysqladmin mysqldump mysqlimport mariadb mariadb-dump mongo "
     "mongosh mongodump mongoexport mongoimport mongorestore cqlsh cypher-shell 7z 7za rar unrar ",
     "-p"},
    {" bcp sqlcmd ipmitool mosquitto_pub mosquitto_sub unzip zip ", "-P"},
    {" redis-cli valkey-cli ", "-a"},
    {" ldapadd ldapmodify ldapsearch ldapwhoami ", "-w"},
    {" openssl ", "-k"},
});

std::string_view password_option_of(std::string_view program) {
  const std::string name = ' ' + std::string(program.substr(program.rfind('/') + 1)) + ' ';
  if (std::ranges::count(name, ' ') > 2) return {};
  for (const auto& [programs, option] : kPasswordOptions) {
    if (programs.find(name) != programs.npos) return option;
  }
  return {};
}

// As in -u ann -p swordfish, and unlike python -u train.py -p fast.
bool has_user_near(std::span<const std::string_view> arguments, std::size_t at) {
  constexpr std::size_t kReach = 4;
  for (std::size_t near = at - std::min(at, kReach);
       near <= at + kReach && near + 1 < arguments.size(); ++near) {
    const std::string_view option = arguments[near];
    if (option.starts_with("--user=") || option.starts_with("--username=")) return true;
    if ((option == "-u" || option == "-U" || option == "--user" || option == "--username") &&
        !is_plain_value(arguments[near + 1].substr(0, arguments[near + 1].find('@')))) {
      return true;
    }
  }
  return false;
}

// As curl and smbclient take them: ann:X and ann%X.
bool is_user_with_password(std::string_view value) {
  const std::size_t sign = value.find_first_of(":%");
  return sign != value.npos && sign > 0 && !value.substr(sign).starts_with("://") &&
         value.find('=') > sign && value.find_first_not_of("0123456789:") != value.npos;
}

bool is_password_by_look(std::span<const std::string_view> arguments, std::size_t at,
                         std::string_view value) {
  if (looks_like_password(value)) return true;
  const char letter = arguments[at][1];
  return (letter == 'p' || letter == 'P') &&
         (may_be_password(value) || (!is_plain_value(value) && has_user_near(arguments, at)));
}

}  // namespace

std::vector<std::string_view> passwords_among(std::span<const std::string_view> arguments) {
  std::vector<std::string_view> passwords;
  std::string_view awaited;  // only once, since sshpass -p X goes on with ssh -p 22
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const std::string_view word = arguments[at];
    if (word.size() < 2 || word[0] != '-' || word[1] == '-') {
      if (const std::string_view option = password_option_of(word); !option.empty())
        awaited = option;
      continue;
    }
    const std::string_view option = word.substr(0, 2);
    const bool is_apart = word.size() == 2;
    const bool has_sign = !is_apart && word[2] == '=';
    std::string_view value = word.substr(has_sign ? 3 : 2);
    if (is_apart && at + 1 < arguments.size()) value = arguments[at + 1];
    if (value.empty() || (is_apart && value.starts_with('-') && value.size() <= 2)) continue;
    if (option == awaited || ((option == "-u" || option == "-U") && is_user_with_password(value)) ||
        ((is_apart || has_sign) && is_password_by_look(arguments, at, value))) {
      passwords.push_back(value);
      if (option == awaited) awaited = {};
      if (is_apart) ++at;
    }
  }
  return passwords;
}

std::vector<std::string_view> passwords_in_command(std::string_view text) {
  std::vector<std::string_view> passwords;
  std::vector<std::string_view> words;
  const auto add = [&](const std::vector<std::string_view>& found) {
    passwords.insert(passwords.end(), found.begin(), found.end());
  };
  if (text.find('-') == text.npos) return passwords;
  for (std::size_t at = 0; (at = text.find_first_not_of(" \t\r\n", at)) != text.npos;) {
    const bool is_quoted = text[at] == '"' || text[at] == '\'';
    const std::string_view ends = is_quoted ? text.substr(at++, 1) : " \t\r\n\"'";
    const std::size_t end = std::min(text.find_first_of(ends, at), text.size());
    const std::string_view word = text.substr(at, end - at);
    at = is_quoted ? end + 1 : end;
    // A word in quotes lacks its own kind of them, so this goes at most two deep.
    if (is_quoted) add(passwords_in_command(word));
    if (word != ",") words.push_back(word);
    if (!is_quoted && (word == "&&" || word == "|" || word.ends_with(';')))
      add(passwords_among(std::exchange(words, {})));
  }
  add(passwords_among(words));
  std::ranges::sort(passwords, {}, [](std::string_view part) { return part.data(); });
  return passwords;
}

}  // namespace gprof::format
