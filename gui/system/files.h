// Choosing and writing files, and telling the user how that went.
#pragma once

#include <QString>
#include <QStringList>
#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

class QWidget;

namespace gprof::gui {

std::filesystem::path path_of(const QString& name);
QString name_of_path(const std::filesystem::path& path);

// Any file may be chosen: old logs have no fixed ending.
std::vector<std::filesystem::path> ask_for_traces(QWidget* parent, const QString& title, bool many);

// `suggestion` has the ending that a name typed without one gets.
std::optional<std::filesystem::path> ask_where_to_save(QWidget* parent, const QString& title,
                                                       const QString& suggestion);

// Returns at once, and calls `go_on` if there are no `files` or the user agrees to replace them.
void ask_to_replace(QWidget* parent, const QStringList& files, const std::function<void()>& go_on);

// Returns why it failed, or nothing.
std::optional<std::string> write_bytes(const std::filesystem::path& path, const QByteArray& bytes);

// Both show plain text and return at once: in a box, or for a moment at the window's foot.
void tell(QWidget* parent, const QString& title, const QString& text);
void mention(QWidget* from, const QString& text);

}  // namespace gprof::gui
