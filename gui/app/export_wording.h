// What the app says about an export.
#pragma once

#include <QString>
#include <string>
#include <vector>

namespace gprof::gui {

// "to /runs/log.csv", or "2 files to /runs". There is at least one, and all are in one folder.
QString describe_destination(const std::vector<std::string>& files);

// An export's caveat or error, without the options that only the command line has.
QString in_the_apps_words(QString message);

}  // namespace gprof::gui
