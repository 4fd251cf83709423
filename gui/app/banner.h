#pragma once

#include "gui/document/document.h"
#include "gui/widgets/callout.h"

namespace gprof::gui {

// Says what was lost, cut short or not measured. It is hidden if there is nothing to say.
class Banner : public Callout {
  Q_OBJECT

 public:
  Banner(const Document& document, QWidget* parent);
};

}  // namespace gprof::gui
