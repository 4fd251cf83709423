#include "analyzer/present/value.h"

#include <unicode/unistr.h>

#include <algorithm>
#include <cmath>

#include "analyzer/present/table.h"
#include "analyzer/text/safe_text.h"

namespace gprof::analyzer {
namespace {

// A mean, or a difference between runs, may be a real number in a whole unit.
std::uint64_t whole_number(const Value& value) {
  constexpr double kLargest = 9e18;  // fits in 63 bits
  if (value.kind() != Value::Kind::kReal) return value.as_unsigned();
  return std::llround(std::clamp(*value.number(), 0.0, kLargest));
}

std::string known_to_words(const Value& value, Unit unit) {
  constexpr Time kSecond = 1'000'000'000;
  switch (unit) {
    case Unit::kText:
    case Unit::kWord:
      return safe_text(value.text());
    case Unit::kFlag:
      return value.flag() ? "yes" : "no";
    case Unit::kInteger:
      return std::to_string(value.as_signed());
    case Unit::kCount:
      return format_count(whole_number(value));
    case Unit::kBytes:
      return format_bytes(whole_number(value));
    case Unit::kDuration:
      return format_duration(static_cast<Time>(whole_number(value)));
    case Unit::kMoment:
      return format_moment(value.as_signed());
    case Unit::kShare:
      return format_share(*value.number());
    case Unit::kRatio:
      return format_ratio(*value.number());
    case Unit::kBytesPerSecond:
      return *format_bandwidth(whole_number(value), kSecond);
    case Unit::kFlopsPerSecond:
      return format_flop_rate(*value.number());
    case Unit::kReal:
      return format_metric(*value.number());
    case Unit::kDims:
      return format_dims(value.dims());
    case Unit::kTexts:
    case Unit::kIntegers: {
      std::vector<std::string> items;
      items.reserve(value.list().size());
      for (const Value& item : value.list()) {
        items.push_back(to_words(item, unit == Unit::kTexts ? Unit::kText : Unit::kInteger));
      }
      return list_all(items);
    }
    case Unit::kTable:
    case Unit::kRecord:
    case Unit::kMap:
      break;
  }
  return {};
}

}  // namespace

Value::Value(double number)
    : kind_(std::isfinite(number) ? Kind::kReal : Kind::kUnknown), real_(number) {}

Value::Value(const format::Dim3& sizes)
    : kind_(sizes[0] == 0 ? Kind::kUnknown : Kind::kDims), dims_(sizes) {}

Value::Value(std::string bytes) {
  auto copy = std::make_shared<const std::string>(std::move(bytes));
  *this = lasting(*copy);
  owned_ = std::move(copy);
}

Value::Value(std::vector<Value> items)
    : kind_(Kind::kList), owned_(std::make_shared<const std::vector<Value>>(std::move(items))) {}

Value::Value(const std::vector<std::string>& texts)
    : Value(std::vector<Value>(texts.begin(), texts.end())) {}

Value::Value(Table nested)
    : kind_(Kind::kTable), owned_(std::make_shared<const Table>(std::move(nested))) {}

Value Value::lasting(std::string_view bytes) {
  Value value(Kind::kText);
  value.text_ = bytes;
  return value;
}

Value Value::word(std::string_view name) {
  Value value = lasting(name);
  value.is_word_ = true;
  return value;
}

Value Value::estimated(bool marked) const {
  Value value = *this;
  value.is_estimate_ = marked;
  return value;
}

std::optional<double> Value::number() const {
  if (kind_ == Kind::kSigned) return static_cast<double>(as_signed());
  if (kind_ == Kind::kUnsigned) return static_cast<double>(bits_);
  return kind_ == Kind::kReal ? std::optional(real_) : std::nullopt;
}

std::string Value::utf8() const {
  std::string valid;
  icu::UnicodeString::fromUTF8(text()).toUTF8String(valid);
  return valid;
}

const std::vector<Value>& Value::list() const {
  return *static_cast<const std::vector<Value>*>(owned_.get());
}

const Table& Value::table() const {
  return *static_cast<const Table*>(owned_.get());
}

std::string to_words(const Value& value, Unit unit, std::string_view unknown) {
  if (value.kind() == Value::Kind::kAbsent) return {};
  if (value.kind() == Value::Kind::kNothing) return "none";
  if (!value.is_known()) return std::string(unknown);
  return (value.is_estimate() ? "~" : "") + known_to_words(value, unit);
}

}  // namespace gprof::analyzer
