// The entry point of both fuzzers: a file's content decides how it is read. They differ in their
// mutators and seeds.
#include "collector/format/error.h"
#include "tests/fuzz/every_output.h"
#include "tests/fuzz/memory_file.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  try {
    gprof::testing::write_every_output(gprof::testing::as_memory_file(bytes, size));
  } catch (const gprof::format::TraceError&) {
    return 0;  // a refusal is a right answer, and any other exception is a find
  }
  return 0;
}
