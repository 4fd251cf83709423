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
  const bool has_kernel = finding.kernel != analyzer::kNone;
  const std::string subject = has_kernel ? trace.kernels[finding.kernel].label : "The whole run";
  const auto place = [&](bool whole_path) {
    return has_kernel ? shown(analyzer::place_of(trace, finding, whole_path)) : QString();
  };
  switch (role) {
    case Qt::DisplayRole:
      return shown(finding.title);
    case Qt::ToolTipRole:
      return literal_html((place(/*whole_path=*/true) + '\n' + shown(finding.message)).trimmed());
    case Qt::AccessibleTextRole:
      return shown(std::string(analyzer::name_of(finding.severity)) + ", " + subject + ": " +
                   analyzer::title_with_share(finding));
    case kSeverityRole:
      return static_cast<int>(finding.severity);
    case kKernelRole:
      return shown(subject);
    case kPlaceRole:
      return place(/*whole_path=*/false);
    case kShareRole:
      if (!finding.kernel_share) return QString();
      return shown(analyzer::format_share(*finding.kernel_share) + " of kernel time");
    default:
      return {};
  }
}

}  // namespace gprof::gui
