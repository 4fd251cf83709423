// What to profile, and the command that does it. No shell ever sees any of it.
#pragma once

#include <QProcessEnvironment>
#include <QString>
#include <stdexcept>

namespace gprof::gui {

// Its message is for the user.
class BadRequest : public std::runtime_error {
 public:
  explicit BadRequest(const QString& message) : std::runtime_error(message.toStdString()) {}
};

struct RunRequest {
  QString program;
  QString arguments;
  QString folder;       // empty for the app's own
  QString environment;  // NAME=value, one on each line
  QString mode = "auto";
  QString kept;  // a pattern for --keep-launch, or empty
};

// An edited kernel, to run on the inputs of a kept launch. All but the first may be empty.
struct TrialRequest {
  QString launch;
  QString source;
  QString kernel;
  QString grid;
  QString block;
  QString shared;
  QString flags;
};

RunRequest last_request();
void remember_request(const RunRequest& request);

// Blanks part words; quotes and backslashes protect them. Nothing is expanded. Throws BadRequest.
QStringList split_arguments(const QString& text);

struct RunCommand {
  QString program;
  QStringList arguments;
  QString folder;
  QProcessEnvironment environment;
  QString trace;   // in the folder, under a name that is not in use
  QString before;  // of a trial: the kept kernel's trace
};

// The tool is the one beside this program, or else on PATH. These throw BadRequest.
RunCommand command_for(const RunRequest& request);
RunCommand command_for(const TrialRequest& request);

}  // namespace gprof::gui
