#include "collector/format/reader.h"

#include <fcntl.h>

#include <algorithm>
#include <map>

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
  Reader(const fs::path& trace, const std::function<void(PartId, Payload&&)>& on_payload,
         const ReadOptions& options)
      : on_payload_(on_payload), options_(options), allowance_(trace) {}

  ReadResult read(const fs::path& trace) {
    const File file(trace, O_RDONLY);
    ReadResult result{.header = read_header(file)};
    const std::vector<fs::path> parts = list_parts(trace);
    total_bytes_ = file.size();
    for (const fs::path& part : parts) {
      std::error_code error;
      const std::uintmax_t size = fs::file_size(part, error);
      if (!error) total_bytes_ += size;
    }

    read_chunks(file);
    if (result.header.packed && !packed_chunks_) cut_short_ = true;
    if (packed_chunks_ && *packed_chunks_ > chunks_seen_) {
      missing_chunks_ = std::max(missing_chunks_, *packed_chunks_ - chunks_seen_);
    }
    for (const fs::path& part : parts) read_part(part, result);

    if (!result.header.packed && parts.empty()) {
      result.damage.push_back("the run did not finish, and the folder " +
                              parts_folder(trace).filename().string() +
                              " that holds its records is not beside the trace");
    }
    describe_damage(result.damage);
    return result;
  }

 private:
  void read_part(fs::path path, ReadResult& result) {
    // Its writer may have finished since the folder was listed.
    std::error_code ignored;
    if (!fs::exists(fs::symlink_status(path, ignored))) path.replace_extension(kDoneSuffix);
    if (fs::is_symlink(path, ignored)) {
      result.damage.push_back(path.string() + " is a link, and was not followed");
      return;
    }
    std::optional<File> file;
    try {
      file.emplace(path, kPartFlags);
      if (read_header(*file).run != result.header.run) return;
    } catch (const TraceError& error) {
      result.damage.emplace_back(error.what());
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
        deliver(*chunk);
      }
      if (options_.progress) {
        const auto done = static_cast<double>(bytes_done_ + scanner.position());
        options_.progress(std::min(1.0, done / static_cast<double>(total_bytes_)));
      }
    }
    bytes_done_ += scanner.position();
    damaged_bytes_ += scanner.damaged_bytes();
    cut_short_ = cut_short_ || scanner.cut_short();
  }

  void read_index(const Chunk& chunk) {
    const std::optional<Payload> payload = decode(chunk);
    if (const auto* index = payload ? std::get_if<PackIndex>(&*payload) : nullptr) {
      packed_chunks_ = index->chunks;
    }
  }

  void deliver(const Chunk& chunk) {
    std::uint64_t& expected = next_sequence_[chunk.part];
    // A packer that died before it removed the parts leaves their chunks in both places.
    if (chunk.sequence < expected) return;
    missing_chunks_ += chunk.sequence - expected;
    expected = std::uint64_t{chunk.sequence} + 1;
    if (options_.wants_kind && !options_.wants_kind(chunk.kind)) return;
    if (options_.wants_part && !options_.wants_part(chunk.part)) return;
    if (std::optional<Payload> payload = decode(chunk))
      on_payload_(chunk.part, std::move(*payload));
  }

  std::optional<Payload> decode(const Chunk& chunk) {
    if (chunk.kind >= std::variant_size_v<Payload>) return std::nullopt;
    allowance_.spend_on_bytes(chunk);
    EncodedPayload encoded;
    std::optional<Payload> payload;
    try {
      encoded = decompress(chunk);
      payload = decode_payload(encoded);
    } catch (const TraceError& error) {
      if (malformed_chunks_++ == 0) first_malformation_ = error.what();
    }
    if (payload) allowance_.spend_on_entries(entries_in(encoded, *payload));
    return payload;
  }

  void describe_damage(std::vector<std::string>& damage) const {
    if (cut_short_) damage.emplace_back("the file is cut short");
    if (damaged_bytes_ > 0) {
      damage.push_back("skipped " + counted(damaged_bytes_, "damaged byte"));
    }
    if (missing_chunks_ + malformed_chunks_ > 0) {
      damage.push_back("lost " + counted(missing_chunks_ + malformed_chunks_, "chunk") +
                       " of records");
    }
    if (malformed_chunks_ > 0) damage.back() += " (" + first_malformation_ + ")";
  }

  const std::function<void(PartId, Payload&&)>& on_payload_;
  const ReadOptions& options_;
  Allowance allowance_;
  std::map<PartId, std::uint64_t> next_sequence_;
  std::optional<std::uint64_t> packed_chunks_;
  std::uint64_t chunks_seen_ = 0;
  std::uint64_t missing_chunks_ = 0;
  std::uint64_t malformed_chunks_ = 0;
  std::string first_malformation_;
  std::uint64_t damaged_bytes_ = 0;
  std::uint64_t total_bytes_ = 0;
  std::uint64_t bytes_done_ = 0;
  bool cut_short_ = false;
};

}  // namespace

ReadResult read_trace(const fs::path& trace,
                      const std::function<void(PartId, Payload&&)>& on_payload,
                      const ReadOptions& options) {
  return Reader(trace, on_payload, options).read(trace);
}

std::map<PartId, RecordCounts> count_records(const fs::path& trace) {
  std::map<PartId, RecordCounts> counts;
  std::vector<fs::path> files = list_parts(trace);
  files.insert(files.begin(), trace);
  Allowance allowance(trace);
  for (const fs::path& path : files) {
    try {
      const File file(path, path == trace ? O_RDONLY : kPartFlags);
      read_header(file);
      skim_chunks(file, [&](const Chunk& chunk, std::size_t stored_bytes) {
        allowance.earn(stored_bytes);
        allowance.spend_on_bytes(chunk);
        if (chunk.kind >= std::variant_size_v<Payload> || chunk.record_bytes == 0) return;
        counts[chunk.part][chunk.kind] += chunk.plain_bytes / chunk.record_bytes;
      });
    } catch (const LimitError&) {
      throw;
    } catch (const TraceError&) {
      continue;
    }
  }
  return counts;
}

}  // namespace gprof::format
