// JSON for the types of metadata.h. The JSON library stays out of this header: it is slow to build.
#pragma once

#include <string>
#include <string_view>

namespace gprof::format {

// Bytes that are not UTF-8 become U+FFFD.
template <class Metadata>
std::string to_json_text(const Metadata& metadata);

// Missing keys keep their defaults and unknown keys are ignored. Throws TraceError.
template <class Metadata>
Metadata from_json_text(std::string_view text);

}  // namespace gprof::format
