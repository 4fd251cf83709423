#include "analyzer/queries/source_listing.h"

#include <algorithm>

namespace gprof::analyzer {

std::vector<SourceRow> list_source(const Source& source) {
  const std::string_view text = source.text;
  std::vector<SourceRow> rows;
  const bool has_lone_lines = source.excerpt_of != 0 && source.path.ends_with(".py");
  std::uint32_t line = 1;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end + 1, ++line) {
    // Only \n ends a line, as for the compiler.
    end = std::min(text.find('\n', at), text.size());
    if (source.excerpt_of != 0 && end == at && !rows.empty() && rows.back().text.empty()) {
      rows.back().is_gap = true;
    } else {
      rows.push_back({line, text.substr(at, end - at), end == at && has_lone_lines});
    }
  }
  return rows;
}

}  // namespace gprof::analyzer
