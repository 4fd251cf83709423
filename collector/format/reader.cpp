#include "collector/format/reader.h"

#include <fcntl.h>

#include <algorithm>
#include <map>
#include <set>

#include "collector/format/allowance.h"
#include "collector/format/chunk.h"
#include "collector/format/part_writer.h"

namespace gprof::format {
namespace {

namespace fs = std::filesystem;

// A link among the parts of someone else's trace could lead to any file or device.
constexpr int kPartFlags = O_RDONLY | O_NOFOLLOW;

std::string counted(std::uint64_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

// Its strings, or about as many as its JSON values.
std::uint64_t entries_in(const EncodedPayload& encoded, const Payload& payload) {
  if (const auto* strings = std::get_if<Strings>(&payload)) return strings->texts.size();
  const bool is_records = std::visit(
      [](const auto& content) {
        return requires {
          content.data();
        };
      },
      payload);
  return is_records ? 0 : std::ranges::count(encoded.bytes, ',');
}

class Reader {
 public:
  Reader(const fs::path& trace, const PayloadSink& on_payload, const ReadOptions& options)
      : on_payload_(on_payload), options_(options), allowance_(trace) {}

  ReadResult read(const fs::path& trace) {
    const File file(trace, O_RDONLY);
    ReadResult result{.header = read_header(file)};
    std::vector<fs::path> parts = list_parts(trace);
    // Of a running job, what is read later has all that the windows refer to.
    std::stable_partition(parts.begin(), parts.end(),
                          [](const fs::path& part) { return role_of(part) == PartRole::kWindow; });
    total_bytes_ = file.size();
    for (const fs::path& part : parts) {
      std::error_code error;
      const std::uintmax_t size = fs::file_size(part, error);
      if (!error) total_bytes_ += size;
    }

    read_chunks(file);
    if (result.header.packed && !packed_chunks_) damage_.cut_short = true;
    if (packed_chunks_ && *packed_chunks_ > chunks_seen_) {
      damage_.missing_chunks = std::max(damage_.missing_chunks, *packed_chunks_ - chunks_seen_);
    }
    for (const fs::path& part : parts) read_part(part, result.header);
    // A rank that ended meanwhile has moved its parts into the trace.
    std::error_code absent;
    if (has_moved_part_) {
      read_part(fs::canonical(trace, absent), result.header);
      read_new_host_parts(trace, parts, result.header);
    }

    if (!result.header.packed && parts.empty()) {
      damage_.files.push_back("the run did not finish, and the folder " +
                              parts_folder(trace).filename().string() +
                              " that holds its records is not beside the trace");
    }
    result.damage = damage_;
    return result;
  }

 private:
  // A watched job's names and summaries are written anew before the old ones are deleted.
  void read_new_host_parts(const fs::path& trace, const std::vector<fs::path>& listed,
                           const TraceHeader& header) {
    std::set<PartId> known;
    for (const fs::path& part : listed) known.insert(id_of(part));
    for (const fs::path& part : list_parts(trace)) {
      if (role_of(part) == PartRole::kSamples && !known.contains(id_of(part)))
        read_part(part, header);
    }
  }

  void read_part(const fs::path& path, const TraceHeader& header) {
    std::error_code absent;
    if (!fs::exists(fs::symlink_status(path, absent)) &&
        !fs::exists(fs::symlink_status(fs::path(path).replace_extension(kDoneSuffix), absent))) {
      has_moved_part_ = true;  // or an old window was deleted
      return;
    }
    ++file_;
    std::optional<File> file;
    open_part(path, file, damage_);
    try {
      if (!file || read_header(*file).run != header.run) return;
    } catch (const TraceError& error) {
      damage_.files.emplace_back(error.what());
      return;
    }
    read_chunks(*file);
  }

  void read_chunks(const File& file) {
    ChunkScanner scanner(file);
    while (const std::optional<Chunk> chunk = scanner.next()) {
      allowance_.earn(chunk->compressed.size());
      if (chunk->part == 0) {
        read_index(*chunk);
      } else {
        ++chunks_seen_;
        deliver(*chunk, file, scanner.chunk_start());
      }
      if (options_.progress) {
        const auto done = static_cast<double>(bytes_done_ + scanner.position());
        options_.progress(std::min(1.0, done / static_cast<double>(total_bytes_)));
      }
    }
    bytes_done_ += scanner.position();
    damage_.skipped_bytes += scanner.damaged_bytes();
    damage_.cut_short = damage_.cut_short || scanner.cut_short();
  }

  void read_index(const Chunk& chunk) {
    Damage own;
    const std::optional<Payload> payload = decode_chunk(chunk, allowance_, own);
    damage_.missing_chunks += own.malformed_chunks;
    if (const auto* index = payload ? std::get_if<PackIndex>(&*payload) : nullptr) {
      packed_chunks_ = index->chunks;
    }
  }

  void deliver(const Chunk& chunk, const File& file, std::uint64_t offset) {
    std::uint64_t& expected = next_sequence_[chunk.part];
    // A packer that died before it removed the parts leaves their chunks in both places.
    if (chunk.sequence < expected) return;
    damage_.missing_chunks += chunk.sequence - expected;
    expected = std::uint64_t{chunk.sequence} + 1;
    if (options_.on_chunk)
      options_.on_chunk(chunk, file, {file_, offset, chunk.part, chunk.compressed.size()});
    if (options_.wants_kind && !options_.wants_kind(chunk.kind)) return;
    if (options_.wants_part && !options_.wants_part(chunk.part)) return;
    if (std::optional<Payload> payload = decode_chunk(chunk, allowance_, damage_))
      on_payload_(chunk.part, std::move(*payload));
  }

  const PayloadSink& on_payload_;
  const ReadOptions& options_;
  Allowance allowance_;
  Damage damage_;
  std::map<PartId, std::uint64_t> next_sequence_;
  std::optional<std::uint64_t> packed_chunks_;
  std::uint32_t file_ = 0;
  bool has_moved_part_ = false;
  std::uint64_t chunks_seen_ = 0;
  std::uint64_t total_bytes_ = 0;
  std::uint64_t bytes_done_ = 0;
};

}  // namespace

void Damage::add(const Damage& more) {
  files.insert(files.end(), more.files.begin(), more.files.end());
  cut_short = cut_short || more.cut_short;
  skipped_bytes += more.skipped_bytes;
  missing_chunks += more.missing_chunks;
  if (malformed_chunks == 0) first_malformation = more.first_malformation;
  malformed_chunks += more.malformed_chunks;
}

std::vector<std::string> Damage::in_words() const {
  std::vector<std::string> words = files;
  if (cut_short) words.emplace_back("the file is cut short");
  if (skipped_bytes > 0) words.push_back("skipped " + counted(skipped_bytes, "damaged byte"));
  if (missing_chunks + malformed_chunks > 0) {
    words.push_back("lost " + counted(missing_chunks + malformed_chunks, "chunk") + " of records");
  }
  if (malformed_chunks > 0) words.back() += " (" + first_malformation + ")";
  return words;
}

ReadResult read_trace(const fs::path& trace, const PayloadSink& on_payload,
                      const ReadOptions& options) {
  return Reader(trace, on_payload, options).read(trace);
}

void read_part(const File& file, const PayloadSink& on_payload, const ReadOptions& options) {
  ChunkScanner scanner(file);
  while (const std::optional<Chunk> chunk = scanner.next()) {
    if (options.wants_kind && !options.wants_kind(chunk->kind)) continue;
    if (auto payload = decode_payload(decompress(*chunk)))
      on_payload(chunk->part, std::move(*payload));
  }
}

std::optional<Payload> decode_chunk(const Chunk& chunk, Allowance& allowance, Damage& damage) {
  if (chunk.kind >= std::variant_size_v<Payload>) return std::nullopt;
  allowance.spend_on_bytes(chunk);
  EncodedPayload encoded;
  std::optional<Payload> payload;
  try {
    encoded = decompress(chunk);
    payload = decode_payload(encoded);
  } catch (const TraceError& error) {
    if (damage.malformed_chunks++ == 0) damage.first_malformation = error.what();
  }
  if (payload) allowance.spend_on_entries(entries_in(encoded, *payload));
  return payload;
}

void open_part(fs::path path, std::optional<File>& file, Damage& damage) {
  file.reset();
  // Its writer may have finished since the folder was listed.
  std::error_code ignored;
  if (!fs::exists(fs::symlink_status(path, ignored))) path.replace_extension(kDoneSuffix);
  if (fs::is_symlink(path, ignored)) {
    damage.files.push_back(path.string() + " is a link, and was not followed");
    return;
  }
  try {
    file.emplace(path, kPartFlags);
  } catch (const TraceError& error) {
    damage.files.emplace_back(error.what());
  }
}

}  // namespace gprof::format
