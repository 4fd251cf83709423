// Where captures are kept: files in memory that have no name, and so end with gprof-collect.
//
// Other processes of the same user open them through /proc, and only for as long as they use them,
// so that no forked child keeps them alive.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "collector/format/file.h"
#include "collector/store/log_codec.h"

namespace gprof::store {

// Writes to one such file take turns, so each copying thread has its own.
inline constexpr std::uint32_t kShards = 8;

struct Address {
  int pid = 0;                   // 0 if there is no store
  std::vector<int> descriptors;  // the shards, the log and the ledger
  std::vector<std::uint64_t> inodes;
};

// What all processes count together.
struct Ledger {
  std::array<std::atomic<std::uint64_t>, kShards> shard_ends;
  std::atomic<std::uint64_t> stored_bytes;
  std::atomic<std::uint64_t> spent_ns;  // for which capturing has held the program's threads
  std::atomic<bool> is_being_replayed;  // nothing may be released meanwhile
};

// These throw format::TraceError.
class StoreOwner {
 public:
  StoreOwner();
  StoreOwner(const StoreOwner&) = delete;
  StoreOwner& operator=(const StoreOwner&) = delete;
  ~StoreOwner();

  [[nodiscard]] const Address& address() const { return address_; }

 private:
  Address address_;
};

// It stays mapped for the life of the process.
Ledger& map_ledger(const Address& address);

// Threads may share one, if each keeps to a shard of its own.
class OpenStore {
 public:
  explicit OpenStore(const Address& address) : address_(address) {}

  Blob write(Ledger& ledger, std::uint32_t shard, std::span<const std::byte> bytes);
  void release(Ledger& ledger, const Blob& blob);
  void read(const Blob& blob, void* to);
  std::string read(const Blob& blob);

  void append(const std::string& entry);
  Log read_log();

  // Gives back the memory of the captures of processes that have ended.
  void release_ended(Ledger& ledger);

 private:
  format::File& file(std::size_t position);

  const Address& address_;
  std::array<std::optional<format::File>, kShards + 1> files_;
};

}  // namespace gprof::store
