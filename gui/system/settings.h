// What the app remembers between starts.
#pragma once

#include <QVariant>
#include <filesystem>
#include <vector>

namespace gprof::gui {

QVariant remembered(const QString& key, const QVariant& otherwise = {});
void remember(const QString& key, const QVariant& value);
void forget(const QString& group);

// From now on, the user's settings are neither read nor written.
void leave_settings_alone();

// The latest first. Those that are gone are left out.
std::vector<std::filesystem::path> recent_files();
void add_recent_file(const std::filesystem::path& path);

}  // namespace gprof::gui
