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

// For the file of a Python frame. Code that was made at run time has any text there, such as a URL.
inline std::string redact_file_name(std::string_view file) {
  return file.starts_with('/') ? std::string(file) : redact_label(file);
}

// For a line of source, where `key = self.key(x)` is no secret, and any text in quotes may be one.
std::string redact_code(std::string_view line);

}  // namespace gprof::format
