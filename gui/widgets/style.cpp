#include "gui/widgets/style.h"

#include <QApplication>
#include <QPainter>
#include <QProxyStyle>
#include <QStyleOption>
#include <QToolTip>

#include "gui/widgets/theme.h"

namespace gprof::gui {
namespace {

PaletteChoice palette_in_use = PaletteChoice::kSystem;

// Fusion, less the bevels, arrows and grips that would compete with the data.
class FlatStyle : public QProxyStyle {
 public:
  FlatStyle() : QProxyStyle("Fusion") {}

  int pixelMetric(PixelMetric metric, const QStyleOption* option,
                  const QWidget* widget) const override {
    return metric == PM_ScrollBarExtent ? 11 : QProxyStyle::pixelMetric(metric, option, widget);
  }

  int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                QStyleHintReturn* details) const override {
    if (hint == SH_DialogButtonBox_ButtonsHaveIcons) return 0;
    return QProxyStyle::styleHint(hint, option, widget, details);
  }

  void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override {
    const Theme theme(option->palette);
    if (element == PE_Frame) return paint_outline(*painter, option->rect, theme.border);
    if (element == PE_PanelScrollAreaCorner) return painter->fillRect(option->rect, theme.base);
    QProxyStyle::drawPrimitive(element, option, painter, widget);
    // Fusion's own outline is darker than the window, and so is lost in a dark one.
    if (element == PE_IndicatorCheckBox && theme.dark) {
      paint_outline(*painter, option->rect, theme.muted);
    }
  }

  void drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                   const QWidget* widget) const override {
    if (element != CE_Splitter) QProxyStyle::drawControl(element, option, painter, widget);
  }

  void drawComplexControl(ComplexControl control, const QStyleOptionComplex* option,
                          QPainter* painter, const QWidget* widget) const override {
    if (control != CC_ScrollBar) {
      return QProxyStyle::drawComplexControl(control, option, painter, widget);
    }
    const Theme theme(option->palette);
    painter->save();
    painter->fillRect(option->rect, theme.base);
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setPen(Qt::NoPen);
    painter->setBrush(
        blend(theme.base, theme.text, option->state.testFlag(State_MouseOver) ? 0.45 : 0.25));
    painter->drawRoundedRect(
        subControlRect(control, option, SC_ScrollBarSlider, widget).adjusted(2, 2, -2, -2), 3, 3);
    painter->restore();
  }

  QRect subControlRect(ComplexControl control, const QStyleOptionComplex* option, SubControl part,
                       const QWidget* widget) const override {
    const auto* bar = qstyleoption_cast<const QStyleOptionSlider*>(option);
    if (control != CC_ScrollBar || bar == nullptr) {
      return QProxyStyle::subControlRect(control, option, part, widget);
    }
    constexpr int kShortestSlider = 28;
    const bool flat = bar->orientation == Qt::Horizontal;
    const int length = flat ? bar->rect.width() : bar->rect.height();
    const double whole = std::max(1.0 * bar->maximum - bar->minimum + bar->pageStep, 1.0);
    const int slider =
        std::min(std::max(qRound(bar->pageStep / whole * length), kShortestSlider), length);
    const int start =
        sliderPositionFromValue(bar->minimum, bar->maximum, bar->sliderPosition, length - slider);
    const auto stretch = [&](int from, int size) {
      return flat ? QRect(from, 0, size, bar->rect.height())
                  : QRect(0, from, bar->rect.width(), size);
    };
    if (part == SC_ScrollBarSlider) return stretch(start, slider);
    if (part == SC_ScrollBarSubPage) return stretch(0, start);
    if (part == SC_ScrollBarAddPage) return stretch(start + slider, length - start - slider);
    return part == SC_ScrollBarGroove ? bar->rect : QRect();
  }
};

}  // namespace

std::optional<PaletteChoice> palette_named(std::string_view name) {
  const auto* found = std::ranges::find(kPaletteNames, name);
  if (found == kPaletteNames.end()) return std::nullopt;
  return static_cast<PaletteChoice>(found - kPaletteNames.begin());
}

void apply_look(PaletteChoice choice) {
  static const QPalette kDesktop = [] {
    QApplication::setStyle(new FlatStyle);
    return QApplication::palette();
  }();
  const QPalette palette = choice == PaletteChoice::kSystem ? kDesktop
                           : choice == PaletteChoice::kDark ? dark_palette()
                                                            : light_palette();
  QApplication::setPalette(palette);
  QPalette tips = palette;  // some desktops' are yellow
  tips.setColor(QPalette::ToolTipBase, palette.color(QPalette::Base));
  tips.setColor(QPalette::ToolTipText, palette.color(QPalette::Text));
  QToolTip::setPalette(tips);
  palette_in_use = choice;
}

PaletteChoice current_palette() {
  return palette_in_use;
}

}  // namespace gprof::gui
