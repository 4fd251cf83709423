#include "gui/system/settings.h"

#include <QSettings>

namespace gprof::gui {
namespace {

bool settings_in_use = true;

QSettings user_settings() {
  return {QSettings::IniFormat, QSettings::UserScope, "gprof-cuda", "gprof-gui"};
}

}  // namespace

QVariant remembered(const QString& key, const QVariant& otherwise) {
  return settings_in_use ? user_settings().value(key, otherwise) : otherwise;
}

void remember(const QString& key, const QVariant& value) {
  if (settings_in_use) user_settings().setValue(key, value);
}

void forget(const QString& group) {
  if (settings_in_use) user_settings().remove(group);
}

void leave_settings_alone() {
  settings_in_use = false;
}

// Kept as bytes, since a name need not be UTF-8.
std::vector<std::filesystem::path> recent_files() {
  std::vector<std::filesystem::path> paths;
  for (const QVariant& entry : remembered("recent").toList()) {
    std::filesystem::path path = entry.toByteArray().toStdString();
    std::error_code gone;
    if (std::filesystem::exists(path, gone)) paths.push_back(std::move(path));
  }
  return paths;
}

void add_recent_file(const std::filesystem::path& path) {
  constexpr qsizetype kMostRecentFiles = 10;
  std::error_code gone;
  const QVariant entry = QByteArray::fromStdString(std::filesystem::canonical(path, gone));
  if (gone) return;
  QVariantList entries = remembered("recent").toList();
  entries.removeAll(entry);
  entries.prepend(entry);
  remember("recent", entries.mid(0, kMostRecentFiles));
}

}  // namespace gprof::gui
