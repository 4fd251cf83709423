#include "gui/app/export_wording.h"

#include <array>
#include <filesystem>
#include <utility>

#include "analyzer/text/units.h"
#include "gui/widgets/plain_text.h"

namespace gprof::gui {

QString describe_destination(const std::vector<std::string>& files) {
  if (files.size() == 1) return "to " + shown(files.front());
  return shown(analyzer::counted(files.size(), "file") + " to " +
               std::filesystem::path(files.front()).parent_path().string());
}

QString in_the_apps_words(QString message) {
  constexpr auto kPhrases = std::to_array<std::pair<const char*, const char*>>({
      {"Choose with --context N, or write", "Write"},
      {"in the name after -o", "in the file's name"},
      {", nvprof-metrics, or csv with --table kernels", " or nvprof-metrics"},
      {"gprof-analyze report says why", "a kernel's details say why"},
  });
  for (const auto& [command_line, app] : kPhrases) message.replace(command_line, app);
  return message;
}

}  // namespace gprof::gui
