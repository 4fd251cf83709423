#include "gui/flame/flame_pane.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QLineEdit>
#include <QStackedWidget>
#include <utility>

#include "analyzer/text/units.h"
#include "gui/flame/flame_canvas.h"
#include "gui/widgets/labels.h"
#include "gui/widgets/plain_text.h"

namespace gprof::gui {

FlamePane::FlamePane(QWidget* choice, LineText line_text)
    : canvases_{new FlameCanvas("GPU time"), new FlameCanvas("Idle time")},
      remark_(new LineLabel(LineLabel::Tone::kMuted)),
      found_(new LineLabel(LineLabel::Tone::kMuted)),
      with_libraries_(new QCheckBox("Libraries' frames")),
      search_(new QLineEdit),
      line_text_(std::move(line_text)) {
  for (FlameCanvas* canvas : canvases_) add_tab(canvas->accessibleName(), canvas);
  with_libraries_->setToolTip("Also show the frames of installed packages and system libraries");
  search_->setPlaceholderText("Search the stacks");
  search_->setAccessibleName(search_->placeholderText());
  search_->setClearButtonEnabled(true);
  search_->setMaximumWidth(fontMetrics().averageCharWidth() * 24);
  remark_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  if (choice != nullptr) header_->addWidget(choice);
  header_->addWidget(remark_, 1);
  header_->addWidget(with_libraries_);
  header_->addWidget(found_);
  header_->addWidget(search_);
  setFocusProxy(canvases_.front());

  connect(with_libraries_, &QCheckBox::clicked, this, &FlamePane::lay_out_flames);
  connect(search_, &QLineEdit::textChanged, this, &FlamePane::search);
  connect(search_, &QLineEdit::returnPressed, this, qOverload<>(&QWidget::setFocus));
  connect(contents_, &QStackedWidget::currentChanged, search_, [this](int tab) {
    if (tab < 0) return;
    setFocusProxy(canvases_[tab]);
    search();
  });
}

void FlamePane::show_times(std::shared_ptr<const analyzer::StackTimes> times,
                           const QString& absence) {
  times_ = std::move(times);
  absence_ = absence;
  lay_out_flames();
}

void FlamePane::set_remark(const QString& text) {
  remark_->setText(text);
}

void FlamePane::focus_search() {
  search_->setFocus();
  search_->selectAll();
}

void FlamePane::lay_out_flames() {
  for (FlameCanvas* canvas : canvases_) {
    analyzer::Flame flame;
    if (times_) {
      flame =
          analyzer::lay_out_flame(*times_, canvas == canvases_.front() ? times_->gpu : times_->idle,
                                  with_libraries_->isChecked());
    }
    std::vector<QString> code(line_text_ ? flame.labels.size() : 0);
    for (std::size_t at = 0; at < code.size(); ++at) {
      const analyzer::StackLabel& label = flame.labels[at];
      if (label.role == analyzer::StackRole::kUsers) code[at] = line_text_(label.place);
    }
    canvas->show_flame(std::move(flame), std::move(code), absence_);
  }
  search();
}

void FlamePane::search() {
  const std::string text = search_->text().trimmed().toStdString();
  const double share = canvases_[contents_->currentIndex()]->search(text);
  found_->setText(share > 0 ? shown(analyzer::format_share(share) + " matches") : "no match");
  found_->setVisible(!text.empty());
}

}  // namespace gprof::gui
