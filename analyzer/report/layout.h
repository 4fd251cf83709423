// The forms in which a document, or a table, is written. The caller checks the stream afterwards.
#pragma once

#include <ostream>

#include "analyzer/present/document.h"

namespace gprof::analyzer {

inline constexpr std::size_t kTerminalWidth = 100;

void write_text(const Document& document, std::ostream& out);
// In lines of that text, counting a gap at its end.
std::size_t height_of(const Document& document);

// GitHub's Markdown. The program's text becomes code spans, where nothing links, mentions or
// formats, and all else is escaped.
void write_markdown(const Document& document, std::ostream& out);

// An object, from a table of one row. It is ASCII; bytes that are not UTF-8 become U+FFFD.
void write_json(const Table& record, std::ostream& out);
// The JSON Schema of what that writes for a table with these columns.
void write_json_schema(std::string_view title, const ColumnList& columns, std::ostream& out);

}  // namespace gprof::analyzer
