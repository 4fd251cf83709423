// The store's log, to which each process appends what it has captured.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "collector/store/capture.h"

namespace gprof::store {

// The capture's memory was given back. Its launch can still be run, on made-up data.
struct Dropped {
  format::PartId process = 0;
  std::uint32_t id = 0;
};

struct Log {
  std::vector<Process> processes;
  std::vector<Capture> captures;  // a longer log has those of a shorter one at the same positions
};

std::string encode_entry(const Process& process);
std::string encode_entry(const Capture& capture);
std::string encode_entry(const Dropped& dropped);

// Up to the first entry that is not whole, as a killed writer may leave one.
Log decode_log(std::string_view bytes);

}  // namespace gprof::store
