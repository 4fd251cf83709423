// Mutates a trace inside its chunks, and wraps them again: a checksum would stop any other change
// at the door. Inputs are thus plain traces, which gprof-analyze opens too.
#include <fcntl.h>

#include <algorithm>
#include <map>
#include <vector>

#include "collector/format/chunk.h"
#include "collector/format/error.h"
#include "collector/format/trace_header.h"
#include "tests/fuzz/memory_file.h"
#include "tests/fuzz/mutation.h"

namespace gprof::testing {
namespace {

using format::Chunk;
using format::EncodedPayload;

// Records are stored byte by byte, so a field's bytes lie `count` apart.
void mutate_field(EncodedPayload& payload, Random& random) {
  const std::size_t count = payload.bytes.size() / payload.record_bytes;
  const std::size_t width = std::array<std::size_t, 4>{1, 4, 4, 8}[random() % 4];
  if (count == 0 || payload.record_bytes < width) return;
  const std::size_t field = random() % (payload.record_bytes / width) * width;
  const std::uint64_t value = edge_number(random);
  const bool in_all = random() % 3 == 0;
  const std::size_t first = in_all ? 0 : random() % count;
  for (std::size_t byte = 0; byte < width; ++byte) {
    std::memset(&payload.bytes[(field + byte) * count + first],
                static_cast<unsigned char>(value >> (8 * byte)), in_all ? count : 1);
  }
}

void mutate_json(std::string& json, Random& random) {
  if (random() % 4 != 0) return mutate_number(json, random);
  constexpr std::array kTexts = {R"(\u001b[2J)", R"(\u009b)", R"(\r\n)", "{}", R"(\")", "../"};
  const std::size_t at = json.find(":\"", random() % json.size());
  if (at == std::string::npos) return;
  json.replace(at + 2, random() % 2 == 0 ? 0 : json.find('"', at + 2) - at - 2,
               random() % 4 == 0 ? "" : pick(kTexts, random));
}

void mutate_payload(Chunk& chunk, Random& random) {
  EncodedPayload payload = decompress(chunk);
  if (payload.bytes.empty() || random() % 16 == 0) {
    mutate_bytes(payload.bytes);
  } else if (payload.record_bytes != 0) {
    mutate_field(payload, random);
  } else if (payload.bytes.front() == '{') {
    mutate_json(payload.bytes, random);
  } else {
    constexpr std::string_view kLetters = "\033\r\n\xff\"<>(),:_ISE019";
    pick(payload.bytes, random) = pick(kLetters, random);
  }
  chunk = compress(chunk.part, chunk.sequence, payload);
}

// Kinds that few recordings hold. Ids in a trace are small, so those here often name something.
format::Payload rare_payload(format::PartId some_part, Random& random) {
  const auto id = [&] { return static_cast<std::uint32_t>(random() % 8); };
  switch (random() % 5) {
    case 3:
      return format::HostInfo{some_part};
    case 0:
      return format::KernelFault{"CUDA_ERROR_ASSERT", id(), id(),
                                 static_cast<std::uint32_t>(edge_number(random)), id()};
    case 1:
      return format::ReplayInfo{some_part};
    case 2:
      return format::ReplayTime{edge_number(random)};
    default:
      return format::Skip{{}, format::kWhatSource, "budget", "generated"};
  }
}

template <class Enum>
Enum any_value(Random& random) {
  return static_cast<Enum>(random() % 9);
}

// Older recordings have none of these, and they mean something only together.
std::vector<format::Payload> host_payloads(std::uint64_t start, Random& random) {
  const auto id = [&] { return static_cast<std::uint32_t>(random() % 24); };
  const auto time = [&] {
    return random() % 16 == 0 ? edge_number(random) : start + random() % (1 << 30);
  };
  std::vector<format::Payload> payloads;
  const auto add = [&](const auto& make) {
    std::vector<decltype(make())> records(random() % 64);
    std::ranges::generate(records, make);
    payloads.emplace_back(std::move(records));
  };
  using namespace format;
  add([&] {
    return FrameRecord{id(), id(), id(), id(), id(), any_value<FrameKind>(random), 0, 0, id()};
  });
  add([&] { return SymbolRecord{id(), id(), id(), id(), id()}; });
  add([&] { return StackRecord{id() * id(), id()}; });
  add([&] { return NodeStackRecord{id(), id(), id()}; });
  add([&] { return OriginRecord{id(), id(), any_value<CodeOrigin>(random)}; });
  add([&] {
    return SampleRecord{time(), time(), id(), id() % 2, id(), any_value<HostState>(random)};
  });
  add([&] {
    return PoolRecord{time(), id(), edge_number(random), id(), 0, static_cast<PoolEvent>(id() % 4)};
  });
  add([&] {
    return GpuStateRecord{.time = time(),
                          .energy_mj = edge_number(random),
                          .reasons = id() * id(),
                          .sm_clock_mhz = static_cast<std::uint16_t>(id()),
                          .known = static_cast<std::uint8_t>(random())};
  });
  add([&] {
    return LiveSampleRecord{.start = time(),
                            .end = time(),
                            .kibibytes = {id(), UINT32_MAX},
                            .shares = {static_cast<std::uint8_t>(random())},
                            .known = static_cast<std::uint16_t>(random()),
                            .flags = id() % 4};
  });
  return payloads;
}

// What --mode watch adds to the part of that process.
void add_window_payloads(std::vector<format::Payload>& payloads, format::PartId part,
                         std::uint64_t start, Random& random) {
  const auto any = [&] { return random() % 4 == 0 ? edge_number(random) : random() % 64; };
  for (std::uint64_t number = random() % 8; number-- > 0;) {
    const std::uint64_t time =
        random() % 16 == 0 ? edge_number(random) : start + random() % (1 << 30);
    payloads.emplace_back(format::WindowInfo{part, number, time});
    payloads.emplace_back(format::CaptureSwitch{time, random() % 2 == 0});
    const std::vector<format::WindowCost> costs(random() % 14,
                                                {"\x1b<b>", "\n", 1, any(), any(), any()});
    payloads.emplace_back(format::WindowSummary{part, number, time, false, 0, any(), any(), any(),
                                                any(), any(), any(), any(), 1, any(), any(), costs,
                                                costs});
  }
}

void add_host_records(std::vector<Chunk>& chunks, Random& random) {
  const auto process =
      std::ranges::find(chunks, format::Payload(format::ProcessInfo{}).index(), &Chunk::kind);
  if (process == chunks.end()) return;
  const format::PartId part = process->part;
  const auto info = std::get<format::ProcessInfo>(
      decode_payload(decompress(*process)).value_or(format::ProcessInfo{}));
  std::vector<format::Payload> payloads = host_payloads(info.start, random);
  if (random() % 2 == 0) add_window_payloads(payloads, part, info.start, random);
  // Before the PackIndex.
  for (const format::Payload& payload : payloads)
    chunks.insert(chunks.end() - 1, compress(part, 0, encode_payload(payload)));
}

void mutate_chunks(std::vector<Chunk>& chunks, Random& random) {
  const auto chunk = chunks.begin() + static_cast<std::ptrdiff_t>(random() % chunks.size());
  switch (random() % 32) {
    case 0:
      chunks.erase(chunk);
      break;
    case 1:
      chunks.insert(chunk, Chunk(pick(chunks, random)));
      break;
    case 2:
      std::swap(*chunk, pick(chunks, random));
      break;
    case 3:
      chunk->part = random() % 2 == 0 ? pick(chunks, random).part : random() % 3;
      break;
    case 4:
      chunk->kind = random() % (std::variant_size_v<format::Payload> + 1);
      break;
    case 5:
      chunk->record_bytes = static_cast<std::uint16_t>(edge_number(random));
      break;
    case 6:
      chunks.insert(chunk,
                    compress(chunk->part, 0,
                             encode_payload(rare_payload(pick(chunks, random).part, random))));
      break;
    default:
      mutate_payload(*chunk, random);
  }
}

std::string mutate_trace(const format::File& file, Random& random) {
  std::vector<Chunk> chunks;
  format::ChunkScanner scanner(file);
  while (std::optional<Chunk> chunk = scanner.next()) chunks.push_back(std::move(*chunk));
  if (random() % 3 == 0) add_host_records(chunks, random);
  // A run takes far longer than a change, so each run tries many.
  for (auto left = 1 + random() % 24; left > 0 && !chunks.empty(); --left) {
    mutate_chunks(chunks, random);
  }
  std::string trace = format::encode_header({.run = 1, .packed = true});
  std::map<format::PartId, std::uint32_t> sequences;
  for (Chunk& chunk : chunks) {
    chunk.sequence = sequences[chunk.part]++;
    trace += chunk_bytes(chunk);
  }
  if (random() % 16 == 0) mutate_bytes(trace);
  return trace;
}

}  // namespace
}  // namespace gprof::testing

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* bytes, std::size_t size,
                                               std::size_t room, unsigned seed) {
  gprof::testing::Random random(seed);
  try {
    const gprof::format::File file(gprof::testing::as_memory_file(bytes, size), O_RDONLY);
    return gprof::testing::hand_back(gprof::testing::mutate_trace(file, random), bytes, room);
  } catch (const gprof::format::TraceError&) {
    return LLVMFuzzerMutate(bytes, size, room);
  }
}
