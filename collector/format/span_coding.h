// Codes the times of launches and calls, which are most of a trace.
//
// A start becomes the gap from the end before it, and an end the duration. In a loop, each is
// nearly what it was a step earlier, so only the difference from that is kept. All of it wraps, so
// any value survives, however invalid as a time.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

namespace gprof::format {

// It follows the records in their chunk.
struct SpanCoding {
  static constexpr std::uint8_t kGapsRepeat = 1;
  static constexpr std::uint8_t kDurationsRepeat = 2;

  std::uint16_t period = 0;  // in records
  std::uint8_t flags = 0;
  std::uint8_t tick_bits = 0;  // so many of a time's lowest bits hardly vary

  // The difference in whole ticks is zigzag-coded, and the rest of a tick goes into the top bits.
  [[nodiscard]] std::uint64_t encode(std::uint64_t value, std::uint64_t guess) const {
    const std::uint64_t step = (rounded(value) & ~rest()) - (rounded(guess) & ~rest());
    const std::uint64_t zigzag = (step << 1) ^ (0 - (step >> 63));
    return std::rotr((zigzag & ~rest()) | (rounded(value) & rest()), tick_bits);
  }
  [[nodiscard]] std::uint64_t decode(std::uint64_t code, std::uint64_t guess) const {
    const std::uint64_t bits = std::rotl(code, tick_bits);
    const std::uint64_t step = ((bits >> 1) ^ (0 - (code & 1))) & ~rest();
    return (rounded(guess) & ~rest()) + step + (bits & rest()) - rounded(0);
  }

 private:
  [[nodiscard]] std::uint64_t rest() const { return (std::uint64_t{1} << tick_bits) - 1; }
  [[nodiscard]] std::uint64_t rounded(std::uint64_t time) const { return time + (rest() + 1) / 2; }
};

template <class Record>
std::uint64_t gap_before(std::span<const Record> records, std::size_t at) {
  return records[at].start - (at > 0 ? records[at - 1].end : 0);
}

struct SpanGuess {
  std::uint64_t gap = 0;
  std::uint64_t duration = 0;
};

// It reads only the records before `at`.
template <class Record>
SpanGuess guess_span(std::span<const Record> records, std::size_t at, SpanCoding coding) {
  if (coding.period == 0 || at <= coding.period) return {};
  const Record& like = records[at - coding.period];
  return {
      (coding.flags & SpanCoding::kGapsRepeat) != 0 ? gap_before(records, at - coding.period) : 0,
      (coding.flags & SpanCoding::kDurationsRepeat) != 0 ? like.end - like.start : 0};
}

// By a sample of the records, of which there must be a few dozen.
template <class Record>
SpanCoding choose_span_coding(std::span<const Record> records) {
  constexpr std::size_t kLongestPeriod = 2048;
  constexpr std::size_t kSamples = 96;
  constexpr std::size_t kSamplesOfGrace = 3;
  constexpr std::uint8_t kBitsOfGpuTick = 5;  // which the calls' times share
  const std::size_t longest = std::min(kLongestPeriod, records.size() / 3);
  const auto sample = [&](std::size_t number) {
    return longest + 1 + (records.size() - longest - 1) * number / kSamples;
  };

  SpanCoding coding;
  std::size_t on_ticks = 0;
  for (std::size_t number = 0; number < kSamples; ++number) {
    const Record& record = records[sample(number)];
    if ((record.end - record.start + 2) % (1U << kBitsOfGpuTick) <= 4) ++on_ticks;
  }
  if (on_ticks > kSamples * 3 / 4) coding.tick_bits = kBitsOfGpuTick;

  // The bits that the sample takes. It gives up once they are heading for more than `most`.
  const auto bits_with = [&](const SpanCoding& trial, std::uint64_t most) {
    const auto bits = [&](std::uint64_t value, std::uint64_t guess) {
      return std::bit_width(trial.encode(value, guess) << trial.tick_bits >> trial.tick_bits);
    };
    std::uint64_t sum = 0;
    for (std::size_t number = 0; number < kSamples; ++number) {
      if (sum * kSamples > most * (number + kSamplesOfGrace)) return most;
      const std::size_t at = sample(number);
      const SpanGuess guess = guess_span(records, at, trial);
      sum += bits(gap_before(records, at), guess.gap) +
             bits(records[at].end - records[at].start, guess.duration);
    }
    return sum;
  };
  std::uint64_t least = UINT32_MAX;
  const auto consider = [&](std::size_t period, int flags) {
    const SpanCoding trial{static_cast<std::uint16_t>(period), static_cast<std::uint8_t>(flags),
                           coding.tick_bits};
    // The first period's records have no guess.
    const std::uint64_t bits = bits_with(trial, least) + period * kSamples * 8 / records.size();
    if (bits >= least) return;
    least = bits;
    coding = trial;
  };
  consider(0, 0);
  for (std::size_t period = 1; period <= longest; ++period) {
    // Where the host sets the pace, only the durations repeat.
    consider(period, SpanCoding::kDurationsRepeat);
    consider(period, SpanCoding::kDurationsRepeat | SpanCoding::kGapsRepeat);
  }
  return coding;
}

}  // namespace gprof::format
