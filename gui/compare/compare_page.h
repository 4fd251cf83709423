#pragma once

#include <QWidget>

#include "analyzer/compare/comparison.h"
#include "gui/document/task.h"

class QLabel;
class QMenu;
class QPushButton;
class QStackedWidget;

namespace gprof::gui {

class ComparisonView;
class FlamePane;
class MessagePage;

// Chooses another run, and compares this one with it off the UI thread.
class ComparePage : public QWidget {
  Q_OBJECT

 public:
  explicit ComparePage(const Document& document);

  void compare_with(const std::filesystem::path& before);

  [[nodiscard]] const QString& error() const { return error_; }

 private:
  void fill_menu();
  void ask_for_file();
  void start();
  void invite(const QString& title, const QString& text);

  const Document& document_;
  std::filesystem::path other_;
  bool other_is_before_ = true;
  QString error_;
  QMenu* menu_;
  QWidget* header_;
  QLabel* runs_;
  QStackedWidget* pages_;
  MessagePage* message_;
  ComparisonView* view_;
  FlamePane* flames_;
  QStackedWidget* results_;  // those two
  Task comparing_;
};

}  // namespace gprof::gui
