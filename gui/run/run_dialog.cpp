#include "gui/run/run_dialog.h"

#include <QComboBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>

namespace gprof::gui {
namespace {

constexpr std::array<std::pair<const char*, const char*>, 5> kModes = {
    {{"auto", "the timeline, then counts, stalls and addresses from replays"},
     {"trace", "only the timeline, at the least cost"},
     {"addresses", "the timeline and findings, with no counter permission"},
     {"with-addresses", "auto, with addresses for every kernel"},
     {"stalls", "the timeline, and what every kernel's warps wait for"}}};

}  // namespace

RunDialog::RunDialog(const RunRequest& request, QWidget* parent)
    : RequestDialog("Profile a program", parent),
      environment_(new QPlainTextEdit(request.environment)),
      mode_(new QComboBox) {
  program_ = add_field("Program", request.program, "./app, or a command such as python3", [this] {
    return QFileDialog::getOpenFileName(this, "Choose a program", folder_->text());
  });
  arguments_ = add_field("Arguments", request.arguments, "Quotes keep blanks; no shell is used");
  folder_ = add_field("Folder", request.folder, QDir::currentPath(), [this] {
    return QFileDialog::getExistingDirectory(this, "Choose a folder", folder_->text());
  });
  folder_->setToolTip("The program runs here, and its traces are kept here.");
  environment_->setAccessibleName("Environment");
  environment_->setPlaceholderText("NAME=value, one on each line");
  environment_->setTabChangesFocus(true);
  environment_->setFixedHeight(fontMetrics().lineSpacing() * 5);
  mode_->setAccessibleName("Mode");
  for (const auto& [mode, meaning] : kModes) mode_->addItem(QString(mode) + ": " + meaning, mode);
  mode_->setCurrentIndex(std::max(mode_->findData(request.mode), 0));
  form_->addRow("Environment", environment_);
  form_->addRow("Mode", mode_);
  kept_ = add_field("Keep launches of", request.kept,
                    "Kernels to try fixes on, as a pattern; their data is saved");
  add_buttons();
  program_->setFocus();
}

RunRequest RunDialog::request() const {
  return {program_->text().trimmed(),      arguments_->text(),
          folder_->text().trimmed(),       environment_->toPlainText(),
          mode_->currentData().toString(), kept_->text().trimmed()};
}

}  // namespace gprof::gui
