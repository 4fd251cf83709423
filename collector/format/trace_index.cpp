#include "collector/format/trace_index.h"

#include <algorithm>
#include <utility>

#include "collector/format/allowance.h"

namespace gprof::format {

TraceIndex::TraceIndex(const std::filesystem::path& trace, const PayloadSink& on_payload,
                       ReadOptions options)
    : trace_(trace) {
  constexpr std::size_t kMostOpenFiles = 256;
  Allowance allowance(trace);
  options.on_chunk = [&](const Chunk& chunk, const File& file, ChunkPlace place) {
    if (const auto [holder, is_new] = files_.try_emplace(place.file); is_new) {
      holder->second.path = file.path();
      Damage found_again_later;
      if (place.file == 0)
        holder->second.file.emplace(&file);
      else if (files_.size() <= kMostOpenFiles)
        open_part(file.path(), holder->second.file, found_again_later);
    }
    allowance.earn(chunk.compressed.size());
    allowance.spend_on_bytes(chunk);
    if (chunk.kind >= std::variant_size_v<Payload>) return;
    Part& part = parts_[chunk.part];
    part.chunks.push_back(place);
    if (chunk.record_bytes != 0) part.counts[chunk.kind] += chunk.plain_bytes / chunk.record_bytes;
  };
  ReadResult result = read_trace(trace, on_payload, options);
  damage_ = std::move(result.damage);
  damage_.malformed_chunks = 0;  // read() meets them again
}

Damage TraceIndex::read(const std::vector<PartId>& parts, const PayloadSink& on_payload,
                        const std::function<void(double)>& progress) const {
  std::vector<ChunkPlace> places;
  for (const PartId part : parts) {
    const std::vector<ChunkPlace>& own = parts_.at(part).chunks;
    places.insert(places.end(), own.begin(), own.end());
  }
  std::ranges::sort(places, {},
                    [](const ChunkPlace& place) { return std::pair(place.file, place.offset); });

  Allowance allowance(trace_);
  for (const ChunkPlace& place : places) allowance.earn(place.stored_bytes);
  Damage damage;
  std::optional<File> reopened;
  const Holder* last = nullptr;
  for (const ChunkPlace& place : places) {
    const Holder& holder = files_.at(place.file);
    if (std::exchange(last, &holder) != &holder && !holder.file)
      open_part(holder.path, reopened, damage);
    const std::optional<File>& file = holder.file ? holder.file : reopened;
    const std::optional<Chunk> chunk =
        file ? ChunkScanner(*file, place.offset).next() : std::nullopt;
    if (!chunk || chunk->part != place.part || chunk->compressed.size() != place.stored_bytes) {
      ++damage.missing_chunks;
    } else if (std::optional<Payload> payload = decode_chunk(*chunk, allowance, damage)) {
      on_payload(chunk->part, std::move(*payload));
    }
    progress(static_cast<double>(&place - places.data() + 1) / static_cast<double>(places.size()));
  }
  return damage;
}

}  // namespace gprof::format
