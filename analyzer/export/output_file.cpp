#include "analyzer/export/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "collector/format/permissions.h"
#include "collector/format/trace_header.h"

namespace gprof::analyzer {
namespace {

namespace fs = std::filesystem;

void refuse_inputs(const ExportInput& input, const std::string& path) {
  // By content, so that no link or other name for the input gets past, nor one of its parts.
  if (format::content_of(path) == format::Content::kTrace) {
    throw ExportError(path +
                      " is a trace, and an export never overwrites one; choose another name");
  }
  std::error_code absent;
  const auto is_it = [&](const fs::path& read) { return fs::equivalent(path, read, absent); };
  // The input may be a folder of ranks.
  if (is_it(input.trace.path) || is_it(input.options.config) ||
      std::any_of(fs::directory_iterator(input.trace.path, absent), fs::directory_iterator(),
                  is_it)) {
    throw ExportError(path + " is being read, so it can't be the output; choose another name");
  }
}

[[noreturn]] void fail_to_write(const std::string& path, int cause) {
  throw ExportError(fmt::format("cannot write {}: {}", path,
                                std::generic_category().message(cause != 0 ? cause : EIO)));
}

// So that it is never, even for a moment, more readable than `widest` allows.
void create_if_absent(const fs::path& path, mode_t widest, const std::string& name) {
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, widest);
  if (descriptor < 0) fail_to_write(name, errno);
  ::close(descriptor);
}

// `name` is the file that the user asked for.
Caveats write_and_close(const ExportFormat& format, const ExportInput& input, const fs::path& path,
                        std::ios::openmode mode, const std::string& name) {
  std::ofstream file(path, std::ios::binary | mode);
  if (!file) fail_to_write(name, errno);
  Caveats caveats = format.write(input, file);
  if (file) file.close();
  if (!file) fail_to_write(name, errno);
  return caveats;
}

}  // namespace

Caveats write_output_file(const ExportFormat& format, const ExportInput& input,
                          const std::string& path) {
  refuse_inputs(input, path);
  std::error_code error;
  const fs::file_status old = fs::status(path, error);
  // A name such as /dev/stdout can lead to a file that is open, and must then not be replaced.
  const bool is_stream = (fs::exists(old) && !fs::is_regular_file(old)) ||
                         path.starts_with("/dev/std") || path.starts_with("/dev/fd/");
  if (is_stream) return write_and_close(format, input, path, std::ios::app, path);
  const mode_t widest = format::mode_for_copy_of_trace(input.trace.path, path);
  if (input.options.append) {
    create_if_absent(path, widest, path);
    if (!format::narrow_mode(path, widest)) {
      throw ExportError(path + " is more readable than the trace, and that can't be changed");
    }
    return write_and_close(format, input, path, std::ios::app, path);
  }
  if (fs::exists(old) && ::access(path.c_str(), W_OK) != 0) fail_to_write(path, errno);

  const fs::path target = fs::weakly_canonical(fs::absolute(path), error);
  if (error) fail_to_write(path, error.value());
  const fs::path draft = target.parent_path() / fmt::format(".gprof-{:x}", format::random_id());
  try {
    const mode_t mode = widest & format::mode_for_replacing(target);
    create_if_absent(draft, mode, path);
    Caveats caveats = write_and_close(format, input, draft, std::ios::trunc, path);
    if (fs::exists(old))
      fs::permissions(draft, old.permissions() & static_cast<fs::perms>(mode), error);
    fs::rename(draft, target, error);
    if (error) fail_to_write(path, error.value());
    return caveats;
  } catch (...) {
    fs::remove(draft, error);
    throw;
  }
}

}  // namespace gprof::analyzer
