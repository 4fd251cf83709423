// Finds the passwords that a command gives to short options, whose one letter tells little.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace gprof::format {

// Both return parts of what they are given, from left to right.
std::vector<std::string_view> passwords_among(std::span<const std::string_view> arguments);

// For a shell's command, or a line of source with a command or its words in quotes.
std::vector<std::string_view> passwords_in_command(std::string_view text);

}  // namespace gprof::format
