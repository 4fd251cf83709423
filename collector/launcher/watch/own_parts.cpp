#include "collector/launcher/watch/own_parts.h"

#include <unistd.h>

#include "collector/format/chunk.h"
#include "collector/format/part_writer.h"

namespace gprof::launcher {
namespace {

std::optional<format::Payload> opening_of(const PartFile& part, std::uint64_t run) {
  try {
    std::optional<format::File> file;
    format::Damage damage;
    format::open_part(part.path, file, damage);
    if (!file || format::read_header(*file).run != run) return std::nullopt;
    const std::optional<format::Chunk> chunk = format::ChunkScanner(*file).next();
    return chunk ? format::decode_payload(format::decompress(*chunk)) : std::nullopt;
  } catch (const format::TraceError&) {
    return std::nullopt;
  }
}

}  // namespace

bool PartFile::is_over() const {
  return path.extension() == format::kDoneSuffix || format::is_abandoned(path);
}

void PartFile::read(const format::PayloadSink& on_payload,
                    const format::ReadOptions& options) const {
  std::optional<format::File> file;
  format::Damage damage;
  format::open_part(path, file, damage);
  if (!file) throw format::TraceError(damage.files.front());
  format::read_part(*file, on_payload, options);
}

void PartFile::remove() const {
  ::unlink(path.c_str());
}

std::map<format::PartId, ProcessFiles> list_own_parts(const inject::Settings& settings) {
  std::map<format::PartId, ProcessFiles> processes;
  std::vector<std::pair<format::HostInfo, PartFile>> hosts;
  for (const std::filesystem::path& path :
       format::list_parts_below(format::parts_folder(settings.trace) / settings.rank_folder)) {
    const PartFile part{path};
    const std::optional<format::Payload> opening = opening_of(part, settings.run);
    if (!opening) continue;
    if (format::role_of(path) == format::PartRole::kProcess) {
      processes[format::id_of(path)].own = part;
    } else if (const auto* window = std::get_if<format::WindowInfo>(&*opening)) {
      processes[window->process].windows[window->part()] = {*window, part};
    } else if (const auto* host = std::get_if<format::HostInfo>(&*opening)) {
      hosts.emplace_back(*host, part);
    }
  }
  for (const auto& [host, part] : hosts) {
    ProcessFiles& process = processes[host.process];
    const auto window = process.windows.find(host.window);
    (host.window == 0                  ? process.names
     : window != process.windows.end() ? window->second.samples
                                       : process.stray_samples)
        .push_back(part);
  }
  return processes;
}

}  // namespace gprof::launcher
