#include "gui/system/messages.h"

#include <QMainWindow>
#include <QMessageBox>
#include <QStatusBar>

namespace gprof::gui {
namespace {

QMessageBox* plain_box(QWidget* parent, const QString& title, const QString& text,
                       QMessageBox::StandardButtons buttons) {
  auto* box = new QMessageBox(QMessageBox::NoIcon, title, {}, buttons, parent->window());
  box->setTextFormat(Qt::PlainText);
  box->setText(text);
  box->setAttribute(Qt::WA_DeleteOnClose);
  return box;
}

}  // namespace

void tell(QWidget* parent, const QString& title, const QString& text) {
  plain_box(parent, title, text, QMessageBox::Ok)->open();
}

void mention(QWidget* from, const QString& text) {
  constexpr int kMilliseconds = 6000;
  if (auto* window = qobject_cast<QMainWindow*>(from->window())) {
    window->statusBar()->showMessage(text, kMilliseconds);
  }
}

void ask_to_replace(QWidget* parent, const QStringList& files, const std::function<void()>& go_on) {
  constexpr qsizetype kMostListed = 10;
  if (files.isEmpty()) return go_on();
  QString text = files.size() == 1
                     ? QString("This file exists. Replace it?")
                     : QString("These %1 files exist. Replace them?").arg(files.size());
  text +=
      "\n\n" + files.mid(0, kMostListed).join('\n') + (files.size() > kMostListed ? "\n..." : "");
  QMessageBox* box = plain_box(parent, "Replace", text, QMessageBox::Yes | QMessageBox::No);
  box->setDefaultButton(QMessageBox::No);
  QObject::connect(box, &QDialog::finished, parent, [go_on](int answer) {
    if (answer == QMessageBox::Yes) go_on();
  });
  box->open();
}

}  // namespace gprof::gui
