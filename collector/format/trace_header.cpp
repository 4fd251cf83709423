#include "collector/format/trace_header.h"

#include <array>
#include <bit>
#include <cstring>
#include <fstream>
#include <random>
#include <string_view>

#include "collector/format/checksum.h"
#include "collector/format/error.h"

namespace gprof::format {
namespace {

static_assert(std::endian::native == std::endian::little, "traces are little-endian");

// The high bit and the line feed expose a transfer that treated the file as text.
constexpr std::array<char, 8> kTraceMagic = {'\x89', 'G', 'P', 'C', 'U', 'D', 'A', '\n'};
constexpr std::uint32_t kPacked = 1;

struct StoredHeader {
  std::array<char, 8> magic = kTraceMagic;
  std::uint32_t version = kFormatVersion;
  std::uint32_t flags = 0;
  std::uint64_t run = 0;
  std::uint64_t job = 0;
  std::uint32_t reserved = 0;
  std::uint32_t checksum = 0;
};
static_assert(sizeof(StoredHeader) == kTraceHeaderBytes);

std::uint32_t checksum_of(const StoredHeader& stored) {
  return checksum(&stored, offsetof(StoredHeader, checksum));
}

}  // namespace

std::string encode_header(const TraceHeader& header) {
  StoredHeader stored{.flags = header.packed ? kPacked : 0, .run = header.run, .job = header.job};
  stored.checksum = checksum_of(stored);
  return {reinterpret_cast<const char*>(&stored), sizeof stored};
}

TraceHeader read_header(const File& file) {
  const std::string name = file.path().string();
  if (!file.is_regular()) {
    const bool folder = std::filesystem::is_directory(file.path());
    throw TraceError(name + (folder ? " is a folder" : " is not a regular file") + ", not a trace");
  }
  const std::string bytes = file.read_at(0, sizeof(StoredHeader));
  if (bytes.empty()) throw TraceError(name + " is empty, not a trace");
  const std::string_view magic(kTraceMagic.data(), kTraceMagic.size());
  if (!bytes.starts_with(magic.substr(0, bytes.size()))) {
    throw TraceError(name + " is not a gprof-cuda trace");
  }
  if (bytes.size() < sizeof(StoredHeader)) {
    throw TraceError(name + " is cut short inside its header, so nothing in it can be read");
  }

  StoredHeader stored;
  std::memcpy(static_cast<void*>(&stored), bytes.data(), sizeof stored);
  // Before the checksum: a newer format may place that elsewhere.
  if (stored.version > kFormatVersion) {
    throw TraceError(name + " has trace format " + std::to_string(stored.version) +
                     ", newer than format " + std::to_string(kFormatVersion) +
                     " that this release reads; open it with a newer gprof-cuda");
  }
  if (stored.checksum != checksum_of(stored)) throw TraceError(name + " has a damaged header");
  return {.run = stored.run, .job = stored.job, .packed = (stored.flags & kPacked) != 0};
}

Content content_of(const std::filesystem::path& path) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return Content::kNothing;
  decltype(StoredHeader::magic) start{};
  const std::streamsize count =
      std::ifstream(path, std::ios::binary).read(start.data(), start.size()).gcount();
  if (count == 0) return Content::kNothing;
  return std::memcmp(start.data(), kTraceMagic.data(), count) == 0 ? Content::kTrace
                                                                   : Content::kOther;
}

std::filesystem::path parts_folder(const std::filesystem::path& trace) {
  return trace.string() + ".parts";
}

std::uint64_t random_id() {
  std::random_device source;
  return std::uniform_int_distribution<std::uint64_t>(1)(source);
}

}  // namespace gprof::format
