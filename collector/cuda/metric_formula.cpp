#include "collector/cuda/metric_formula.h"

#include <charconv>
#include <cmath>
#include <functional>
#include <stdexcept>

namespace gprof::cuda {
namespace {

class Parser {
 public:
  Parser(std::string_view text, std::function<double(const std::string&)> value_of)
      : rest_(text), value_of_(std::move(value_of)) {}

  double whole() {
    const double value = sum();
    skip_blanks();
    if (!rest_.empty()) fail();
    return value;
  }

 private:
  double sum() {
    double value = product();
    while (true) {
      if (take('+')) {
        value += product();
      } else if (take('-')) {
        value -= product();
      } else {
        return value;
      }
    }
  }

  double product() {
    double value = term();
    while (true) {
      if (take('*')) {
        value *= term();
      } else if (take('/')) {
        value /= term();
      } else {
        return value;
      }
    }
  }

  double term() {
    if (take('(')) {
      const double value = sum();
      if (!take(')')) fail();
      return value;
    }
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" +-*/()"));
    if (word.empty()) fail();
    rest_.remove_prefix(word.size());
    double number = 0;
    const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
    return error == std::errc{} && end == word.end() ? number : value_of_(std::string(word));
  }

  bool take(char symbol) {
    skip_blanks();
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void skip_blanks() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  }

  [[noreturn]] static void fail() { throw std::invalid_argument("malformed metric formula"); }

  std::string_view rest_;
  std::function<double(const std::string&)> value_of_;
};

}  // namespace

std::set<std::string> metrics_in(std::string_view formula) {
  std::set<std::string> names;
  Parser(formula, [&](const std::string& name) {
    names.insert(name);
    return 1.0;
  }).whole();
  return names;
}

std::optional<double> evaluate_formula(std::string_view formula,
                                       const std::map<std::string, double>& values) {
  const double value = Parser(formula, [&](const std::string& name) {
                         const auto found = values.find(name);
                         return found != values.end() ? found->second : NAN;
                       }).whole();
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

}  // namespace gprof::cuda
