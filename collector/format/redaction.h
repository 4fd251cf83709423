// Takes tokens, passwords and URL credentials out of a command line or a label. Doing so twice
// changes nothing.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gprof::format {

// Stands where a secret was.
inline constexpr std::string_view kRedacted = "REDACTED";

std::vector<std::string> redact_arguments(std::vector<std::string> arguments);

// For a command that is one string, or a message that may quote one.
std::string redact_text(std::string_view text);

// For NVTX text. Labels must stay distinct, so it takes more to count as a secret there.
std::string redact_label(std::string_view text);

// For a line of source, where `key = self.key(x)` is no secret, and a text in quotes may be one.
std::string redact_code(std::string_view line);

}  // namespace gprof::format
