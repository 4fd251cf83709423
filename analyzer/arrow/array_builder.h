// Lays the cells of a typed table out as Arrow arrays.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analyzer/arrow/c_interface.h"
#include "analyzer/present/table.h"

namespace gprof::analyzer::arrow {

// One array and its children. A cell that is not known is null.
class ArrayBuilder {
 public:
  // A record batch, with the columns that the JSON has. The column named `repeated` holds each of
  // its texts once, as a dictionary.
  explicit ArrayBuilder(const ColumnList& columns, std::string_view repeated = {});

  // The rows from `first` up to `end`, of a table with those columns.
  void add_rows(const Table& table, std::size_t first, std::size_t end);
  // Whoever gets these two must release them.
  void hand_over(ArrowSchema& schema, ArrowArray& array) &&;

 private:
  enum class Type : std::uint8_t {
    kFlag,
    kInteger,
    kReal,
    kText,
    kDictionary,
    kList,
    kMap,
    kStruct
  };

  ArrayBuilder(std::string_view name, Type type);
  static ArrayBuilder for_column(const Column& column);
  static ArrayBuilder list_of_items(std::string_view name, ArrayBuilder item);

  void add(const Value& value);
  void add_items(const Value& value);
  void add_validity(bool is_valid);
  void add_offset(std::size_t end);
  void describe(ArrowSchema& schema) const;
  void give(ArrowArray& array);

  std::string name_;
  Type type_;
  bool is_nullable_ = true;
  std::int64_t length_ = 0;
  std::int64_t nulls_ = 0;
  std::vector<char> validity_;
  std::vector<std::int32_t> offsets_{0};
  std::vector<char> data_;
  std::vector<ArrayBuilder> children_;                       // of a dictionary, its texts
  ColumnList columns_;                                       // of a struct: one for each child
  std::unordered_map<std::string, std::int32_t> positions_;  // in a dictionary
};

}  // namespace gprof::analyzer::arrow
