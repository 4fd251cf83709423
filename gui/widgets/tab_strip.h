#pragma once

#include <QWidget>

class QButtonGroup;

namespace gprof::gui {

// A row of titles, of which the current one is underlined.
class TabStrip : public QWidget {
  Q_OBJECT

 public:
  enum class Size { kPane, kWindow };

  explicit TabStrip(Size size);

  void add_tab(const QString& title, const QString& tooltip = {});
  void set_current(int tab);  // emits nothing

 signals:
  void chosen(int tab);

 private:
  Size size_;
  QButtonGroup* buttons_;
};

}  // namespace gprof::gui
