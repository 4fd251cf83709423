// Saves a plot as a picture.
#pragma once

#include <QPoint>
#include <QSize>
#include <QString>
#include <functional>

class QCustomPlot;
class QWidget;

namespace gprof::gui {

enum class PictureFormat { kPng, kPdf };

// The file's bytes. A PNG has two pixels for each on the screen; a PDF has lines and text.
QByteArray picture_of(QCustomPlot& plot, QSize size, PictureFormat format);

using PictureMaker = std::function<QByteArray(PictureFormat)>;

// Asks where to, and suggests a file named after `title`.
void save_picture(QWidget* parent, const QString& title, PictureFormat format,
                  const PictureMaker& make);

// Shows a menu that saves in either format, or copies.
void offer_picture(QWidget* parent, QPoint on_screen, const QString& title,
                   const PictureMaker& make);

}  // namespace gprof::gui
