// Messages between our own processes, as CBOR. Only codecs include this: it is slow to compile.
#pragma once

#include <cstring>
#include <nlohmann/json.hpp>
#include <string>
#include <type_traits>
#include <vector>

#include "collector/store/capture.h"

// A list of bytes or of plain records travels as it lies in memory.
template <class Record>
struct nlohmann::adl_serializer<
    std::vector<Record>,
    std::enable_if_t<std::is_trivially_copyable_v<Record> && !std::is_arithmetic_v<Record>>> {
  static void to_json(json& to, const std::vector<Record>& records) {
    const auto* first = reinterpret_cast<const std::uint8_t*>(records.data());
    to = json::binary({first, first + records.size() * sizeof(Record)});
  }
  static void from_json(const json& from, std::vector<Record>& records) {
    records.resize(from.get_binary().size() / sizeof(Record));
    if (records.empty()) return;
    std::memcpy(static_cast<void*>(records.data()), from.get_binary().data(),
                records.size() * sizeof(Record));
  }
};

namespace gprof::store {

inline std::string pack(const nlohmann::json& value) {
  std::string bytes;
  nlohmann::json::to_cbor(value, bytes);
  return bytes;
}

}  // namespace gprof::store
