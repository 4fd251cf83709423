// Writes tables as JSON, and their columns as its schema.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "analyzer/present/tables/tables.h"
#include "analyzer/report/layout.h"
#include "analyzer/report/report.h"

namespace gprof::analyzer {
namespace {

using OrderedJson = nlohmann::ordered_json;

OrderedJson json_of(const Value& value, Unit unit);

OrderedJson json_of_row(const Table& table, std::size_t row) {
  OrderedJson object = OrderedJson::object();
  for (const Column* column : table.columns()) {
    if (column->reach == Reach::kOnRequest) continue;
    const Value value = table.cell(row, *column);
    if (value.kind() == Value::Kind::kAbsent) continue;
    object[std::string(column->key)] = json_of(value, column->unit);
  }
  return object;
}

OrderedJson json_of_table(const Table& table, Unit unit) {
  if (unit == Unit::kRecord) return table.size() == 0 ? OrderedJson() : json_of_row(table, 0);
  OrderedJson json = unit == Unit::kMap ? OrderedJson::object() : OrderedJson::array();
  std::vector<Value> pair;
  for (std::size_t row = 0; row < table.size(); ++row) {
    if (unit == Unit::kMap) {
      table.read(row, pair);
      json[std::string(pair[0].text())] = json_of(pair[1], table.columns()[1]->unit);
    } else {
      json.push_back(json_of_row(table, row));
    }
  }
  return json;
}

OrderedJson json_of(const Value& value, Unit unit) {
  switch (value.kind()) {
    case Value::Kind::kFlag:
      return value.flag();
    case Value::Kind::kSigned:
      return value.as_signed();
    case Value::Kind::kUnsigned:
      return value.as_unsigned();
    case Value::Kind::kReal:
      return *value.number();
    case Value::Kind::kDims:
      return value.dims();
    case Value::Kind::kText:
      return value.text();
    case Value::Kind::kList: {
      OrderedJson array = OrderedJson::array();
      for (const Value& item : value.list()) array.push_back(json_of(item, unit));
      return array;
    }
    case Value::Kind::kTable:
      return json_of_table(value.table(), unit);
    default:
      return nullptr;
  }
}

OrderedJson schema_of_row(const ColumnList& columns);

// Any cell may be unknown, and so null.
OrderedJson schema_of(const Column& column) {
  const auto of_type = [](const char* type) {
    return OrderedJson{{"type", OrderedJson::array({type, "null"})}};
  };
  const auto list_of_type = [&](const char* type) {
    OrderedJson list = of_type("array");
    list["items"]["type"] = type;
    return list;
  };
  OrderedJson schema;
  switch (column.unit) {
    case Unit::kText:
    case Unit::kWord:
      return of_type("string");
    case Unit::kFlag:
      return of_type("boolean");
    case Unit::kInteger:
    case Unit::kCount:
    case Unit::kBytes:
    case Unit::kDuration:
    case Unit::kMoment:
      return of_type("integer");
    case Unit::kShare:
    case Unit::kRatio:
    case Unit::kBytesPerSecond:
    case Unit::kFlopsPerSecond:
    case Unit::kReal:
      return of_type("number");
    case Unit::kDims:
      schema = list_of_type("integer");
      schema["minItems"] = schema["maxItems"] = 3;
      break;
    case Unit::kTexts:
      return list_of_type("string");
    case Unit::kIntegers:
      return list_of_type("integer");
    case Unit::kTable:
      schema = of_type("array");
      schema["items"] = schema_of_row(column.parts);
      break;
    case Unit::kRecord:
      schema = schema_of_row(column.parts);
      schema.update(of_type("object"));
      break;
    case Unit::kMap:
      schema = of_type("object");
      schema["additionalProperties"] = schema_of(*column.parts[1]);
      break;
  }
  return schema;
}

OrderedJson schema_of_row(const ColumnList& columns) {
  // A row of unified memory has one of these two. No other cell is ever absent.
  const bool has_either = std::ranges::count(columns, "faults", &Column::key) > 0;
  OrderedJson schema{{"type", "object"}};
  OrderedJson required = OrderedJson::array();
  for (const Column* column : columns) {
    if (column->reach == Reach::kOnRequest) continue;
    OrderedJson& property = schema["properties"][std::string(column->key)];
    property["description"] = column->meaning;
    property.update(schema_of(*column));
    if (!has_either || (column->key != "faults" && column->key != "bytes"))
      required.push_back(column->key);
  }
  schema["required"] = std::move(required);
  return schema;
}

}  // namespace

void write_json_schema(std::string_view title, const ColumnList& columns, std::ostream& out) {
  OrderedJson schema{
      {"$schema", "https://json-schema.org/draft/2020-12/schema"},
      {"title", title},
      {"description",
       "Keys that end with _ns are nanoseconds, and shares run from 0 to 1. A figure that was not "
       "measured, or does not apply, is null. Later releases may add keys."}};
  schema.update(schema_of_row(columns));
  out << schema.dump(2) << '\n';
}

void write_json(const Table& record, std::ostream& out) {
  out << json_of_row(record, 0).dump(2, ' ', /*ensure_ascii=*/true,
                                     OrderedJson::error_handler_t::replace)
      << '\n';
}

void write_json_report(const Trace& trace, const Analysis& analysis, std::ostream& out) {
  write_json(report_record(trace, analysis), out);
}

}  // namespace gprof::analyzer
