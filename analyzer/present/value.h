// One cell of a table, and the words for it. A cell holds no unit: its column does.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/text/units.h"

namespace gprof::analyzer {

class Table;

// What a column holds. It fixes both the type of the cells and how they are worded.
enum class Unit : std::uint8_t {
  kText,     // any bytes
  kWord,     // one of our stable names, such as "warning"
  kFlag,     // true or false
  kInteger,  // an id, a position or an offset
  kCount,
  kBytes,
  kDuration,  // whole nanoseconds
  kMoment,    // whole nanoseconds since the trace's time 0
  kShare,     // from 0 to 1; this and the next four are real numbers
  kRatio,
  kBytesPerSecond,
  kFlopsPerSecond,
  kReal,
  kDims,  // x, y and z
  kTexts,
  kIntegers,
  kTable,
  kRecord,  // a table of one row
  kMap,     // a table of two columns: names, and their values
};

// Cheap to copy, and free of allocation unless it copies a text or holds a list or a table.
class Value {
 public:
  enum class Kind : std::uint8_t {
    kUnknown,  // not measured
    kNothing,  // measured, and there was nothing to measure: the efficiency of no loads
    kAbsent,   // the column does not apply to this row
    kFlag,
    kSigned,
    kUnsigned,
    kReal,
    kDims,
    kText,
    kList,
    kTable,
  };

  Value() : Value(Kind::kUnknown) {}
  Value(std::nullopt_t /*unknown*/) {}
  template <std::integral T>
  Value(T number)
      : kind_(std::same_as<T, bool> ? Kind::kFlag
              : std::is_signed_v<T> ? Kind::kSigned
                                    : Kind::kUnsigned),
        bits_(static_cast<std::uint64_t>(number)) {}
  Value(double number);              // unknown unless it is finite
  Value(const format::Dim3& sizes);  // unknown if they are 0
  Value(std::string bytes);
  Value(std::string_view bytes) : Value(std::string(bytes)) {}
  Value(const char* bytes) : Value(std::string(bytes)) {}
  Value(std::vector<Value> items);
  Value(const std::vector<std::string>& texts);
  Value(Table nested);
  template <class T>
  Value(const std::optional<T>& known) : Value(known ? Value(*known) : Value()) {}

  static Value nothing() { return Value(Kind::kNothing); }
  static Value absent() { return Value(Kind::kAbsent); }
  // Makes no copy of a text that outlives its table, as a trace's texts do.
  static Value lasting(std::string_view bytes);
  // Likewise, for one of our own names, which no format needs to quote.
  static Value word(std::string_view name);
  // The same number, marked if it includes an estimate.
  [[nodiscard]] Value estimated(bool marked) const;

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is_known() const { return kind_ >= Kind::kFlag; }
  [[nodiscard]] bool is_estimate() const { return is_estimate_; }
  [[nodiscard]] bool is_word() const { return is_word_; }
  [[nodiscard]] bool is_lasting() const { return kind_ == Kind::kText && !owned_; }

  // Nothing unless it is a number.
  [[nodiscard]] std::optional<double> number() const;
  // Empty unless it is a text. Its bytes are raw, for safe_text() to show.
  [[nodiscard]] std::string_view text() const { return kind_ == Kind::kText ? text_ : ""; }
  // The same, with U+FFFD for bytes that are not UTF-8.
  [[nodiscard]] std::string utf8() const;

  // Each of these is only for its own kind.
  [[nodiscard]] bool flag() const { return bits_ != 0; }
  [[nodiscard]] std::int64_t as_signed() const { return static_cast<std::int64_t>(bits_); }
  [[nodiscard]] std::uint64_t as_unsigned() const { return bits_; }
  [[nodiscard]] const format::Dim3& dims() const { return dims_; }
  [[nodiscard]] const std::vector<Value>& list() const;
  [[nodiscard]] const Table& table() const;

 private:
  explicit Value(Kind empty) : kind_(empty) {}

  Kind kind_ = Kind::kUnknown;
  bool is_estimate_ = false;
  bool is_word_ = false;
  union {
    std::uint64_t bits_ = 0;
    double real_;
    format::Dim3 dims_;
    std::string_view text_;
  };
  std::shared_ptr<const void> owned_;  // the text, the list or the table
};

// Safe text: "12.3 us", "~4.00 MiB", "none", or `unknown`. Empty for what is absent, and for
// tables.
std::string to_words(const Value& value, Unit unit, std::string_view unknown = kNotMeasured);

}  // namespace gprof::analyzer
