#include "collector/format/payload_codec.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "collector/format/error.h"
#include "collector/format/metadata_json.h"

namespace gprof::format {
namespace {

// Bounds what a small chunk can make a reader allocate.
constexpr std::size_t kMaxStringsInChunk = 1 << 20;
constexpr std::size_t kMinRecordBytes = 16;

// Zigzag keeps the high bytes of small negative steps zero.
template <class T>
T step_from(T& previous, T value) {
  const T step = value - previous;
  previous = value;
  return (step << 1) ^ (T{0} - (step >> (sizeof(T) * 8 - 1)));
}

template <class T>
T value_from(T& previous, T step) {
  previous += (step >> 1) ^ (T{0} - (step & 1));
  return previous;
}

// Times and correlation ids are stored as steps from the record before. All of it wraps, so any
// value survives, however invalid as a time.
class Deltas {
 public:
  template <class Record>
  void apply(Record& record) {
    if constexpr (requires { record.start; }) {
      record.end -= record.start;
      record.start = step_from(time_, record.start);
    }
    if constexpr (requires { record.time; }) record.time = step_from(time_, record.time);
    if constexpr (requires { record.correlation; }) {
      record.correlation = step_from(correlation_, record.correlation);
    }
  }

  template <class Record>
  void undo(Record& record) {
    if constexpr (requires { record.start; }) {
      record.start = value_from(time_, record.start);
      record.end += record.start;
    }
    if constexpr (requires { record.time; }) record.time = value_from(time_, record.time);
    if constexpr (requires { record.correlation; }) {
      record.correlation = value_from(correlation_, record.correlation);
    }
  }

 private:
  std::uint64_t time_ = 0;
  std::uint32_t correlation_ = 0;
};

// Copies byte `column` of row `row` to byte `row` of row `column`, in tiles that stay in cache.
void transpose(const char* from, std::size_t from_stride, char* to, std::size_t to_stride,
               std::size_t rows, std::size_t columns) {
  constexpr std::size_t kTile = 64;
  for (std::size_t row_tile = 0; row_tile < rows; row_tile += kTile) {
    const std::size_t row_end = std::min(rows, row_tile + kTile);
    for (std::size_t column_tile = 0; column_tile < columns; column_tile += kTile) {
      const std::size_t column_end = std::min(columns, column_tile + kTile);
      for (std::size_t row = row_tile; row < row_end; ++row) {
        for (std::size_t column = column_tile; column < column_end; ++column) {
          to[column * to_stride + row] = from[row * from_stride + column];
        }
      }
    }
  }
}

template <class Record>
void encode(const std::vector<Record>& original, EncodedPayload& out) {
  static_assert(std::has_unique_object_representations_v<Record>, "records have no padding");
  std::vector<Record> records = original;
  Deltas deltas;
  for (Record& record : records) deltas.apply(record);
  out.record_bytes = sizeof(Record);
  out.bytes.resize(records.size() * sizeof(Record));
  transpose(reinterpret_cast<const char*>(records.data()), sizeof(Record), out.bytes.data(),
            records.size(), records.size(), sizeof(Record));
}

template <class Record>
void decode(const EncodedPayload& in, std::vector<Record>& records) {
  if (in.record_bytes < kMinRecordBytes || in.bytes.size() % in.record_bytes != 0) {
    throw TraceError("a chunk does not hold whole records");
  }
  records.resize(in.bytes.size() / in.record_bytes);
  const std::size_t shared_bytes = std::min<std::size_t>(in.record_bytes, sizeof(Record));
  transpose(in.bytes.data(), records.size(), reinterpret_cast<char*>(records.data()),
            sizeof(Record), shared_bytes, records.size());
  Deltas deltas;
  for (Record& record : records) deltas.undo(record);
}

void append_number(std::string& bytes, std::uint32_t number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

std::string_view take(std::string_view& bytes, std::size_t count) {
  if (count > bytes.size()) throw TraceError("a string runs past its chunk");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

std::uint32_t take_number(std::string_view& bytes) {
  std::uint32_t number = 0;
  std::memcpy(&number, take(bytes, sizeof number).data(), sizeof number);
  return number;
}

void encode(const Strings& strings, EncodedPayload& out) {
  append_number(out.bytes, strings.first_id);
  for (const std::string& text : strings.texts) {
    append_number(out.bytes, static_cast<std::uint32_t>(text.size()));
    out.bytes += text;
  }
}

void decode(const EncodedPayload& in, Strings& strings) {
  std::string_view bytes = in.bytes;
  strings.first_id = take_number(bytes);
  while (!bytes.empty()) {
    if (strings.texts.size() == kMaxStringsInChunk) throw TraceError("too many strings in a chunk");
    strings.texts.emplace_back(take(bytes, take_number(bytes)));
  }
}

template <class Metadata>
void encode(const Metadata& metadata, EncodedPayload& out) {
  out.bytes = to_json_text(metadata);
}

template <class Metadata>
void decode(const EncodedPayload& in, Metadata& metadata) {
  metadata = from_json_text<Metadata>(in.bytes);
}

template <std::size_t Kind = 0>
std::optional<Payload> decode_kind(const EncodedPayload& encoded) {
  if constexpr (Kind == std::variant_size_v<Payload>) {
    return std::nullopt;
  } else {
    if (encoded.kind != Kind) return decode_kind<Kind + 1>(encoded);
    std::optional<Payload> payload(std::in_place, std::in_place_index<Kind>);
    decode(encoded, std::get<Kind>(*payload));
    return payload;
  }
}

}  // namespace

EncodedPayload encode_payload(const Payload& payload) {
  EncodedPayload out{.kind = static_cast<std::uint16_t>(payload.index())};
  std::visit([&](const auto& content) { encode(content, out); }, payload);
  return out;
}

std::optional<Payload> decode_payload(const EncodedPayload& encoded) {
  return decode_kind(encoded);
}

}  // namespace gprof::format
