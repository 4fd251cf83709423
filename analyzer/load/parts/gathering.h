// Makes a Trace of the records of some parts.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "analyzer/load/parts/part.h"
#include "collector/format/trace_index.h"

namespace gprof::analyzer {

class Gathering {
 public:
  Gathering() { texts_[""]; }

  // So that no table is held twice while it grows.
  void expect(format::PartId part, const format::RecordCounts& counts);
  void add(format::PartId part, const format::Payload& payload);

  // Call it once. The trace has no labels or losses yet. `progress` gets the share done.
  Trace assemble(const Coverage& coverage, const std::function<void(double)>& progress);
  // After that: how many records the parts say were lost, by reason.
  [[nodiscard]] const std::map<std::string, std::uint64_t>& lost_records() const {
    return lost_records_;
  }

 private:
  Numbering<std::string> texts_;
  std::map<format::PartId, Part> parts_;
  std::map<format::PartId, format::RecordCounts> counts_;
  std::map<format::PartId, format::PartId> owners_;  // the process that a part belongs to
  std::map<std::string, std::uint64_t> lost_records_;
};

}  // namespace gprof::analyzer
