#include "collector/launcher/symbols/host_names.h"

#include <set>

#include "collector/format/part_writer.h"
#include "collector/launcher/measure/source_keeper.h"
#include "collector/launcher/symbols/compiled_lines.h"
#include "collector/launcher/symbols/shown_lines.h"

namespace gprof::launcher {
namespace {

// What goes into one process's part.
class HostNames {
 public:
  HostNames(const NamedBinaries& binaries, const RecordedStacks& own)
      : binaries_(binaries), own_(own) {}

  void add(const RecordedStacks& part) {
    shown_.add(part, binaries_);
    for (const auto& [frame, ends_a_stack] : part.frames) {
      const std::string& path = part.text(frame.file);
      const std::span<const Symbol> symbols = symbols_of(frame, part, binaries_);
      if (!named_.insert(symbols.data()).second) continue;
      for (const Symbol& symbol : symbols) {
        symbols_.push_back({address_of(frame), intern(path), intern(symbol.function),
                            intern(symbol.file), symbol.line});
      }
    }
  }

  void write(format::PartWriter& writer, const SourceKeeper& sources, std::uint64_t run_start) {
    for (const auto& [path, file] : shown_.files) intern(path);
    writer.write(strings_);
    format::in_chunks(symbols_, [&](const format::Payload& payload) { writer.write(payload); });
    for (const auto& [path, file] : shown_.files) {
      format::SourceFile source{.problem = "the file lies inside the program's container"};
      // A binary's sources are named as its compiler saw them, wherever it runs.
      if (file.built != 0 || !path.starts_with('/') || own_.shares(path))
        source = sources.keep_host_lines(path, file.lines,
                                         {.program_time = file.built, .run_start = run_start});
      source.path = intern(path);
      writer.write(source);
    }
    const auto name_of = [](const std::string& path) { return path.substr(path.rfind('/') + 1); };
    if (!shown_.changed.empty()) {
      writer.write(format::Notice{
          "binary-changed",
          name_of(shown_.changed) +
              (own_.shares(shown_.changed) ? " was written or removed during the run"
                                           : " lies inside the program's container") +
              ", so its stacks have offsets in place of names and lines."});
    } else if (!shown_.without_lines.empty() && shown_.files.empty()) {
      writer.write(format::Notice{
          "no-host-lines",
          name_of(shown_.without_lines) +
              " has no lines for its host code. Build it with -g too, which does not slow it."});
    }
  }

 private:
  format::StringId intern(const std::string& text) {
    if (text.empty()) return 0;
    const auto [entry, is_new] = ids_.try_emplace(text, ids_.size() + 1);
    if (is_new) strings_.texts.push_back(text);
    return entry->second;
  }

  const NamedBinaries& binaries_;
  const RecordedStacks& own_;
  ShownLines shown_;
  std::set<const Symbol*> named_;
  std::vector<format::SymbolRecord> symbols_;
  std::map<std::string, format::StringId> ids_;
  format::Strings strings_{.first_id = 1};
};

}  // namespace

format::Notice unnamed_code() {
  return {"unnamed-code",
          "Reading the program's symbols failed, was stopped or took over a minute, so stacks may "
          "lack native names, operators and the text of lines."};
}

void write_host_names(const std::map<format::PartId, RecordedStacks>& parts,
                      const inject::Settings& settings, SourceExtent extent,
                      std::uint64_t run_start) {
  NamedBinaries binaries = name_addresses(parts);
  name_compiled_lines(parts, run_start, binaries);
  std::map<format::PartId, HostNames> processes;
  for (const auto& [id, part] : parts) {
    const auto own = parts.find(part.process);
    if (own != parts.end() && !part.frames.empty())
      processes.try_emplace(part.process, binaries, own->second).first->second.add(part);
  }
  for (auto& [process, names] : processes) {
    format::PartWriter writer(settings.trace, settings.run, format::PartRole::kSamples,
                              format::random_id(), settings.rank_folder);
    writer.write(format::HostInfo{process});
    names.write(writer, SourceKeeper(extent, settings.trace, writer.open_path()), run_start);
    writer.finish();
  }
}

}  // namespace gprof::launcher
