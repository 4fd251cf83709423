#include "gui/app/controls_help.h"

#include <QBoxLayout>
#include <QDialog>
#include <QDialogButtonBox>
#include <algorithm>
#include <array>
#include <utility>

#include "gui/widgets/text_model.h"

namespace gprof::gui {
namespace {

constexpr auto kTimelineControls = std::to_array<std::pair<const char*, const char*>>({
    {"Wheel, + and -, W and S", "zoom"},
    {"Drag, Shift+wheel, Left and Right, A and D", "move through time"},
    {"Wheel over the names, Up and Down", "scroll the rows"},
    {"Drag on the ruler, Shift+drag", "select a range, which filters every table"},
    {"Right drag, Ctrl+drag", "zoom to a stretch of time"},
    {"Click", "select; zoom to a kernel too thin to read"},
    {"Double click, F, Enter", "zoom to the selection"},
    {"R, Z", "make the selection the range, zoom to the range"},
    {"G", "go from a call to its GPU work, and back"},
    {"Ctrl+F, then F3 and Shift+F3", "search; next and previous match"},
    {"Backspace", "undo a jump"},
    {"Home, 0", "show all GPU work, the whole run"},
    {"N and P", "next and previous launch of the kernel"},
    {". and ,", "next and previous event in the lane"},
    {"Esc", "drop the range, then the selection"},
    {"Heat map: click, Enter, Right", "unfold the rank in the timeline"},
    {"Heat map: click its name, Left", "fold it again"},
    {"Heat map: drag", "unfold the rank, and zoom to that stretch of time"},
    {"Heat map: Up and Down, a rank's number", "go to a rank"},
    {"Heat map: wheel, + and -", "show fewer ranks or more"},
    {"Flame graph: click, the arrow keys", "select a box, and show its line"},
    {"Flame graph: double click, Enter", "zoom to the box"},
    {"Flame graph: Backspace, Esc", "zoom out by one box, or all the way"},
    {"Flame graph: T", "show its longest launch or gap on the timeline"},
});

}  // namespace

void show_timeline_controls(QWidget* parent) {
  auto* dialog = new QDialog(parent);
  dialog->setWindowTitle("Timeline controls");
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  std::vector<TextRow> rows;
  rows.reserve(kTimelineControls.size());
  const QFontMetrics metrics = dialog->fontMetrics();
  int widest = 0;
  for (const auto& [input, action] : kTimelineControls) {
    rows.push_back({{input}, {action}});
    widest =
        std::max({widest, metrics.horizontalAdvance(input), metrics.horizontalAdvance(action)});
  }
  auto* table = new TextTable(dialog->windowTitle(), /*wide_column=*/1);
  table->set({{"Mouse or keys", true}, {"Action", true}}, std::move(rows));
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
  QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
  auto* layout = new QVBoxLayout(dialog);
  layout->addWidget(table);
  layout->addWidget(buttons);
  dialog->resize(2 * widest + 5 * metrics.height(), dialog->sizeHint().height());
  dialog->open();
}

}  // namespace gprof::gui
