// Kinds of kernels, memory and launches that are hard to capture or to replay.
// Runs the cases that are named, and prints for each whether its result is correct.
#include "cases.cuh"

int main(int argc, char** argv) {
  Cases cases;
  for (const auto group : {memory_cases, launch_cases, graph_cases, lane_cases, size_cases}) {
    cases.merge(group());
  }
  bool right = true;
  for (int i = 1; i < argc; ++i) {
    const Outcome outcome = cases.at(argv[i])();
    right &= outcome != Outcome::kWrong;
    const char* word = outcome == Outcome::kCorrect ? "correct" : "WRONG";
    std::printf("%s %s\n", argv[i], outcome == Outcome::kUnsupported ? "unsupported" : word);
  }
  return right ? 0 : 1;
}
