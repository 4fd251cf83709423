#include "gui/run/run_dialog.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>

#include "gui/widgets/callout.h"
#include "gui/widgets/labels.h"
#include "gui/widgets/plain_text.h"

namespace gprof::gui {
namespace {

constexpr std::array<std::pair<const char*, const char*>, 5> kModes = {
    {{"auto", "the timeline, then counts, stalls and addresses from replays"},
     {"trace", "only the timeline, at the least cost"},
     {"addresses", "the timeline and findings, with no counter permission"},
     {"with-addresses", "auto, with addresses for every kernel"},
     {"stalls", "the timeline, and what every kernel's warps wait for"}}};

QLayout* with_browse_button(QLineEdit* field, const std::function<QString()>& ask) {
  auto* browse = new QPushButton("Browse...");
  browse->setAutoDefault(false);
  QObject::connect(browse, &QPushButton::clicked, field, [field, ask] {
    if (const QString chosen = ask(); !chosen.isEmpty()) field->setText(chosen);
  });
  auto* row = new QHBoxLayout;
  row->addWidget(field, 1);
  row->addWidget(browse);
  return row;
}

}  // namespace

RunDialog::RunDialog(const RunRequest& request, QWidget* parent)
    : QDialog(parent),
      program_(new QLineEdit(request.program)),
      arguments_(new QLineEdit(request.arguments)),
      folder_(new QLineEdit(request.folder)),
      environment_(new QPlainTextEdit(request.environment)),
      mode_(new QComboBox),
      problem_card_(new Callout),
      problem_(paragraph_label()) {
  setWindowTitle("Profile a program");
  program_->setAccessibleName("Program");
  program_->setPlaceholderText("./app, or a command such as python3");
  arguments_->setAccessibleName("Arguments");
  arguments_->setPlaceholderText("Quotes keep blanks; no shell is used");
  folder_->setAccessibleName("Folder");
  folder_->setPlaceholderText(QDir::currentPath());
  folder_->setToolTip("The program runs here, and its traces are kept here.");
  environment_->setAccessibleName("Environment");
  environment_->setPlaceholderText("NAME=value, one on each line");
  environment_->setTabChangesFocus(true);
  environment_->setFixedHeight(fontMetrics().lineSpacing() * 5);
  mode_->setAccessibleName("Mode");
  for (const auto& [mode, meaning] : kModes) mode_->addItem(QString(mode) + ": " + meaning, mode);
  mode_->setCurrentIndex(std::max(mode_->findData(request.mode), 0));
  problem_card_->set_severity(analyzer::Severity::kWarning);
  (new QVBoxLayout(problem_card_))->addWidget(problem_);
  problem_card_->layout()->setContentsMargins(0, 0, 0, 0);

  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  QPushButton* run = buttons->addButton("Run", QDialogButtonBox::AcceptRole);
  connect(buttons, &QDialogButtonBox::accepted, this, &RunDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &RunDialog::reject);

  auto* form = new QFormLayout(this);
  form->setContentsMargins(16, 16, 16, 12);
  form->setSpacing(10);
  form->addRow("Program", with_browse_button(program_, [this] {
                 return QFileDialog::getOpenFileName(this, "Choose a program", folder_->text());
               }));
  form->addRow("Arguments", arguments_);
  form->addRow("Folder", with_browse_button(folder_, [this] {
                 return QFileDialog::getExistingDirectory(this, "Choose a folder", folder_->text());
               }));
  form->addRow("Environment", environment_);
  form->addRow("Mode", mode_);
  form->addRow(problem_card_);
  form->addRow(buttons);
  run->setDefault(true);  // which works only once it is in the dialog
  problem_card_->hide();
  setMinimumWidth(fontMetrics().averageCharWidth() * 86);
  program_->setFocus();
}

RunRequest RunDialog::request() const {
  return {program_->text().trimmed(), arguments_->text(), folder_->text().trimmed(),
          environment_->toPlainText(), mode_->currentData().toString()};
}

void RunDialog::accept() {
  try {
    command_for(request());
    QDialog::accept();
  } catch (const BadRequest& problem) {
    problem_->setText(shown(problem.what()));
    problem_card_->show();
    adjustSize();
  }
}

}  // namespace gprof::gui
