#include "collector/inject/host.h"
#include "collector/launcher/doctor.h"
#include "collector/launcher/metric_names.h"
#include "collector/launcher/profile.h"
#include "collector/launcher/requests.h"
#include "collector/launcher/system/failure.h"

int main(int argc, char** argv) {
  namespace launcher = gprof::launcher;
  try {
    const std::optional<launcher::Options> options = launcher::parse_options(argc, argv);
    if (!options) return 0;
    if (options->doctor) return launcher::run_doctor(options->settings.cupti, options->sanitizer);
    if (!options->measure_now.empty()) return launcher::ask_to_measure(options->measure_now);
    if (!options->window_now.empty()) return launcher::ask_for_window(options->window_now);
    if (options->list_metrics) {
      launcher::print_metrics(options->settings.cupti, options->chip);
      return 0;
    }
    return launcher::profile(*options);
  } catch (const launcher::Failure& failure) {
    gprof::inject::tell_user(failure.what());
    return failure.exit_code();
  } catch (const std::exception& error) {
    gprof::inject::tell_user(error.what());
    return launcher::kOwnFailure;
  }
}
