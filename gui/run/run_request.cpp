#include "gui/run/run_request.h"

#include <QCoreApplication>
#include <QDir>
#include <QMap>
#include <QStandardPaths>
#include <algorithm>
#include <optional>

#include "collector/format/redaction.h"
#include "gui/system/settings.h"

namespace gprof::gui {
namespace {

constexpr std::array<std::pair<const char*, QString RunRequest::*>, 6> kRequestKeys = {
    {{"run/program", &RunRequest::program},
     {"run/arguments", &RunRequest::arguments},
     {"run/folder", &RunRequest::folder},
     {"run/environment", &RunRequest::environment},
     {"run/mode", &RunRequest::mode},
     {"run/kept", &RunRequest::kept}}};

// What holds a secret is remembered only until the app ends.
QMap<QString, QString>& unsaved_fields() {
  static QMap<QString, QString> fields;
  return fields;
}

QString find_tool(const QString& name) {
  QString path = QStandardPaths::findExecutable(name, {QCoreApplication::applicationDirPath()});
  if (path.isEmpty()) path = QStandardPaths::findExecutable(name);
  if (!path.isEmpty()) return path;
  throw BadRequest(name +
                   " is neither beside gprof-gui nor on PATH. It is built where the CUDA toolkit "
                   "is installed.");
}

QProcessEnvironment environment_with(const QString& lines) {
  QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
  for (const QString& line : lines.split('\n')) {
    if (line.trimmed().isEmpty()) continue;
    const QString name = line.section('=', 0, 0).trimmed();
    if (name.isEmpty() || name.contains(' ') || !line.contains('=')) {
      throw BadRequest("Each line of the environment must be NAME=value, and one is: " + line);
    }
    environment.insert(name, line.section('=', 1));
  }
  return environment;
}

QString unused_name(const QDir& folder, const QString& stem, const QStringList& endings) {
  for (int number = 1;; ++number) {
    QString path = folder.absoluteFilePath(stem + '-' + QString::number(number));
    const auto is_in_use = [&](const QString& ending) { return QFileInfo::exists(path + ending); };
    if (std::ranges::none_of(endings, is_in_use)) return path;
  }
}

}  // namespace

RunRequest last_request() {
  RunRequest request;
  for (const auto& [key, field] : kRequestKeys) {
    request.*field = unsaved_fields().value(key, remembered(key, request.*field).toString());
  }
  return request;
}

void remember_request(const RunRequest& request) {
  for (const auto& [key, field] : kRequestKeys) {
    const std::string text = (request.*field).toStdString();
    const bool is_secret = format::redact_text(text) != text;
    remember(key, is_secret ? QString() : request.*field);
    unsaved_fields().remove(key);
    if (is_secret) unsaved_fields().insert(key, request.*field);
  }
}

QStringList split_arguments(const QString& text) {
  QStringList words;
  std::optional<QString> word;
  QChar quote;
  for (qsizetype at = 0; at < text.size(); ++at) {
    const QChar letter = text[at];
    if (quote.isNull() && letter.isSpace()) {
      if (word) words += *std::exchange(word, std::nullopt);
      continue;
    }
    if (!word) word.emplace();
    const bool escapes =
        letter == '\\' && at + 1 < text.size() &&
        (quote.isNull() || (quote == '"' && (text[at + 1] == '"' || text[at + 1] == '\\')));
    if (escapes) {
      *word += text[++at];
    } else if (quote.isNull() ? letter == '"' || letter == '\'' : letter == quote) {
      quote = quote.isNull() ? letter : QChar();
    } else {
      *word += letter;
    }
  }
  if (!quote.isNull())
    throw BadRequest("The arguments have a " + QString(quote) + " that is not closed.");
  if (word) words += *word;
  return words;
}

RunCommand command_for(const RunRequest& request) {
  if (request.program.isEmpty()) throw BadRequest("Choose a program to run.");
  const QDir folder(request.folder);
  if (!folder.exists()) throw BadRequest("There is no folder " + request.folder);
  RunCommand command{
      .folder = folder.absolutePath(),
      .environment = environment_with(request.environment),
      .trace = unused_name(folder, QFileInfo(request.program).fileName(), {".gprof"}) + ".gprof"};
  QStringList mode = request.mode == "with-addresses" ? QStringList{"--with-addresses"}
                                                      : QStringList{"--mode", request.mode};
  if (!request.kept.isEmpty()) mode += "--keep-launch=" + request.kept;
  command.arguments = QStringList{"-o", command.trace} + mode + QStringList{"--", request.program} +
                      split_arguments(request.arguments);
  command.program = find_tool("gprof-collect");
  return command;
}

RunCommand command_for(const TrialRequest& request) {
  const QFileInfo launch(request.launch);
  if (!launch.isFile()) {
    throw BadRequest((request.launch.isEmpty() ? "Choose a launch file. "
                                               : "There is no file " + request.launch + ". ") +
                     "A run makes one if its kernel is named in \"Keep launches of\", or with "
                     "gprof-collect --keep-launch.");
  }
  const QFileInfo source(request.source);
  if (!request.source.isEmpty() && !source.isFile())
    throw BadRequest("There is no file " + request.source);
  QStringList changes;
  for (const auto& [option, value] : {std::pair{"--with=", source.absoluteFilePath()},
                                      {"--kernel=", request.kernel},
                                      {"--grid=", request.grid},
                                      {"--block=", request.block},
                                      {"--shared=", request.shared}}) {
    if (!value.isEmpty()) changes += option + value;
  }
  if (changes.isEmpty()) throw BadRequest("Choose an edited file, or another grid or block.");
  const QStringList endings = {".after.gprof", ".before.gprof"};
  const QString name = unused_name(launch.dir(), launch.completeBaseName(), endings);
  return {.program = find_tool("gprof-replay"),
          .arguments = QStringList{launch.absoluteFilePath(), "-o", name} + changes +
                       QStringList{"--"} + split_arguments(request.flags),
          .folder = (request.source.isEmpty() ? launch : source).absolutePath(),
          .environment = QProcessEnvironment::systemEnvironment(),
          .trace = name + endings[0],
          .before = name + endings[1]};
}

}  // namespace gprof::gui
