// This process's share of the store: it keeps each piece of memory once, and within the limit.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "collector/inject/settings.h"
#include "collector/store/store.h"

namespace gprof::inject {

// Any thread may call. The functions throw format::TraceError.
class PieceKeeper {
 public:
  using Fingerprints = std::vector<std::uint64_t>;

  explicit PieceKeeper(const Settings& settings);

  [[nodiscard]] const store::Address& address() const { return address_; }
  [[nodiscard]] store::Ledger& ledger() const { return ledger_; }

  // A quarter of the host's free memory, counting the store as free.
  [[nodiscard]] std::uint64_t limit() const { return limit_; }
  void update_limit();

  // These give nothing if there is no room.
  std::optional<store::Blob> keep_code(std::uint64_t fingerprint, std::string_view cubin);
  // It stays until `held` is released. It may fill only `part` of the limit.
  std::optional<store::Blob> keep(store::OpenStore& open, std::uint32_t shard,
                                  std::span<const std::byte> piece, double part,
                                  Fingerprints& held);
  void release(store::OpenStore& open, Fingerprints& held);

  // Hands over what a capture holds. Its importance is its kernels' time so far.
  void adopt(store::Dropped capture, Fingerprints held, std::function<std::uint64_t()> importance);
  // Drops captures that matter less than `importance`, the least first, until `bytes` more fit.
  void make_room(std::uint64_t bytes, std::uint64_t importance);

 private:
  struct Kept {
    store::Blob blob;
    std::size_t holders = 0;
  };
  struct Holder {
    store::Dropped capture;
    Fingerprints held;
    std::function<std::uint64_t()> importance;
  };

  [[nodiscard]] bool has_room(std::uint64_t bytes, double part = 1) const;
  std::optional<Holder> take_least_important(std::uint64_t below);

  const store::Address& address_;
  const int sharers_;
  store::Ledger& ledger_;
  std::atomic<std::uint64_t> limit_ = 0;

  std::mutex mutex_;
  std::unordered_map<std::uint64_t, Kept> pieces_;  // these two are by fingerprint
  std::map<std::uint64_t, store::Blob> code_;
  std::vector<Holder> holders_;
};

}  // namespace gprof::inject
