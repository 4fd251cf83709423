// The layout is in docs/trace-format.md.
#include "collector/store/launch_file.h"

#include <fcntl.h>

#include <algorithm>
#include <map>

#include "collector/format/checksum.h"
#include "collector/format/error.h"
#include "collector/store/packing.h"

namespace gprof::store {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KeptLaunch, landmarks, gpu, carveout_percent, traced_ns)

namespace {

constexpr std::string_view kLaunchMagic = "GPROFLCH";
// A change to Capture's codec needs a new one.
constexpr std::uint64_t kLaunchVersion = 1;

struct FrameHead {
  std::uint64_t bytes;
  std::uint64_t fingerprint;
};

template <class T>
std::string_view viewed(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class T>
T from_text(std::string_view text) {
  T value{};
  std::memcpy(&value, text.data(), std::min(text.size(), sizeof value));
  return value;
}

void write_frame(format::File& file, std::string_view bytes) {
  file.write(viewed(FrameHead{bytes.size(), format::fingerprint(bytes.data(), bytes.size())}));
  file.write(bytes);
}

// In the file's order. `replace` is called once for blobs that are the same.
template <class Replace>
void replace_blobs(Capture& capture, const Replace& replace) {
  std::map<std::pair<std::uint32_t, std::uint64_t>, Blob> done;
  const auto visit = [&](Blob& blob) {
    if (blob.shard == Blob::kZeros) return;
    const auto [place, is_new] = done.try_emplace({blob.shard, blob.offset});
    if (is_new) place->second = replace(blob);
    blob = place->second;
  };
  for (auto step = capture.steps.rbegin(); step != capture.steps.rend(); ++step)
    visit(step->launch.cubin);
  for_each_contents(capture, [&](Contents& contents) {
    for (Piece& piece : contents.pieces) visit(piece.blob);
  });
}

bool can_be_run(const Capture& capture) {
  bool fits = !capture.steps.empty() && !capture.steps.back().launch.kernel.empty();
  for_each_contents(capture, [&](const Contents& contents) {
    for (const auto& [at, blob] : contents.pieces)
      fits = fits && blob.bytes <= kPieceBytes && at + blob.bytes <= contents.bytes;
  });
  return fits;
}

}  // namespace

void write_launch_file(const std::filesystem::path& path, const KeptLaunch& kept, OpenStore& from) {
  format::File file(path, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
  file.write(kLaunchMagic);
  file.write(viewed(kLaunchVersion));
  write_frame(file, pack(kept));
  write_frame(file, encode_entry(kept.capture));
  Capture copy = kept.capture;
  replace_blobs(copy, [&](const Blob& blob) {
    write_frame(file, from.read(blob));
    return blob;
  });
  file.sync();
}

LaunchFile::LaunchFile(const std::filesystem::path& path) : file_(path, O_RDONLY | O_NONBLOCK) {
  if (!file_.is_regular() || file_.read_at(0, kLaunchMagic.size()) != kLaunchMagic)
    refuse("is not a launch file; gprof-collect --keep-launch makes one");
  const auto version =
      from_text<std::uint64_t>(file_.read_at(kLaunchMagic.size(), sizeof kLaunchVersion));
  if (version > kLaunchVersion) {
    refuse("is of version " + std::to_string(version) + ", and this gprof-replay reads up to " +
           std::to_string(kLaunchVersion));
  }
  first_blob_ = kLaunchMagic.size() + sizeof kLaunchVersion;
  try {
    kept_ = nlohmann::json::from_cbor(read_frame(first_blob_));
  } catch (const nlohmann::json::exception&) {
    refuse("is damaged");
  }
  Log log = decode_log(read_frame(first_blob_));
  if (log.captures.size() != 1 || !can_be_run(log.captures.front())) refuse("is damaged");
  kept_.capture = std::move(log.captures.front());
}

std::string LaunchFile::cubin() const {
  std::uint64_t offset = first_blob_;
  return read_frame(offset);
}

KeptLaunch LaunchFile::load(const Address& into) const {
  OpenStore store(into);
  Ledger& ledger = map_ledger(into);
  KeptLaunch kept = kept_;
  std::uint64_t offset = first_blob_;
  replace_blobs(kept.capture, [&](const Blob& blob) {
    const std::string bytes = read_frame(offset);
    if (bytes.size() != blob.bytes) refuse("is damaged");
    return store.write(ledger, 0, std::as_bytes(std::span(bytes)));
  });
  return kept;
}

std::string LaunchFile::read_frame(std::uint64_t& offset) const {
  const auto head = from_text<FrameHead>(file_.read_at(offset, sizeof(FrameHead)));
  offset += sizeof head;
  if (offset > file_.size() || head.bytes > file_.size() - offset) refuse("is cut short");
  std::string bytes = file_.read_at(offset, head.bytes);
  if (format::fingerprint(bytes.data(), bytes.size()) != head.fingerprint) refuse("is damaged");
  offset += head.bytes;
  return bytes;
}

void LaunchFile::refuse(const std::string& why) const {
  throw format::TraceError(file_.path().string() + ' ' + why);
}

}  // namespace gprof::store
