// How each kind of payload is stored.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "collector/format/chunk.h"

namespace gprof::format {
namespace {

// Random bytes give every field every kind of value, invalid times among them.
template <class Record>
void expect_round_trip(std::mt19937& random) {
  for (const std::size_t count : {0, 1, 200}) {
    std::string bytes(count * sizeof(Record), '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    std::vector<Record> records(count);
    std::ranges::copy(bytes, reinterpret_cast<char*>(records.data()));
    const auto back = std::get<std::vector<Record>>(
        decode_payload(decompress(compress(1, 0, encode_payload(records)))).value());
    ASSERT_EQ(back.size(), count);
    EXPECT_TRUE(std::equal(bytes.begin(), bytes.end(), reinterpret_cast<const char*>(back.data())))
        << "kind " << Payload(records).index();
  }
}

template <class... Records>
void expect_round_trips() {
  std::mt19937 random(1);
  (expect_round_trip<Records>(random), ...);
}

TEST(Payloads, EveryRecordSurvivesBitForBit) {
  expect_round_trips<LaunchShape, KernelRecord, CopyRecord, MemsetRecord, ApiRecord, SyncRecord,
                     AllocationRecord, UnifiedMemoryRecord, OverheadRecord, MarkerRecord,
                     InstructionRecord, StallRecord, WarpAccessRecord, BlockRecord, FrameRecord,
                     StackRecord, CollectiveRecord, SymbolRecord, NodeStackRecord, OriginRecord,
                     SampleRecord, PoolRecord, GpuStateRecord, LiveSampleRecord>();
}

// A generated loop of 50 launches, on a clock that ticks in 32 ns and is read within 1 ns.
TEST(Payloads, ALoopsTimesSurviveAndTakeLittleRoom) {
  std::mt19937 random(1);
  std::array<std::uint64_t, 100> ticks{};
  for (std::uint64_t& each : ticks) each = 10 + random() % 5000;
  std::vector<KernelRecord> records(20'000);
  std::uint64_t clock = 1'700'000'000'000'000'000;
  std::size_t read = 0;
  const auto next = [&] { return (clock += 32 * ticks[read++ % ticks.size()]) + random() % 2; };
  for (KernelRecord& record : records) record = {next(), next()};
  records[777].start = records[777].end = 0;
  records[888].end = UINT64_MAX;

  const Chunk chunk = compress(1, 0, encode_payload(records));
  const auto back = std::get<std::vector<KernelRecord>>(decode_payload(decompress(chunk)).value());
  const auto times = [](const KernelRecord& one) { return std::pair(one.start, one.end); };
  EXPECT_TRUE(std::ranges::equal(records, back, {}, times, times));
  // Without the period, each of the two times would take over 12 bits.
  EXPECT_LT(chunk.compressed.size(), records.size());
}

TEST(Payloads, StringsAreBytes) {
  const Strings strings{7, {"", std::string("a\0\xff\n", 4), std::string(10'000, 'k')}};
  const auto back = std::get<Strings>(decode_payload(encode_payload(strings)).value());
  EXPECT_EQ(back.first_id, 7);
  EXPECT_EQ(back.texts, strings.texts);
}

// Converts to any field, to count those of an aggregate.
struct AnyField {
  template <class T>
  operator T() const;
};

template <class T, class... Fields>
constexpr std::size_t field_count() {
  if constexpr (requires { T{Fields{}..., AnyField{}}; }) {
    return field_count<T, Fields..., AnyField>();
  } else {
    return sizeof...(Fields);
  }
}

std::size_t top_level_keys(std::string_view json) {
  std::size_t keys = 0;
  int depth = 0;
  for (const char letter : json) {
    depth += letter == '{' ? 1 : letter == '}' ? -1 : 0;
    if (letter == ':' && depth == 1) ++keys;
  }
  return keys;
}

// `json` is the stored form. Counting its keys catches a field that was added and is not stored.
template <class Metadata>
void expect_stored(std::uint16_t kind, const Metadata& metadata, const std::string& json) {
  const EncodedPayload encoded = encode_payload(metadata);
  EXPECT_EQ(encoded.kind, kind) << json;
  EXPECT_EQ(encoded.bytes, json);
  EXPECT_EQ(encode_payload(decode_payload({kind, 0, json}).value()).bytes, json);
  EXPECT_EQ(top_level_keys(json), field_count<Metadata>()) << json;
}

TEST(Payloads, EveryMetadataFieldIsStoredUnderItsName) {
  static_assert(std::variant_size_v<Payload> == 50, "a new payload needs a test here");
  expect_stored(29, Disassembly{1, "f", {16}, {"EXIT"}},
                R"({"function":"f","instructions":["EXIT"],"module":1,"offsets":[16]})");
  expect_stored(12, RunInfo{"v", {"a", "b"}, "f", "h", "m", 1, 2, UINT64_MAX, 3, {"-q"}, 4, 5},
                R"({"choices":["-q"],)"
                R"("command":["a","b"],"daemon":5,"folder":"f","host":"h","mode":"m","node":4,)"
                R"("program_stamp":3,)"
                R"("rank":1,"ranks":2,"start":18446744073709551615,"tool_version":"v"})");
  expect_stored(13, RunEnd{1, 2, 3, true}, R"({"end":1,"exit_code":2,"lost":true,"signal":3})");
  expect_stored(
      14, ProcessInfo{1, 2, "h", "n", 3, 4, true, true},
      R"({"host":"h","name":"n","parent_pid":2,"pid":1,"rank":3,"start":4,"untimed":true,)"
      R"("watched":true})");
  expect_stored(15, ProcessEnd{1, true}, R"({"end":1,"polled":true})");
  expect_stored(
      16, DeviceInfo{1,  "u", "n", 2,  3,  4,  5,  6,  7,  8,  9,  10,   11,  12,
                     13, 14,  15,  16, 17, 18, 19, 20, 21, 22, 23, true, true},
      R"({"clock_khz":18,"compute_major":4,"compute_minor":5,"cupti_version":3,)"
      R"("driver_version":2,"integrated":true,)"
      R"("l2_bytes":17,"max_blocks_per_sm":10,"max_threads_per_block":8,)"
      R"("max_threads_per_sm":9,"memory_bus_bits":20,"memory_bytes":21,"memory_clock_khz":19,)"
      R"("name":"n","ordinal":1,"pcie_generation":22,"pcie_lanes":23,)"
      R"("registers_per_block":12,"registers_per_sm":11,)"
      R"("reserved_shared_bytes_per_block":16,"shared_bytes_per_block":14,)"
      R"("shared_bytes_per_block_opt_in":15,"shared_bytes_per_sm":13,"sm_count":6,)"
      R"("under_mps":true,"uuid":"u","warp_size":7})");
  expect_stored(17, ContextInfo{1, 2, 3}, R"({"default_stream":3,"device":2,"id":1})");
  expect_stored(18, ThreadName{1, "n"}, R"({"name":"n","thread":1})");
  expect_stored(19, CaptureSwitch{1, true}, R"({"on":true,"time":1})");
  const LaunchKey key{1, 2, {3, 4, 5}, {6, 7, 8}, 9, 10, 11};
  const std::string stored_key = R"("key":{"arguments":11,"block":[6,7,8],"code":10,"device":2,)"
                                 R"("dynamic_shared_bytes":9,"grid":[3,4,5],"kernel":1})";
  const Replay replay{"part", 1, 2};
  const std::string stored_replay = R"("replay":{"memory":"part","own_ns":2,"traced_ns":1})";
  expect_stored(20, CounterMeasurement{key, 1, "m", {{"c", 0.5}}, {{"d", 2.5}}, replay},
                R"({"correlation":1,"counters":{"c":0.5},)" + stored_key +
                    R"(,"method":"m","metrics":{"d":2.5},)" + stored_replay + "}");
  expect_stored(21, SourceMeasurement{key, 1, "m", 2, 3, 4, 5, 6, replay, 7, {{8, 9, 10}}},
                R"({"block_records":6,"calls":[{"file":8,"inlined_at":10,"line":9}],)"
                R"("correlation":1,"counted_blocks":7,"id":2,"instruction_records":3,)" +
                    stored_key + R"(,"launches":5,"method":"m","module":4,)" + stored_replay + "}");
  expect_stored(28, StallMeasurement{key, 1, 2, 3, 4, 5, replay},
                R"({"correlation":1,"dropped_samples":5,"id":2,)" + stored_key + R"(,"module":4,)" +
                    stored_replay + R"(,"stall_records":3})");
  expect_stored(32, ReplayInfo{1}, R"({"process":1})");
  expect_stored(48, GpuAtRest{1}, R"({"time":1})");
  expect_stored(39, HostInfo{1, 2}, R"({"process":1,"window":2})");
  expect_stored(45, WindowInfo{1, 2, 3, true},
                R"({"asked":true,"number":2,"process":1,"start":3})");
  expect_stored(
      46,
      WindowSummary{
          1,  2,  3,  true, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, {}, {{"n", "f", 1, 2, 3, 4}},
          15, 16, 17, 18},
      R"({"asked":true,"busy_ns":7,"correlation":18,)"
      R"("kernel_ns":9,"kernels":[],"launches":8,"length_ns":5,)"
      R"("lines":[{"file":"f","gpu_ns":3,"idle_ns":4,"launches":2,"line":1,"name":"n"}],)"
      R"("memory_bytes":17,"number":2,"power_mw":16,"process":1,"rank":4,"recorded_ns":6,)"
      R"("sm_clock_mhz":15,"start":3,"step_launches":12,"step_ns":11,"steps":10,)"
      R"("steps_busy_ns":14,"steps_ns":13})");
  expect_stored(33, ReplayTime{1}, R"({"nanoseconds":1})");
  expect_stored(34, TracingCost{key, 1}, "{" + stored_key + R"(,"nanoseconds":1})");
  expect_stored(35, KernelFault{"e", 1, 2, 3, 4},
                R"({"after":2,"context":1,"error":"e","kernel":4,"until":3})");
  expect_stored(22, Skip{key, "w", "c", "r"},
                R"({"code":"c",)" + stored_key + R"(,"reason":"r","what":"w"})");
  expect_stored(23, SourceFile{1, "t", "p", 2},
                R"({"excerpt_of":2,"path":1,"problem":"p","text":"t"})");
  expect_stored(24, Loss{1, "r"}, R"({"reason":"r","records":1})");
  expect_stored(25, Notice{"c", "m"}, R"({"code":"c","message":"m"})");
  expect_stored(26, PackIndex{1}, R"({"chunks":1})");
}

TEST(Payloads, ValuesThatJsonLacksCostOnlyThemselves) {
  const CounterMeasurement measurement{.counters = {{"good", 1}, {"bad", INFINITY}},
                                       .metrics = {{"bad", NAN}}};
  const auto back = std::get<CounterMeasurement>(*decode_payload(encode_payload(measurement)));
  EXPECT_EQ(back.counters.at("good"), 1);
  EXPECT_TRUE(std::isnan(back.counters.at("bad")));
  EXPECT_TRUE(std::isnan(back.metrics.at("bad")));
  EXPECT_EQ(std::get<ThreadName>(*decode_payload(encode_payload(ThreadName{1, "a\xff"}))).name,
            "a\uFFFD");
}

}  // namespace
}  // namespace gprof::format
