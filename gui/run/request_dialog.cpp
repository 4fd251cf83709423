#include "gui/run/request_dialog.h"

#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>

#include "gui/run/run_request.h"
#include "gui/widgets/callout.h"
#include "gui/widgets/labels.h"
#include "gui/widgets/plain_text.h"

namespace gprof::gui {

RequestDialog::RequestDialog(const QString& title, QWidget* parent)
    : QDialog(parent),
      form_(new QFormLayout(this)),
      problem_card_(new Callout),
      problem_(paragraph_label()) {
  setWindowTitle(title);
  setAttribute(Qt::WA_DeleteOnClose);
  setMinimumWidth(fontMetrics().averageCharWidth() * 86);
  form_->setContentsMargins(16, 16, 16, 12);
  form_->setSpacing(10);
  problem_card_->set_severity(analyzer::Severity::kWarning);
  (new QVBoxLayout(problem_card_))->addWidget(problem_);
  problem_card_->layout()->setContentsMargins(0, 0, 0, 0);
}

QLineEdit* RequestDialog::add_field(const QString& name, const QString& text, const QString& hint,
                                    const std::function<QString()>& browse) {
  auto* field = new QLineEdit(text);
  field->setAccessibleName(name);
  field->setPlaceholderText(hint);
  auto* row = new QHBoxLayout;
  row->addWidget(field, 1);
  if (browse) {
    auto* button = new QPushButton("Browse...");
    button->setAutoDefault(false);
    connect(button, &QPushButton::clicked, field, [field, browse] {
      if (const QString chosen = browse(); !chosen.isEmpty()) field->setText(chosen);
    });
    row->addWidget(button);
  }
  form_->addRow(name, row);
  return field;
}

void RequestDialog::add_buttons() {
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  QPushButton* run = buttons->addButton("Run", QDialogButtonBox::AcceptRole);
  connect(buttons, &QDialogButtonBox::accepted, this, &RequestDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &RequestDialog::reject);
  form_->addRow(problem_card_);
  form_->addRow(buttons);
  run->setDefault(true);  // which works only once it is in the dialog
  problem_card_->hide();
}

void RequestDialog::accept() {
  try {
    check();
    QDialog::accept();
  } catch (const BadRequest& problem) {
    problem_->setText(shown(problem.what()));
    problem_card_->show();
    adjustSize();
  }
}

}  // namespace gprof::gui
