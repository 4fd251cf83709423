#include "analyzer/arrow/array_builder.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <stdexcept>

namespace gprof::analyzer::arrow {
namespace {

constexpr std::int64_t kNullableFlag = 2;

void append_bit(std::vector<char>& bits, std::int64_t position, bool is_set) {
  if (position % 8 == 0) bits.push_back(0);
  if (is_set) bits.back() = static_cast<char>(bits.back() | 1 << position % 8);
}

template <class Number>
void append_number(std::vector<char>& bytes, Number number) {
  const char* first = reinterpret_cast<const char*>(&number);
  bytes.insert(bytes.end(), first, first + sizeof number);
}

// Signed, since Spark has nothing else. A count that does not fit, as in a damaged file, is null.
std::optional<std::int64_t> as_int64(const Value& value) {
  if (value.kind() == Value::Kind::kReal) {
    if (std::abs(*value.number()) >= 0x1p63) return std::nullopt;
    return std::llround(*value.number());
  }
  if (value.kind() == Value::Kind::kSigned ||
      (value.kind() == Value::Kind::kUnsigned && value.as_signed() >= 0))
    return value.as_signed();
  return std::nullopt;
}

void append_utf8(std::vector<char>& bytes, const Value& value) {
  std::string_view text = value.text();
  std::string mended;
  if (std::ranges::any_of(text, [](unsigned char byte) { return byte > 0x7f; }))
    text = mended = value.utf8();
  bytes.insert(bytes.end(), text.begin(), text.end());
}

// What an ArrowSchema or an ArrowArray points to. A consumer may move a child out of its parent,
// so each has its own.
template <class Node>
struct Holdings {
  explicit Holdings(std::size_t count) : children(count) {
    for (Node& child : children) pointers.push_back(&child);
  }
  ~Holdings() {
    for (Node& child : children) {
      if (child.release != nullptr) child.release(&child);
    }
  }

  static void pass_to(Node& node, std::unique_ptr<Holdings> own, bool is_dictionary) {
    node.n_children = is_dictionary ? 0 : std::ssize(own->children);
    node.children = own->pointers.data();
    node.dictionary = is_dictionary ? own->pointers.front() : nullptr;
    node.private_data = own.release();
    node.release = [](Node* released) {
      delete static_cast<Holdings*>(released->private_data);
      released->release = nullptr;
    };
  }

  std::vector<Node> children;
  std::vector<Node*> pointers;
  std::string name;
  std::vector<char> validity;
  std::vector<std::int32_t> offsets;
  std::vector<char> data;
  std::vector<const void*> buffers;
};

}  // namespace

ArrayBuilder::ArrayBuilder(std::string_view name, Type type) : name_(name), type_(type) {
  data_.reserve(1);  // some consumers refuse a null pointer even for no bytes
}

ArrayBuilder::ArrayBuilder(const ColumnList& columns, std::string_view repeated)
    : ArrayBuilder("item", Type::kStruct) {
  for (const Column* column : columns) {
    if (column->reach == Reach::kOnRequest) continue;
    columns_.push_back(column);
    ArrayBuilder& child = children_.emplace_back(for_column(*column));
    if (column->key != repeated) continue;
    child.type_ = Type::kDictionary;
    child.children_.push_back(ArrayBuilder("", Type::kText));
  }
}

ArrayBuilder ArrayBuilder::list_of_items(std::string_view name, ArrayBuilder item) {
  ArrayBuilder list(name, Type::kList);
  list.children_.push_back(std::move(item));
  return list;
}

ArrayBuilder ArrayBuilder::for_column(const Column& column) {
  switch (column.unit) {
    case Unit::kText:
    case Unit::kWord:
      return {column.key, Type::kText};
    case Unit::kFlag:
      return {column.key, Type::kFlag};
    case Unit::kInteger:
    case Unit::kCount:
    case Unit::kBytes:
    case Unit::kDuration:
    case Unit::kMoment:
      return {column.key, Type::kInteger};
    case Unit::kShare:
    case Unit::kRatio:
    case Unit::kBytesPerSecond:
    case Unit::kFlopsPerSecond:
    case Unit::kReal:
      return {column.key, Type::kReal};
    // Not of fixed size: Parquet's readers fail on such a list that is null.
    case Unit::kDims:
    case Unit::kIntegers:
      return list_of_items(column.key, {"item", Type::kInteger});
    case Unit::kTexts:
      return list_of_items(column.key, {"item", Type::kText});
    case Unit::kTable:
      return list_of_items(column.key, ArrayBuilder(column.parts));
    case Unit::kRecord: {
      ArrayBuilder record(column.parts);
      record.name_ = column.key;
      return record;
    }
    case Unit::kMap: {
      ArrayBuilder entries(column.parts);
      entries.name_ = "entries";
      entries.children_[0].name_ = "key";
      entries.is_nullable_ = entries.children_[0].is_nullable_ = false;
      ArrayBuilder map = list_of_items(column.key, std::move(entries));
      map.type_ = Type::kMap;
      return map;
    }
  }
  throw std::logic_error("a column has an unknown unit");
}

void ArrayBuilder::add_rows(const Table& table, std::size_t first, std::size_t end) {
  Table::Keys keys;
  keys.reserve(columns_.size());
  for (const Column* column : columns_) keys.push_back(column->key);
  const Table wanted = table.only(keys);
  std::vector<Value> cells;
  for (std::size_t row = first; row < end; ++row) {
    wanted.read(row, cells);
    for (std::size_t column = 0; column < cells.size(); ++column)
      children_[column].add(cells[column]);
    add_validity(true);
  }
}

void ArrayBuilder::add(const Value& value) {
  bool is_valid = value.is_known();
  switch (type_) {
    case Type::kFlag:
      append_bit(data_, length_, is_valid && value.flag());
      break;
    case Type::kInteger: {
      const std::optional<std::int64_t> number = as_int64(value);
      is_valid = number.has_value();
      append_number(data_, number.value_or(0));
      break;
    }
    case Type::kReal:
      append_number(data_, value.number().value_or(0));
      break;
    case Type::kText:
      append_utf8(data_, value);
      add_offset(data_.size());
      break;
    case Type::kDictionary: {
      const auto [entry, is_new] = positions_.try_emplace(
          std::string(value.text()), static_cast<std::int32_t>(positions_.size()));
      if (is_new) children_[0].add(Value::lasting(entry->first));
      append_number(data_, entry->second);
      break;
    }
    case Type::kList:
    case Type::kMap:
      if (is_valid) add_items(value);
      add_offset(children_[0].length_);
      break;
    case Type::kStruct:
      if (is_valid && value.table().size() > 0) return add_rows(value.table(), 0, 1);
      is_valid = false;
      for (ArrayBuilder& child : children_) child.add({});
      break;
  }
  add_validity(is_valid);
}

void ArrayBuilder::add_items(const Value& value) {
  ArrayBuilder& items = children_[0];
  if (value.kind() == Value::Kind::kTable) {
    items.add_rows(value.table(), 0, value.table().size());
  } else if (value.kind() == Value::Kind::kDims) {
    for (const std::uint32_t size : value.dims()) items.add(size);
  } else {
    for (const Value& item : value.list()) items.add(item);
  }
}

void ArrayBuilder::add_validity(bool is_valid) {
  append_bit(validity_, length_++, is_valid);
  if (!is_valid) ++nulls_;
}

void ArrayBuilder::add_offset(std::size_t end) {
  if (end > INT32_MAX) throw std::length_error("the column " + name_ + " is too large for Arrow");
  offsets_.push_back(static_cast<std::int32_t>(end));
}

void ArrayBuilder::hand_over(ArrowSchema& schema, ArrowArray& array) && {
  describe(schema);
  give(array);
}

void ArrayBuilder::describe(ArrowSchema& schema) const {
  constexpr std::array kFormats = {"b", "l", "g", "u", "i", "+l", "+m", "+s"};  // by Type
  auto own = std::make_unique<Holdings<ArrowSchema>>(children_.size());
  for (std::size_t child = 0; child < children_.size(); ++child)
    children_[child].describe(own->children[child]);
  own->name = name_;
  schema = {.format = kFormats[static_cast<std::size_t>(type_)],
            .name = own->name.c_str(),
            .flags = is_nullable_ ? kNullableFlag : 0};
  Holdings<ArrowSchema>::pass_to(schema, std::move(own), type_ == Type::kDictionary);
}

void ArrayBuilder::give(ArrowArray& array) {
  auto own = std::make_unique<Holdings<ArrowArray>>(children_.size());
  for (std::size_t child = 0; child < children_.size(); ++child)
    children_[child].give(own->children[child]);
  own->validity = std::move(validity_);
  own->offsets = std::move(offsets_);
  own->data = std::move(data_);
  const bool is_list = type_ == Type::kList || type_ == Type::kMap;
  own->buffers.push_back(nulls_ > 0 ? own->validity.data() : nullptr);
  if (is_list || type_ == Type::kText) own->buffers.push_back(own->offsets.data());
  if (!is_list && type_ != Type::kStruct) own->buffers.push_back(own->data.data());
  array = {.length = length_,
           .null_count = nulls_,
           .n_buffers = std::ssize(own->buffers),
           .buffers = own->buffers.data()};
  Holdings<ArrowArray>::pass_to(array, std::move(own), type_ == Type::kDictionary);
}

}  // namespace gprof::analyzer::arrow
