#include <gtest/gtest.h>

#include <QApplication>

#include "gui/widgets/style.h"
#include "tests/support/scratch_folder.h"

namespace {

QtMessageHandler usual_handler = nullptr;

// Qt reports misuse, and QAbstractItemModelTester its objections, only as warnings.
void fail_on_warnings(QtMsgType type, const QMessageLogContext& context, const QString& message) {
  const bool about_the_machine =
      message.startsWith("This plugin does not support") || message.startsWith("QStandardPaths");
  if (about_the_machine) return;
  if (type == QtWarningMsg || type == QtCriticalMsg) ADD_FAILURE() << message.toStdString();
  usual_handler(type, context, message);
}

}  // namespace

int main(int argc, char** argv) {
  ::testing::InitGoogleTest(&argc, argv);
  qputenv("QT_QPA_PLATFORM", "offscreen");
  const gprof::testing::ScratchFolder settings;
  qputenv("XDG_CONFIG_HOME", settings.path().c_str());
  const QApplication application(argc, argv);
  gprof::gui::apply_look(gprof::gui::PaletteChoice::kSystem);
  usual_handler = qInstallMessageHandler(fail_on_warnings);
  return RUN_ALL_TESTS();
}
