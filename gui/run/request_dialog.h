#pragma once

#include <QDialog>
#include <functional>

class QFormLayout;
class QLabel;
class QLineEdit;

namespace gprof::gui {

class Callout;

// A form that stays open, with the reason, until what it asks for makes a command.
class RequestDialog : public QDialog {
  Q_OBJECT

 public:
  void accept() override;

 protected:
  RequestDialog(const QString& title, QWidget* parent);

  // With `browse`, it gets a button that fills it in.
  QLineEdit* add_field(const QString& name, const QString& text, const QString& hint,
                       const std::function<QString()>& browse = {});
  void add_buttons();        // after the fields
  virtual void check() = 0;  // throws BadRequest

  QFormLayout* form_;

 private:
  Callout* problem_card_;
  QLabel* problem_;
};

}  // namespace gprof::gui
