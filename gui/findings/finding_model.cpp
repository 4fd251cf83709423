#include "gui/findings/finding_model.h"

#include "analyzer/queries/host_code.h"
#include "analyzer/stats/host/place_wording.h"
#include "analyzer/text/units.h"
#include "gui/widgets/plain_text.h"

namespace gprof::gui {
namespace {

std::string describe_stake(const analyzer::Finding& finding, bool has_range) {
  if (!finding.time_at_stake) return {};
  return "up to " + analyzer::format_duration(*finding.time_at_stake) +
         (has_range ? " in the whole run" : "");
}

}  // namespace

FindingModel::FindingModel(const Document& document, const Selection& selection, QObject* parent)
    : QAbstractListModel(parent), document_(document), selection_(selection) {
  connect(&selection, &Selection::range_changed, this, [this] {
    if (rowCount({}) > 0) emit dataChanged(index(0), index(rowCount({}) - 1));
  });
}

int FindingModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(document_.analysis.findings.size());
}

QVariant FindingModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const analyzer::Trace& trace = document_.trace;
  const analyzer::Finding& finding = document_.analysis.findings[index.row()];
  const bool has_kernel = finding.kernel != analyzer::kNone;
  const bool is_on_host = finding.host && finding.location.source == analyzer::kNone;
  std::string subject = is_on_host ? analyzer::host_text(trace, *finding.host) : "The whole run";
  if (subject.empty()) subject = "In " + finding.host->function;
  if (has_kernel || finding.process != analyzer::kNone)
    subject = analyzer::label_of(trace, finding);
  const auto place = [&](bool whole_path) {
    if (is_on_host) return shown(analyzer::place_in_words(*finding.host, whole_path));
    return has_kernel ? shown(analyzer::place_of(trace, finding, whole_path)) : QString();
  };
  const std::string stake = describe_stake(finding, selection_.range().has_value());
  switch (role) {
    case Qt::DisplayRole:
      return shown(finding.title);
    case Qt::ToolTipRole:
      return literal_html((place(/*whole_path=*/true) + '\n' + shown(finding.message)).trimmed());
    case Qt::AccessibleTextRole:
      return shown(std::string(analyzer::name_of(finding.severity)) + ", " + subject + ": " +
                   finding.title + (stake.empty() ? "" : "; " + stake));
    case kSeverityRole:
      return static_cast<int>(finding.severity);
    case kKernelRole:
      return shown(subject);
    case kPlaceRole:
      return place(/*whole_path=*/false);
    case kStakeRole:
      return shown(stake);
    default:
      return {};
  }
}

}  // namespace gprof::gui
