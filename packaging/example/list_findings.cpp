// Prints a trace's findings, one a line, as a compiler prints its warnings.
#include <iostream>

#include "analyzer/analysis.h"
#include "analyzer/model/loader.h"

int main(int argc, char** argv) {
  using namespace gprof::analyzer;
  if (argc != 2) {
    std::cerr << "Usage: list-findings TRACE\n";
    return 2;
  }
  try {
    const Trace trace = load_trace(argv[1]);
    const Analysis analysis = analyze(trace);
    for (const Finding& finding : analysis.findings) {
      const std::string place = place_of(trace, finding);
      std::cout << (place.empty() ? label_of(trace, finding) : place) << ": "
                << name_of(finding.severity) << ": " << finding.title << " [" << finding.rule
                << "]\n";
    }
  } catch (const gprof::format::TraceError& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
