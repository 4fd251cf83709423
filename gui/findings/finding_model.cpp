#include "gui/findings/finding_model.h"

#include "analyzer/text/units.h"
#include "gui/widgets/plain_text.h"

namespace gprof::gui {

FindingModel::FindingModel(const Document& document, QObject* parent)
    : QAbstractListModel(parent), document_(document) {}

int FindingModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(document_.analysis.findings.size());
}

QVariant FindingModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const analyzer::Trace& trace = document_.trace;
  const analyzer::Finding& finding = document_.analysis.findings[index.row()];
  switch (role) {
    case Qt::DisplayRole:
      return shown(finding.title);
    case Qt::ToolTipRole:
      return literal_html(shown(analyzer::place_of(trace, finding, /*whole_path=*/true)) + '\n' +
                          shown(finding.message));
    case Qt::AccessibleTextRole:
      return shown(std::string(analyzer::name_of(finding.severity)) + " in " +
                   trace.kernels[finding.kernel].label + ": " +
                   analyzer::title_with_share(finding));
    case kSeverityRole:
      return static_cast<int>(finding.severity);
    case kKernelRole:
      return shown(trace.kernels[finding.kernel].label);
    case kPlaceRole:
      return shown(analyzer::place_of(trace, finding));
    case kShareRole:
      if (!finding.kernel_share) return QString();
      return shown(analyzer::format_share(*finding.kernel_share) + " of kernel time");
    default:
      return {};
  }
}

}  // namespace gprof::gui
