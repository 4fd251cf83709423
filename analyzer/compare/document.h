// One text, written either for a terminal or as GitHub's Markdown.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "analyzer/report/page.h"

namespace gprof::analyzer::compare {

// It takes safe text. In Markdown, a `name` or `code` becomes a code span, where nothing links,
// mentions or formats, and all else is escaped.
class Document {
 public:
  explicit Document(bool markdown) : markdown_(markdown) {}

  void heading(std::string_view text);
  void paragraph(std::string_view text);
  void alert(std::string_view code);
  void item(std::string_view name, std::string_view text, std::string_view code = {});
  void code_lines(const std::vector<std::string>& lines);  // these must come last

  // As Page::table. With `named`, the first column holds names.
  void table(const std::vector<Page::Row>& rows, bool named);

  void write(std::ostream& out) const;

 private:
  bool markdown_;
  Page page_;
  std::string text_;
};

}  // namespace gprof::analyzer::compare
