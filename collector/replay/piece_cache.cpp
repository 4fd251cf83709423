#include "collector/replay/piece_cache.h"

#include <algorithm>
#include <random>

namespace gprof::replay {
namespace {

using cuda::api;
using store::Blob;

constexpr std::uint64_t kSlabBytes = 64 << 20;
constexpr std::uint64_t kAlignment = 256;

// Repeats the first `filled` bytes until there are `bytes`.
void repeat(CUdeviceptr start, std::uint64_t filled, std::uint64_t bytes) {
  for (; filled < bytes; filled *= 2) {
    api().cuMemcpyAsync.checked(start + filled, start, std::min(filled, bytes - filled), nullptr);
  }
}

}  // namespace

PieceCache::PieceCache(store::OpenStore& store, std::uint64_t most_bytes)
    : store_(store), most_bytes_(most_bytes) {
  api().cuMemHostAlloc.checked(&staging_, store::kPieceBytes, 0);
  api().cuMemAlloc.checked(&slabs_.emplace_back(), kSlabBytes);
}

CUdeviceptr PieceCache::find(const Blob& blob) {
  const std::pair key(blob.shard, blob.offset);
  if (const auto known = places_.find(key); known != places_.end()) return known->second;
  const CUdeviceptr place = make_place(blob.bytes);
  if (blob.shard == Blob::kZeros) {
    api().cuMemsetD8Async.checked(place, 0, blob.bytes, nullptr);
    return place;
  }
  store_.read(blob, staging_);
  api().cuMemcpyHtoD.checked(place, staging_, blob.bytes);
  return places_[key] = place;
}

CUdeviceptr PieceCache::make_place(std::uint64_t bytes) {
  if (used_ % kSlabBytes + bytes > kSlabBytes) used_ += kSlabBytes - used_ % kSlabBytes;
  if (used_ == slabs_.size() * kSlabBytes) {
    CUdeviceptr slab = 0;
    if (used_ < most_bytes_ && api().cuMemAlloc(&slab, kSlabBytes) == CUDA_SUCCESS) {
      slabs_.push_back(slab);
    } else {
      places_.clear();
      used_ = 0;
    }
  }
  const CUdeviceptr place = slabs_[used_ / kSlabBytes] + used_ % kSlabBytes;
  used_ += (bytes + kAlignment - 1) / kAlignment * kAlignment;
  return place;
}

void PieceCache::restore(CUdeviceptr to, const store::Contents& contents, Filling filling) {
  const auto is_zeros = [](const store::Piece& piece) { return piece.blob.shard == Blob::kZeros; };
  const std::vector<store::Piece>& pieces = contents.pieces;
  const bool repeats = filling != Filling::kUnlikeSamples;
  const bool gets_noise = repeats ? filling == Filling::kFloats && pieces.empty()
                                  : std::ranges::all_of(pieces, is_zeros);
  if (!contents.whole && gets_noise) {
    fill_with_noise(to, contents.bytes, filling);
  } else if (pieces.empty() || (!contents.whole && !repeats)) {
    api().cuMemsetD8Async.checked(to, 0, contents.bytes, nullptr);
  } else if (pieces.front().at > 0) {
    api().cuMemsetD8Async.checked(to, 0, pieces.front().at, nullptr);
  }
  for (auto piece = pieces.begin(); piece != pieces.end(); ++piece) {
    const std::uint64_t next = piece + 1 != pieces.end() ? piece[1].at : contents.bytes;
    const std::uint64_t bytes = repeats ? next - piece->at : piece->blob.bytes;
    if (is_zeros(*piece)) {
      api().cuMemsetD8Async.checked(to + piece->at, 0, bytes, nullptr);
      continue;
    }
    api().cuMemcpyAsync.checked(to + piece->at, find(piece->blob), piece->blob.bytes, nullptr);
    repeat(to + piece->at, piece->blob.bytes, bytes);
  }
}

// Small integers scatter as indices, and yet seldom lead outside an array.
void PieceCache::fill_with_noise(CUdeviceptr to, std::uint64_t bytes, Filling filling) {
  constexpr std::uint64_t kWords = 1024;
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): each pass needs the same
  std::generate_n(static_cast<std::uint64_t*>(staging_), kWords, [&] { return random() % kWords; });
  if (filling == Filling::kFloats) {
    std::cauchy_distribution<float> spread;
    std::generate_n(static_cast<float*>(staging_), 2 * kWords, [&] { return spread(random); });
  }
  const std::uint64_t filled = std::min(bytes, kWords * sizeof(std::uint64_t));
  api().cuMemcpyHtoD.checked(to, staging_, filled);
  repeat(to, filled, bytes);
}

}  // namespace gprof::replay
