// Numbers as people read them. No locale has any effect.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "analyzer/model/span.h"
#include "analyzer/model/stated.h"
#include "collector/format/records.h"

namespace gprof::analyzer {

inline constexpr std::string_view kNotMeasured = "not measured";

std::string format_duration(Time nanoseconds);  // 850 ns, 12.3 us, 212 ms, 1.50 s
// With a ~ in front, if it is or includes an estimate.
std::string format_estimate(Time nanoseconds, bool is_estimate);
std::string format_moment(Time offset);         // 1.234567890 s
std::string format_age(Time offset);            // 4.2 s, 12 min 05 s, 3 h 07 min, 2 d 05 h 30 min
std::string format_bytes(std::uint64_t bytes);  // 512 B, 4.00 MiB
std::string format_count(std::uint64_t count);  // 1,048,576
std::string format_share(double share);         // 41%, 0.5%, <0.1%; never 0% or 100% by rounding
std::string format_ratio(double ratio);         // 1.25x, 8.0x
std::string format_metric(double value);        // 1,048,576 or 0.123457
std::string format_dims(const format::Dim3& dims);  // 256, 32x8, 4x4x4

std::string format_flop_rate(double flops_per_second);  // 41.2 TFLOP/s
std::string format_intensity(double flops_a_byte);      // 0.25, 683

// 12.5%, 1.50 MiB/s, 4 of 10
std::string format_metric_in(double value, MetricUnit unit);

// In GB/s, of 10^9 bytes; nothing if no time passed.
std::optional<std::string> format_bandwidth(std::uint64_t bytes, Time nanoseconds);

// "1 kernel", "2 kernels"; `plural` is for nouns that take more than an s.
std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural = {});

template <class T, class Format>
std::string format_or(const std::optional<T>& value, Format format,
                      std::string_view unknown = kNotMeasured) {
  return value ? std::string(format(*value)) : std::string(unknown);
}

}  // namespace gprof::analyzer
