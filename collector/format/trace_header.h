// The first bytes of a trace, and of each of its parts.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "collector/format/file.h"

namespace gprof::format {

inline constexpr std::uint32_t kFormatVersion = 2;
inline constexpr std::size_t kTraceHeaderBytes = 40;

struct TraceHeader {
  std::uint64_t run = 0;  // random; parts of another run are ignored
  std::uint64_t job = 0;  // shared by the ranks of one job; 0 outside a job
  bool packed = false;    // chunks follow, and end with a PackIndex
};

std::string encode_header(const TraceHeader& header);

// Throws TraceError for a file that is no trace, is damaged here, or has a newer format.
TraceHeader read_header(const File& file);

// kNothing is also what can't be read, and whatever is no regular file.
enum class Content : std::uint8_t { kNothing, kTrace, kOther };

// By a file's first bytes. A trace's part is a trace too.
Content content_of(const std::filesystem::path& path);

// Where processes write while they run: TRACE.parts.
std::filesystem::path parts_folder(const std::filesystem::path& trace);

// For run and part ids. Never 0.
std::uint64_t random_id();

}  // namespace gprof::format
