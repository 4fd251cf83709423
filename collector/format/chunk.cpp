#include "collector/format/chunk.h"

#include <zstd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <string_view>

#include "collector/format/checksum.h"
#include "collector/format/error.h"
#include "collector/format/trace_header.h"

namespace gprof::format {
namespace {

constexpr std::string_view kMagicText = "GCHK";
constexpr std::uint32_t kMagic = 0x4B484347;
// Small chunks are most of a short run's trace, and take little time at any level.
constexpr int kQuickLevel = 1;
constexpr int kThoroughLevel = 9;
constexpr std::size_t kLargestThoroughChunk = 96 << 10;
constexpr std::size_t kLeastRecordsForBlocks = 256;
constexpr std::array<std::size_t, 8> kEndsOfBlocks = {1, 2, 7, 8, 9, 10, 15, 16};  // in a record
constexpr std::size_t kSearchWindowBytes = 1 << 16;
constexpr std::uint64_t kMostOverlap = 16;

struct ChunkHeader {
  std::uint32_t magic = kMagic;
  std::uint16_t kind = 0;
  std::uint16_t record_bytes = 0;
  PartId part = 0;
  std::uint32_t sequence = 0;
  std::uint32_t plain_bytes = 0;
  std::uint32_t stored_bytes = 0;
  std::uint32_t reserved = 0;
  std::uint32_t body_checksum = 0;
  std::uint32_t header_checksum = 0;
};
static_assert(sizeof(ChunkHeader) == 40);

std::uint32_t checksum_of(const ChunkHeader& header) {
  return checksum(&header, offsetof(ChunkHeader, header_checksum));
}

bool is_valid(const ChunkHeader& header) {
  return header.magic == kMagic && header.header_checksum == checksum_of(header) &&
         header.plain_bytes <= kMaxChunkBytes &&
         header.stored_bytes <= ZSTD_compressBound(kMaxChunkBytes);
}

}  // namespace

Chunk compress(PartId part, std::uint32_t sequence, const EncodedPayload& payload) {
  if (payload.bytes.size() > kMaxChunkBytes) throw TraceError("a chunk is too large to store");
  Chunk chunk{.part = part,
              .sequence = sequence,
              .kind = payload.kind,
              .record_bytes = payload.record_bytes,
              .plain_bytes = static_cast<std::uint32_t>(payload.bytes.size())};
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(
      context.get(), ZSTD_c_compressionLevel,
      payload.bytes.size() <= kLargestThoroughChunk ? kThoroughLevel : kQuickLevel);
  ZSTD_CCtx_setPledgedSrcSize(context.get(), payload.bytes.size());
  chunk.compressed.resize(ZSTD_compressBound(payload.bytes.size()));
  ZSTD_outBuffer out{chunk.compressed.data(), chunk.compressed.size(), 0};
  ZSTD_inBuffer in{payload.bytes.data(), 0, 0};
  const auto compress_to = [&](std::size_t end, ZSTD_EndDirective directive) {
    in.size = end;
    const std::size_t left = ZSTD_compressStream2(context.get(), &out, &in, directive);
    if (left != 0) throw TraceError(std::string("cannot compress: ") + ZSTD_getErrorName(left));
  };
  // Times are most of a trace. Each of their bytes has other odds, so it gets a block, and with it
  // a code, of its own.
  const std::size_t records =
      payload.record_bytes == 0 ? 0 : payload.bytes.size() / payload.record_bytes;
  if (records >= kLeastRecordsForBlocks) {
    for (const std::size_t byte : kEndsOfBlocks) {
      if (byte < payload.record_bytes) compress_to(byte * records, ZSTD_e_flush);
    }
  }
  compress_to(payload.bytes.size(), ZSTD_e_end);
  chunk.compressed.resize(out.pos);
  return chunk;
}

EncodedPayload decompress(const Chunk& chunk) {
  EncodedPayload payload{.kind = chunk.kind, .record_bytes = chunk.record_bytes};
  payload.bytes.resize(chunk.plain_bytes);
  // Making one asks the processor for its features, which takes long in a virtual machine.
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  const std::size_t size =
      ZSTD_decompressDCtx(context.get(), payload.bytes.data(), payload.bytes.size(),
                          chunk.compressed.data(), chunk.compressed.size());
  if (size != chunk.plain_bytes) throw TraceError("a chunk does not decompress");
  return payload;
}

std::string chunk_bytes(const Chunk& chunk) {
  ChunkHeader header{.kind = chunk.kind,
                     .record_bytes = chunk.record_bytes,
                     .part = chunk.part,
                     .sequence = chunk.sequence,
                     .plain_bytes = chunk.plain_bytes,
                     .stored_bytes = static_cast<std::uint32_t>(chunk.compressed.size()),
                     .body_checksum = checksum(chunk.compressed.data(), chunk.compressed.size())};
  header.header_checksum = checksum_of(header);
  return std::string(reinterpret_cast<const char*>(&header), sizeof header) + chunk.compressed;
}

ChunkScanner::ChunkScanner(const File& file, std::uint64_t start)
    : file_(file), size_(file.size()), position_(start) {}

std::optional<Chunk> ChunkScanner::next() {
  while (position_ < size_) {
    const std::string bytes = file_.read_at(position_, sizeof(ChunkHeader));
    if (bytes.size() < sizeof(ChunkHeader)) break;
    ChunkHeader header;
    std::memcpy(static_cast<void*>(&header), bytes.data(), sizeof header);
    if (!is_valid(header)) {
      skip_to_next_magic();
      continue;
    }
    const std::uint64_t length = sizeof header + header.stored_bytes;
    const bool fits = position_ + length <= size_;
    if (fits) {
      std::string body = file_.read_at(position_ + sizeof header, header.stored_bytes);
      if (checksum(body.data(), body.size()) == header.body_checksum) {
        chunk_start_ = position_;
        position_ += length;
        return Chunk{header.part,         header.sequence,    header.kind,
                     header.record_bytes, header.plain_bytes, std::move(body)};
      }
      // Headers that all claim the same long body would take quadratic time.
      bytes_checked_in_vain_ += body.size();
      if (bytes_checked_in_vain_ > kMostOverlap * size_) {
        throw LimitError(file_.path().string() + " has damaged chunks that claim over " +
                         std::to_string(kMostOverlap) + " times its size, the limit for a trace");
      }
    }
    // After a short write, the next chunk begins before this one should have ended.
    const std::uint64_t damaged_before = damaged_bytes_;
    skip_to_next_magic();
    if (!fits && position_ == size_) {
      damaged_bytes_ = damaged_before;
      cut_short_ = true;
    }
  }
  cut_short_ = cut_short_ || position_ < size_;
  position_ = size_;
  return std::nullopt;
}

void ChunkScanner::skip_to_next_magic() {
  const std::uint64_t damage_start = position_++;
  while (position_ < size_) {
    if (position_ + kMagicText.size() > window_start_ + window_.size()) {
      window_start_ = position_;
      window_ = file_.read_at(position_, kSearchWindowBytes);
      if (window_.size() < kMagicText.size()) position_ = size_;
      continue;
    }
    const std::size_t found = window_.find(kMagicText, position_ - window_start_);
    if (found != std::string::npos) {
      position_ = window_start_ + found;
      break;
    }
    position_ = window_start_ + window_.size() - (kMagicText.size() - 1);
  }
  position_ = std::min(position_, size_);
  damaged_bytes_ += position_ - damage_start;
}

}  // namespace gprof::format
