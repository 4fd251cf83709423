#include <cstdio>

#include "gui/app/options.h"
#include "gui/app/startup.h"

int main(int argc, char** argv) {
  using namespace gprof::gui;
  try {
    const Options options = parse_options({argv + 1, argv + argc});
    if (options.help) {
      std::fputs(usage(), stdout);
    } else if (options.version) {
      std::puts("gprof-gui " GPROF_VERSION);
    } else {
      run_app(options);
    }
    return 0;
  } catch (const Failure& failure) {
    report_failure(failure.what());
    return kExitFailure;
  }
}
