// The files in assets/, which the build embeds.
#pragma once

#include <span>
#include <string_view>

namespace gprof::analyzer::html {

struct Asset {
  std::string_view text;
  std::string_view sha256;  // in base64, as a Content-Security-Policy names it
};

std::span<const Asset> style_sheets();
std::span<const Asset> scripts();

}  // namespace gprof::analyzer::html
