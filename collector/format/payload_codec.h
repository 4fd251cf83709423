// Turns a payload into bytes that compress well, and back.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "collector/format/payload.h"

namespace gprof::format {

struct EncodedPayload {
  std::uint16_t kind = 0;
  std::uint16_t record_bytes = 0;  // 0 unless the payload is fixed-width records
  std::string bytes;
};

EncodedPayload encode_payload(const Payload& payload);

// Nothing for a kind from a later release. Throws TraceError if the bytes are malformed.
std::optional<Payload> decode_payload(const EncodedPayload& encoded);

}  // namespace gprof::format
