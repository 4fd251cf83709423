#pragma once

#include <QWidget>

class QHBoxLayout;
class QLabel;
class QStackedWidget;
class QVBoxLayout;

namespace gprof::gui {

class TabStrip;

// A titled part of the window: a row of controls over its content.
class Pane : public QWidget {
 public:
  explicit Pane(const QString& title, QWidget* content = nullptr);

  QLabel* add_remark(const QString& text);  // beside the title

 protected:
  QHBoxLayout* header_;
  QVBoxLayout* body_;
};

// A pane whose titles choose between several contents.
class TabbedPane : public Pane {
 public:
  TabbedPane();

  void add_tab(const QString& title, QWidget* content);
  void show_tab(QWidget* content);

 protected:
  TabStrip* titles_;
  QStackedWidget* contents_;
};

// A plain frame around `content`, on the colour of tables.
QWidget* framed(QWidget* content, int margin = 0);

}  // namespace gprof::gui
