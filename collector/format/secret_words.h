// Tells a secret by its name, or by its own look.
#pragma once

#include <string_view>

namespace gprof::format {

// Whether `value` must be hidden when an option, variable or key called `name` has it. It may be
// spelled --api-key, API_KEY or apiKey.
bool is_named_secret(std::string_view name, std::string_view value);

// The same for text that the program makes up, where "token: 17" and "key=fc1" are no secrets.
bool is_secret_in_label(std::string_view name, std::string_view value);

// A quick look. If false, the text has neither a name that suggests a secret nor a token.
bool may_hold_secret_words(std::string_view text);

// Whether this run of letters, digits, dashes and underscores is a token, whatever its name.
bool looks_like_token(std::string_view word);

// Whether a whole value is plainly no password: a short number, a path, a list, a pattern, several
// words, or a term such as float32.
bool is_plain_value(std::string_view value);

// Whether it looks like hunter2. So do some names, so this takes another hint too.
bool may_be_password(std::string_view value);

// Whether it looks like nothing else, as Tr0ub4dor&3 does.
bool looks_like_password(std::string_view value);

// Whether code that uses this name is handling a secret, as with password, api_key or login.
bool tells_of_secret(std::string_view name);

// Whether a whole value is a long hexadecimal number that `name` does not show to be a hash or id.
bool is_hexadecimal_key(std::string_view name, std::string_view value);

}  // namespace gprof::format
