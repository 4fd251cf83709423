// One process's append-only file under TRACE.parts.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "collector/format/file.h"
#include "collector/format/part_folders.h"
#include "collector/format/payload.h"
#include "collector/format/trace_header.h"

namespace gprof::format {

// Its writer holds a lock on a part, by which others on that host can tell that the writer has
// died.
enum class PartRole { kProcess, kLauncher, kReplay, kSamples, kWindow };

// Not thread-safe. Every function throws TraceError.
class PartWriter {
 public:
  // The parts of a job's rank are in a `subfolder` of TRACE.parts.
  PartWriter(const std::filesystem::path& trace, std::uint64_t run,
             PartRole role = PartRole::kProcess, PartId id = random_id(),
             const std::string& subfolder = {});

  [[nodiscard]] std::filesystem::path open_path() const { return stem_.string() + kOpenSuffix; }

  // The payload is with the operating system on return, so it outlives a SIGKILL.
  void write(const Payload& payload);

  // Offers the part for packing, and returns its file. Nothing may be written afterwards.
  std::unique_ptr<File> finish();
  // Deletes the part instead.
  void remove();

 private:
  PartId id_;
  std::filesystem::path stem_;
  std::unique_ptr<File> file_;
  std::uint32_t next_sequence_ = 0;
};

// These two go by its name. The id is 0 if the name is no part's.
PartRole role_of(const std::filesystem::path& part);
PartId id_of(const std::filesystem::path& part);

// Whether the program itself writes such parts, and not gprof-collect.
inline bool is_programs(PartRole role) {
  return role == PartRole::kProcess || role == PartRole::kWindow;
}

// Of an open part of this host: whether its writer lives, or has died. Both are false for others.
bool has_live_writer_here(const std::filesystem::path& part);
bool is_abandoned(const std::filesystem::path& part);

// Whether its writer surely lives. That of another host shows only where locks are shared.
bool is_locked(const std::filesystem::path& part);

// Marks as done the parts of this host whose writers have died.
void seal_abandoned_parts(const std::filesystem::path& trace);

}  // namespace gprof::format
