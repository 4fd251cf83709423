#include "collector/format/payload_codec.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <type_traits>

#include "collector/format/error.h"
#include "collector/format/metadata_json.h"
#include "collector/format/span_coding.h"

namespace gprof::format {
namespace {

// Bounds what a small chunk can make a reader allocate.
constexpr std::size_t kMaxStringsInChunk = 1 << 20;
constexpr std::size_t kLongestString = 4 << 20;
constexpr std::size_t kMinRecordBytes = 16;
constexpr std::size_t kLeastRecordsForSpanCoding = 128;

// The kinds that a loop makes in each step.
template <class Record>
constexpr bool kHasSpanCoding =
    std::is_same_v<Record, KernelRecord> || std::is_same_v<Record, CopyRecord> ||
    std::is_same_v<Record, MemsetRecord> || std::is_same_v<Record, ApiRecord> ||
    std::is_same_v<Record, SyncRecord>;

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

// The compiler maps these to SSE2 or NEON.
using Bytes16 = char __attribute__((vector_size(16)));
constexpr std::size_t kBlockPlanes = 8;
constexpr std::size_t kBlockRecords = sizeof(Bytes16);

// Gathers 8 bytes of each of 16 records. Interleaving the two halves of the block rotates the bits
// of each byte's index by one, so three rounds swap the plane's three bits with the record's four.
void gather_block(const char* planes, std::size_t plane_bytes, char* records,
                  std::size_t record_bytes) {
  std::array<Bytes16, kBlockPlanes> block;
#pragma GCC unroll 8
  for (std::size_t plane = 0; plane < kBlockPlanes; ++plane) {
    std::memcpy(&block[plane], planes + plane * plane_bytes, sizeof(Bytes16));
  }
#pragma GCC unroll 3
  for (int round = 0; round < 3; ++round) {
    const std::array<Bytes16, kBlockPlanes> old = block;
#pragma GCC unroll 4
    for (std::size_t row = 0; row < kBlockPlanes / 2; ++row) {
      const Bytes16 one = old[row];
      const Bytes16 other = old[row + kBlockPlanes / 2];
      block[2 * row] = __builtin_shufflevector(one, other, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21,
                                               6, 22, 7, 23);
      block[2 * row + 1] = __builtin_shufflevector(one, other, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28,
                                                   13, 29, 14, 30, 15, 31);
    }
  }
  const char* gathered = reinterpret_cast<const char*>(block.data());
#pragma GCC unroll 16
  for (std::size_t record = 0; record < kBlockRecords; ++record) {
    std::memcpy(records + record * record_bytes, gathered + record * kBlockPlanes, kBlockPlanes);
  }
}

// As transpose(), from `planes` planes of `count` bytes. Reading spends most of its time here.
void gather_records(const char* from, std::size_t planes, std::size_t count, char* to,
                    std::size_t record_bytes) {
  constexpr std::size_t kTile = 256;
  const std::size_t block_planes = planes - planes % kBlockPlanes;
  const std::size_t block_records = count - count % kBlockRecords;
  for (std::size_t tile = 0; tile < block_records; tile += kTile) {
    const std::size_t tile_end = std::min(block_records, tile + kTile);
    for (std::size_t plane = 0; plane < block_planes; plane += kBlockPlanes) {
      for (std::size_t record = tile; record < tile_end; record += kBlockRecords) {
        gather_block(from + plane * count + record, count, to + record * record_bytes + plane,
                     record_bytes);
      }
    }
  }
  transpose(from + block_planes * count, count, to + block_planes, record_bytes,
            planes - block_planes, block_records);
  transpose(from + block_records, count, to + block_records * record_bytes, record_bytes, planes,
            count - block_records);
}

// As Deltas does, but for the spans.
template <class Record>
SpanCoding apply_span_coding(std::span<const Record> original, std::span<Record> records) {
  const SpanCoding coding = choose_span_coding(original);
  std::uint32_t correlation = 0;
  for (std::size_t at = 0; at < records.size(); ++at) {
    Record& record = records[at];
    const SpanGuess guess = guess_span(original, at, coding);
    record.end = coding.encode(record.end - record.start, guess.duration);
    record.start = coding.encode(gap_before(original, at), guess.gap);
    record.correlation = step_from(correlation, record.correlation);
  }
  return coding;
}

template <class Record>
void undo_span_coding(std::span<Record> records, SpanCoding coding) {
  if (coding.tick_bits > 32) throw TraceError("a chunk's times have an unknown coding");
  std::uint64_t end = 0;
  std::uint32_t correlation = 0;
  for (std::size_t at = 0; at < records.size(); ++at) {
    Record& record = records[at];
    const SpanGuess guess = guess_span<Record>(records, at, coding);
    record.start = end + coding.decode(record.start, guess.gap);
    record.end = end = record.start + coding.decode(record.end, guess.duration);
    record.correlation = value_from(correlation, record.correlation);
  }
}

template <class Record>
void encode(const std::vector<Record>& original, EncodedPayload& out) {
  static_assert(std::has_unique_object_representations_v<Record>, "records have no padding");
  std::vector<Record> records = original;
  std::optional<SpanCoding> coding;
  if constexpr (kHasSpanCoding<Record>) {
    if (records.size() >= kLeastRecordsForSpanCoding)
      coding = apply_span_coding<Record>(original, records);
  }
  if (Deltas deltas; !coding) {
    for (Record& record : records) deltas.apply(record);
  }
  out.record_bytes = sizeof(Record);
  out.bytes.resize(records.size() * sizeof(Record) + (coding ? sizeof *coding : 0));
  transpose(reinterpret_cast<const char*>(records.data()), sizeof(Record), out.bytes.data(),
            records.size(), records.size(), sizeof(Record));
  if (coding) std::memcpy(&out.bytes[records.size() * sizeof(Record)], &*coding, sizeof *coding);
}

template <class Record>
void decode(const EncodedPayload& in, std::vector<Record>& records) {
  const std::size_t left_over =
      in.record_bytes < kMinRecordBytes ? SIZE_MAX : in.bytes.size() % in.record_bytes;
  if (left_over != 0 && !(kHasSpanCoding<Record> && left_over == sizeof(SpanCoding))) {
    throw TraceError("a chunk does not hold whole records");
  }
  records.resize(in.bytes.size() / in.record_bytes);
  const std::size_t shared_bytes = std::min<std::size_t>(in.record_bytes, sizeof(Record));
  gather_records(in.bytes.data(), shared_bytes, records.size(),
                 reinterpret_cast<char*>(records.data()), sizeof(Record));
  if (Deltas deltas; left_over == 0) {
    for (Record& record : records) deltas.undo(record);
  } else if constexpr (kHasSpanCoding<Record>) {
    SpanCoding coding;
    std::memcpy(static_cast<void*>(&coding), &in.bytes[in.bytes.size() - left_over], sizeof coding);
    undo_span_coding<Record>(records, coding);
  }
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
    if (strings.texts.size() == kMaxStringsInChunk)
      throw TraceError("a chunk has over 1,048,576 strings");
    const std::uint32_t length = take_number(bytes);
    if (length > kLongestString) throw TraceError("a string is over 4 MiB");
    strings.texts.emplace_back(take(bytes, length));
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
