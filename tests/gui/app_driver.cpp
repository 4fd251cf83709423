#include "tests/gui/app_driver.h"

#include <QAbstractButton>
#include <QAbstractItemModelTester>
#include <QApplication>
#include <QHeaderView>
#include <QLabel>
#include <QTest>
#include <QTextBlock>
#include <QToolTip>
#include <algorithm>

namespace gprof::testing {

std::filesystem::path recording(const std::string& name) {
  return std::filesystem::path(GPROF_RECORDINGS_DIR) / name;
}

std::string as_read(const QString& text) {
  if (!Qt::mightBeRichText(text)) return text.toStdString();
  QTextDocument rendered;
  rendered.setHtml(text);
  return rendered.toPlainText().toStdString();
}

AppDriver::AppDriver() {
  window_.resize(1600, 900);
  window_.show();
  window_.activateWindow();
  EXPECT_TRUE(QTest::qWaitForWindowActive(&window_));
}

void AppDriver::open(const std::filesystem::path& path) {
  window_.open(path);
  wait_for_tab();
}

void AppDriver::wait_for_tab() {
  gui::TraceTab& tab = *window_.current_tab();
  ASSERT_TRUE(QTest::qWaitFor([&] { return !tab.loading(); }, 60'000));
  for (QAbstractItemModel* model : tab.findChildren<QAbstractItemModel*>()) {
    new QAbstractItemModelTester(model, QAbstractItemModelTester::FailureReportingMode::Warning,
                                 model);
  }
  settle();
}

void AppDriver::settle() {
  for (int round = 0; round < 5; ++round) QApplication::processEvents();
}

void AppDriver::click(QWidget& widget, QPoint point) {
  QTest::mouseClick(window_.windowHandle(), Qt::LeftButton, {}, in_window(widget, point));
  settle();
}

void AppDriver::double_click(QWidget& widget, QPoint point) {
  QTest::mouseDClick(window_.windowHandle(), Qt::LeftButton, {}, in_window(widget, point));
  settle();
}

void AppDriver::drag(QWidget& widget, QPoint from, QPoint to, Qt::KeyboardModifiers modifiers) {
  QWindow* window = window_.windowHandle();
  QTest::mousePress(window, Qt::LeftButton, modifiers, in_window(widget, from));
  QTest::mouseMove(window, in_window(widget, (from + to) / 2));
  QTest::mouseMove(window, in_window(widget, to));
  settle();
  QTest::mouseRelease(window, Qt::LeftButton, modifiers, in_window(widget, to));
  settle();
}

void AppDriver::wheel(QPoint on_canvas, int notches, Qt::KeyboardModifiers modifiers) {
  QWheelEvent event(in_window(canvas(), on_canvas), canvas().mapToGlobal(on_canvas), {},
                    {0, 120 * notches}, Qt::NoButton, modifiers, Qt::NoScrollPhase, false);
  QApplication::sendEvent(window_.windowHandle(), &event);
  settle();
}

std::string AppDriver::tooltip_at(QPoint on_canvas) {
  QTest::mouseMove(window_.windowHandle(), in_window(canvas(), on_canvas));
  return QToolTip::isVisible() ? as_read(QToolTip::text()) : "";
}

void AppDriver::press(Qt::Key key, Qt::KeyboardModifiers modifiers) {
  QTest::keyClick(window_.windowHandle(), key, modifiers);
  settle();
}

void AppDriver::type(const std::string& text) {
  for (const char letter : text) QTest::keyClick(window_.windowHandle(), letter);
  settle();
}

void AppDriver::click_button(const QString& text) {
  for (QAbstractButton* button : window_.findChildren<QAbstractButton*>()) {
    if (button->isVisible() && button->text().startsWith(text)) {
      return click(*button, button->rect().center());
    }
  }
  FAIL() << "no button " << text.toStdString();
}

void AppDriver::click_finding(int row) {
  auto& list = find<QListView>();
  list.scrollTo(list.model()->index(row, 0));
  click(*list.viewport(), list.visualRect(list.model()->index(row, 0)).center());
}

void AppDriver::click_kernel(const std::string& label) {
  auto& table = find<QTableView>();
  const std::vector<std::string> labels = column("Kernel");
  const auto row = static_cast<int>(std::ranges::find(labels, label) - labels.begin());
  ASSERT_LT(row, std::ssize(labels)) << "no kernel " << label;
  table.scrollTo(table.model()->index(row, 0));
  click(*table.viewport(), table.visualRect(table.model()->index(row, 0)).center());
}

void AppDriver::click_heading(const QString& title) {
  QHeaderView& header = *find<QTableView>().horizontalHeader();
  const int section = column_number(title);
  click(*header.viewport(),
        {header.sectionViewportPosition(section) + header.sectionSize(section) / 2, 8});
}

std::string AppDriver::visible_text() {
  std::string text;
  for (const QWidget* widget : window_.findChildren<QWidget*>()) {
    if (!widget->isVisible()) continue;
    if (const auto* label = qobject_cast<const QLabel*>(widget)) {
      const bool plain = label->textFormat() == Qt::PlainText;
      text += (plain ? label->text().toStdString() : as_read(label->text())) + '\n';
    } else if (const auto* rich_box = qobject_cast<const QTextEdit*>(widget)) {
      text += rich_box->toPlainText().toStdString() + '\n';
    } else if (const auto* plain_box = qobject_cast<const QPlainTextEdit*>(widget)) {
      text += plain_box->toPlainText().toStdString() + '\n';
    }
  }
  return text;
}

std::vector<std::string> AppDriver::column(const QString& title) {
  const QAbstractItemModel& model = *find<QTableView>().model();
  std::vector<std::string> cells(model.rowCount());
  for (int row = 0; row < model.rowCount(); ++row) {
    cells[row] = model.index(row, column_number(title)).data().toString().toStdString();
  }
  return cells;
}

std::string AppDriver::marked_line() {
  auto& view = find<gui::SourceView>();
  if (!view.isVisible() || view.extraSelections().size() != 1) return {};
  const QTextCursor mark = view.extraSelections().first().cursor;
  if (!view.viewport()->rect().contains(view.cursorRect(mark).center())) return {};
  return std::to_string(mark.blockNumber() + 1) + ": " +
         mark.block().text().trimmed().toStdString();
}

std::string AppDriver::selected_kernel() {
  const QModelIndexList rows = find<QTableView>().selectionModel()->selectedRows();
  return rows.empty() ? "" : rows.first().data().toString().toStdString();
}

gui::EventRef AppDriver::launch_of(const std::string& label, std::size_t number) {
  const std::vector<analyzer::Kernel>& kernels = document().trace.kernels;
  const auto kernel = std::ranges::find(kernels, label, &analyzer::Kernel::label) - kernels.begin();
  return {gui::TrackKind::kStream, document().launches.by_kernel.at(kernel).at(number)};
}

std::optional<QRect> AppDriver::handle_of(gui::EventRef event) {
  for (const gui::Handle& handle : scene().handles) {
    if (handle.event.kind == event.kind && handle.event.row == event.row) return handle.area;
  }
  return std::nullopt;
}

std::vector<std::string> AppDriver::row_names() {
  std::vector<std::string> names;
  for (const gui::Row& row : scene().rows.rows()) {
    names.push_back(row.track ? document().tracks[*row.track].label
                              : document().trace.processes[row.process].label);
  }
  return names;
}

int AppDriver::column_number(const QString& title) {
  const QAbstractItemModel& model = *find<QTableView>().model();
  for (int section = 0; section < model.columnCount(); ++section) {
    if (model.headerData(section, Qt::Horizontal).toString().simplified() == title) return section;
  }
  throw std::runtime_error("no column " + title.toStdString());
}

}  // namespace gprof::testing
