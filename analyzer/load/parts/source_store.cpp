#include "analyzer/load/parts/source_store.h"

#include <algorithm>
#include <span>

namespace gprof::analyzer {

void SourceStore::add(const std::vector<Part>& parts) {
  for (const Part& part : parts) {
    // A later module can show that a file has changed, so a part's last word on it counts.
    std::map<Index, const format::SourceFile*> latest;
    for (const format::SourceFile& file : part.source_files) latest[part.text(file.path)] = &file;
    for (const format::SourceFile& file : part.source_files) {
      const Index path = part.text(file.path);
      const auto [entry, is_new] = by_part_.try_emplace({&part, path});
      if (is_new) entry->second = add_source(path, *latest[path]);
      if (file.excerpt_of == 0 || file.excerpt_of != latest[path]->excerpt_of) continue;
      const std::string_view text = file.text;
      for (std::size_t at = 0, end = 0, line = 0; at < text.size(); at = end + 1, ++line) {
        end = std::min(text.find('\n', at), text.size());
        if (end > at) excerpt_lines_[entry->second][line] = text.substr(at, end - at);
      }
    }
  }
}

Index SourceStore::add_source(Index path, const format::SourceFile& file) {
  const auto next = static_cast<Index>(trace_.sources.size());
  const bool is_excerpt = file.excerpt_of != 0;
  if (is_excerpt) {
    const auto [known, is_new] =
        excerpted_.try_emplace({path, file.excerpt_of, file.problem}, next);
    if (!is_new) return known->second;
  } else {
    for (auto [entry, last] = by_path_.equal_range(path); entry != last; ++entry) {
      const Source& source = trace_.sources[entry->second];
      if (source.excerpt_of == 0 && source.text == file.text && source.problem == file.problem) {
        return entry->second;
      }
    }
  }
  by_path_.emplace(path, next);
  trace_.sources.push_back({trace_.texts[path].substr(0, kLongestSystemName),
                            is_excerpt ? "" : file.text, file.problem, file.excerpt_of});
  return next;
}

void SourceStore::join_excerpts() {
  for (const auto& [source, lines] : excerpt_lines_) {
    std::string& text = trace_.sources[source].text;
    std::size_t next = 0;
    for (const auto& [line, content] : lines) {
      text.append(line - next, '\n').append(content).push_back('\n');
      next = line + 1;
    }
  }
  excerpt_lines_.clear();
}

Index SourceStore::find(const Part& part, Index path) {
  if (const auto own = by_part_.find({&part, path}); own != by_part_.end()) return own->second;
  if (const auto any = by_path_.find(path); any != by_path_.end()) return any->second;
  const Index absent = add_source(path, {.problem = "the file is not stored in the trace"});
  trace_.sources[absent].is_stored = false;
  return absent;
}

bool SourceStore::may_copy(const SourceSample& sample) {
  constexpr std::size_t kMostCopiedBytes = 256 << 20;
  copied_bytes_ += sizeof sample + sample.launch.method.size() +
                   std::span(sample.instructions).size_bytes() +
                   std::span(sample.accesses).size_bytes() + std::span(sample.blocks).size_bytes() +
                   std::span(sample.calls).size_bytes();
  return copied_bytes_ <= kMostCopiedBytes;
}

}  // namespace gprof::analyzer
