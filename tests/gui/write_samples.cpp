// Writes the generated job that scripts/draw-pictures shows. Usage: write_samples FOLDER
#include <filesystem>

#include "tests/gui/sample_traces.h"

int main(int argc, char** argv) {
  using namespace gprof::testing;
  if (argc != 2) return 2;
  const std::filesystem::path folder = argv[1];
  GeneratedTrace job;
  std::filesystem::copy_file(write_slow_job(job, 8, 5, 30), folder / "ranks.gprof");
  return 0;
}
