#include "gui/run/trial_dialog.h"

#include <QFileDialog>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>

#include "gui/widgets/labels.h"

namespace gprof::gui {

TrialDialog::TrialDialog(const TrialRequest& request, QWidget* parent)
    : RequestDialog("Try a fix", parent) {
  QLabel* purpose = paragraph_label();
  purpose->setText(
      "Save your edit first. It runs beside the kept kernel, on the same inputs. A launch file is "
      "a program: run only one that you trust.");
  form_->addRow(purpose);
  const auto add = [&](const QString& name, QString TrialRequest::*part, const QString& hint,
                       const QString& files = {}) {
    const auto browse = [this, name, files, start = request.*part] {
      return QFileDialog::getOpenFileName(this, name, start, files + ";;All files (*)");
    };
    fields_.emplace_back(
        add_field(name, request.*part, hint, files.isEmpty() ? std::function<QString()>() : browse),
        part);
  };
  add("Launch", &TrialRequest::launch, "KERNEL.launch", "Launches (*.launch)");
  add("Edited file", &TrialRequest::source, "The kept code", "Kernels (*.cu *.cuh *.ptx *.cubin)");
  add("Kernel", &TrialRequest::kernel, "The same name");
  add("Grid", &TrialRequest::grid, "As kept, or such as 64,64");
  add("Block", &TrialRequest::block, "As kept, or such as 32,8");
  add("Shared bytes", &TrialRequest::shared, "As kept");
  add("nvcc flags", &TrialRequest::flags, "Those of your build, such as -Iinclude");
  add_buttons();
}

TrialRequest TrialDialog::request() const {
  TrialRequest request;
  for (const auto& [field, part] : fields_) request.*part = field->text().trimmed();
  return request;
}

}  // namespace gprof::gui
