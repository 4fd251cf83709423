// Prints a trace's findings, one a line, as a compiler prints its warnings.
#include <gprof-cuda/profile.h>

#include <iostream>

int main(int argc, char** argv) {
  using gprof_cuda::printable;
  if (argc != 2) {
    std::cerr << "Usage: list-findings TRACE\n";
    return 2;
  }
  try {
    const gprof_cuda::Profile profile(argv[1]);
    for (const gprof_cuda::Finding& finding : profile.findings()) {
      std::cout << printable(finding.file.value_or(finding.kernel.value_or("whole run")));
      if (finding.line) std::cout << ':' << *finding.line;
      std::cout << ": " << finding.severity << ": " << finding.title << " [" << finding.rule
                << "]\n";
    }
    if (!profile.complete() || !profile.not_measured().empty()) {
      std::cerr << "Not everything was measured; gprof-analyze report says what, and why.\n";
    }
  } catch (const gprof_cuda::Error& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
