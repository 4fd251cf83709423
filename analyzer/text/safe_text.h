// Text from the profiled program, made fit to show.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gprof::analyzer {

// Valid UTF-8 on one line. Control, direction and invisible characters, and bytes that are not
// UTF-8, become visible escapes such as \n, \x1b and \u202e. Markup is left as it is: a GUI must
// show the result as plain text. Applying it twice changes nothing.
std::string safe_text(std::string_view bytes);

// The rest take safe text, and count terminal columns.
std::size_t display_width(std::string_view text);

std::string elide_end(std::string_view text, std::size_t width);
std::string elide_middle(std::string_view text, std::size_t width);

// Breaks at blanks, and inside a word only if it is longer than a line.
std::vector<std::string> wrap(std::string_view text, std::size_t width);

// "a, b, c and 4 more".
std::string list_some(const std::vector<std::string>& items, std::size_t most);
// "a, b and c".
std::string list_all(const std::vector<std::string>& items);

}  // namespace gprof::analyzer
