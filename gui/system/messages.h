// Telling and asking the user.
#pragma once

#include <QString>
#include <QStringList>
#include <functional>

class QWidget;

namespace gprof::gui {

// Both show plain text and return at once: in a box, or for a moment at the window's foot.
void tell(QWidget* parent, const QString& title, const QString& text);
void mention(QWidget* from, const QString& text);

// Returns at once, and calls `go_on` if there are no `files` or the user agrees to replace them.
void ask_to_replace(QWidget* parent, const QStringList& files, const std::function<void()>& go_on);

}  // namespace gprof::gui
