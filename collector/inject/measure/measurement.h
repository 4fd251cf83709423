// One measurement: made when the program's call begins, with the bench claimed.
#pragma once

#include <optional>

#include "collector/inject/measure/instruments.h"
#include "collector/inject/measure/result_writer.h"
#include "collector/inject/measure/workbench.h"

namespace gprof::inject {

struct Tools {
  Session& session;
  ActivityTranslator& translator;
  Workbench& bench;
  Instruments& instruments;
  ResultWriter& results;
};

// Constructors throw cuda::Error, and then nothing is left switched on.
class Measurement {
 public:
  Measurement() = default;
  Measurement(const Measurement&) = delete;
  Measurement& operator=(const Measurement&) = delete;
  virtual ~Measurement() = default;

  // When the call ends. Returns why it fell short, if it did.
  virtual std::optional<Reason> finish(bool call_succeeded) = 0;
};

}  // namespace gprof::inject
