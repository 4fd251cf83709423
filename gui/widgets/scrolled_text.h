#pragma once

#include <QScrollArea>

class QLabel;

namespace gprof::gui {

// Paragraphs that scroll when they are given less height than they need.
class ScrolledText : public QScrollArea {
 public:
  ScrolledText();

  QLabel* add_paragraph();
  void scroll_to_top();

  // Takes the height that it needs at `width`, up to `most`, and returns it. It hides when it has
  // no text, or no room for a line.
  int fit(int width, int most);
};

}  // namespace gprof::gui
