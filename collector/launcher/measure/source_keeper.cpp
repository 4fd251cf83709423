#include "collector/launcher/measure/source_keeper.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "collector/cubin/elf_image.h"
#include "collector/format/error.h"
#include "collector/format/file.h"
#include "collector/format/permissions.h"
#include "collector/format/redaction.h"

namespace gprof::launcher {
namespace {

constexpr std::uint64_t kMaxSourceBytes = 4 << 20;
constexpr std::uint64_t kNanosecondsInSecond = 1'000'000'000;
constexpr const char* kNewerThanProgram =
    "the file may have changed since it was compiled: it is newer than the program";

bool is_python_file(std::string_view path) {
  return path.ends_with(".py");
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end + 1) {
    end = std::min(text.find('\n', at), text.size());
    lines.push_back(text.substr(at, end - at));
  }
  return lines;
}

bool holds_code(std::string_view line) {
  const std::size_t start = line.find_first_not_of(" \t\r");
  return start != std::string_view::npos && !line.substr(start).starts_with("//");
}

// The assembler records a file's size and time as it finds them. At run time, that may be long
// after the compiler read the file.
const char* doubt_about(const cubin::CompiledFile& compiled, std::uint64_t modified,
                        const CodeOrigin& origin) {
  if (compiled.modified != 0 && compiled.modified != modified / kNanosecondsInSecond) {
    return "the file may have changed since it was compiled: its size is the same, its date is not";
  }
  if (is_python_file(compiled.path)) {
    // torch.compile writes its files during the run, and names them by their contents.
    const bool is_generated = compiled.path.find("torchinductor") != std::string::npos;
    return modified > origin.run_start && !is_generated
               ? "the file may have changed since it was compiled: it was written during the run"
               : "";
  }
  if (compiled.bytes == 0) {
    return "the file may not be what was compiled: the compiler did not record its size or date";
  }
  return origin.is_assembled_at_run_time && origin.program_time != 0 &&
                 modified > origin.program_time
             ? kNewerThanProgram
             : "";
}

}  // namespace

// The assembler notes its options, and only nvcc gives it the size of an address.
bool is_assembled_at_run_time(std::string_view cubin) {
  const std::optional<std::string_view> note = cubin::ElfImage(cubin).find(".note.nv.tkinfo");
  return note && note->find("-m 64") == std::string_view::npos;
}

void SourceKeeper::Known::withhold(std::string reason) {
  problem = std::move(reason);
  is_withheld = true;
}

std::optional<format::SourceFile> SourceKeeper::keep(const cubin::CompiledFile& compiled,
                                                     const std::set<std::uint32_t>& lines,
                                                     const CodeOrigin& origin) {
  const auto [entry, is_new] = files_.try_emplace(compiled.path);
  Known& file = entry->second;
  if (file.is_withheld) return std::nullopt;
  if (is_new) read(compiled.path, file);
  const std::string earlier_problem = file.problem;
  // Each module is checked: one may be older than another that was built from the same file.
  if (!file.is_withheld) check(compiled, lines, origin, file);
  if (is_new) protect(compiled.path, file);
  if (file.is_withheld) return format::SourceFile{.problem = file.problem};

  const bool has_news = is_new || file.problem != earlier_problem;
  if (extent_ == SourceExtent::kFiles) {
    if (!has_news) return std::nullopt;
    return format::SourceFile{.text = file.text, .problem = file.problem};
  }
  std::string excerpt = take_excerpt(lines, is_python_file(compiled.path), file);
  if (excerpt.empty() && !has_news) return std::nullopt;
  return format::SourceFile{
      .text = std::move(excerpt), .problem = file.problem, .excerpt_of = file.version()};
}

format::SourceFile SourceKeeper::keep_host_lines(const std::string& path,
                                                 const std::set<std::uint32_t>& lines,
                                                 const CodeOrigin& origin) const {
  // Such as a notebook's cell, or a path from a folder that is not known.
  if (!path.starts_with('/')) return {.problem = "the program gave no whole path of this file"};
  Known file;
  read(path, file);
  if (!file.is_withheld && file.replaced > origin.run_start)
    file.withhold("the file was written during the run, so it may not be what ran");
  if (!file.is_withheld && *lines.rbegin() > file.lines.size())
    file.withhold("the file has changed since it was compiled, or is not what was compiled");
  protect(path, file);
  if (file.is_withheld) return {.problem = file.problem};

  const bool is_whole = extent_ == SourceExtent::kFiles;
  format::SourceFile kept{.excerpt_of = is_whole ? 0 : file.version()};
  if (origin.program_time != 0 && file.modified > origin.program_time)
    kept.problem = kNewerThanProgram;
  for (std::uint32_t line = 1; line <= (is_whole ? file.lines.size() : *lines.rbegin()); ++line) {
    if (is_whole || lines.contains(line)) kept.text += format::redact_code(file.lines[line - 1]);
    kept.text += '\n';
  }
  return kept;
}

void SourceKeeper::protect(const std::string& path, Known& file) const {
  if (!file.is_withheld && !format::narrow_mode(part_, format::mode_for_copy(path, trace_)))
    file.withhold("the file is private, and the trace's file system can't keep it so");
}

void SourceKeeper::read(const std::string& path, Known& file) const {
  if (extent_ == SourceExtent::kNone) return file.withhold("--no-source was given");
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) {
    return file.withhold("the file was not there when the program ended");
  }
  try {
    const format::File source(path, O_RDONLY);
    if (source.size() > kMaxSourceBytes) return file.withhold("the file is larger than 4 MiB");
    file.text = source.read_at(0, source.size());
    struct stat status {};
    ::fstat(source.descriptor(), &status);
    file.modified = status.st_mtim.tv_sec * kNanosecondsInSecond + status.st_mtim.tv_nsec;
    file.replaced = status.st_ctim.tv_sec * kNanosecondsInSecond + status.st_ctim.tv_nsec;
  } catch (const format::TraceError& error) {
    return file.withhold(error.what());
  }
  file.lines = split_lines(file.text);
  file.functions =
      is_python_file(path) ? find_python_functions(file.text) : find_cuda_functions(file.text);
}

void SourceKeeper::check(const cubin::CompiledFile& compiled, const std::set<std::uint32_t>& lines,
                         const CodeOrigin& origin, Known& file) {
  if (compiled.bytes != 0 && compiled.bytes != file.text.size()) {
    return file.withhold("the file has changed since it was compiled");
  }
  const auto has_code = [&](std::uint32_t line) {
    return line <= file.lines.size() && holds_code(file.lines[line - 1]);
  };
  // Triton gives some instructions the line after their statement, whatever that holds.
  const bool fits = is_python_file(compiled.path) || std::ranges::all_of(lines, has_code);
  if (!fits) {
    return file.withhold("the file has changed since it was compiled, or is not what was compiled");
  }
  if (file.problem.empty()) file.problem = doubt_about(compiled, file.modified, origin);
}

std::string SourceKeeper::take_excerpt(const std::set<std::uint32_t>& lines, bool is_python,
                                       Known& file) {
  // In Python a line by itself proves nothing, as it may be the one after a kernel's last.
  std::set<std::uint32_t> wanted = is_python ? std::set<std::uint32_t>() : lines;
  for (const auto& [first, last] : file.functions) {
    const auto inside = lines.lower_bound(is_python && first < last ? first + 1 : first);
    if (inside == lines.end() || *inside > last) continue;
    const bool is_around_kernel =
        is_python && wanted.lower_bound(first) != wanted.upper_bound(last);
    if (is_around_kernel) continue;
    for (std::uint32_t line = first; line <= last; ++line) wanted.insert(line);
  }
  std::string excerpt;
  std::uint32_t next = 1;
  for (const std::uint32_t line : wanted) {
    if (line > file.lines.size() || !file.stored.insert(line).second) continue;
    excerpt.append(line - next, '\n').append(file.lines[line - 1]).push_back('\n');
    next = line + 1;
  }
  return excerpt;
}

}  // namespace gprof::launcher
