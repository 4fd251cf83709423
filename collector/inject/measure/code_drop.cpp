#include "collector/inject/measure/code_drop.h"

#include <fcntl.h>

#include <utility>

#include "collector/format/error.h"
#include "collector/format/file.h"
#include "collector/format/trace_header.h"

namespace gprof::inject {

void CodeDrop::add(std::uint32_t cubin_crc, const std::string& function) {
  if (folder_.empty()) return;
  const std::lock_guard lock(mutex_);
  std::set<std::string>& functions = seen_[cubin_crc];
  if (!functions.insert(function).second) return;
  waiting_.push_back(
      {cubin_crc, function, functions.size() == 1 ? catalog_.copy_of_module(cubin_crc) : ""});
}

void CodeDrop::write_waiting() {
  std::unique_lock lock(mutex_);
  const std::vector<Function> functions = std::exchange(waiting_, {});
  lock.unlock();
  try {
    for (const Function& function : functions) {
      const std::string stem = folder_ / std::to_string(function.cubin_crc);
      format::File(stem + ".names", O_WRONLY | O_CREAT | O_APPEND).write(function.name + '\n');
      if (function.cubin.empty()) continue;
      const std::string unfinished = stem + '.' + std::to_string(format::random_id());
      format::File(unfinished, O_WRONLY | O_CREAT).write(function.cubin);
      std::rename(unfinished.c_str(), (stem + ".cubin").c_str());
    }
  } catch (const format::TraceError&) {
    // The launcher has ended, or the disk is full. The trace then lacks this machine code.
  }
}

}  // namespace gprof::inject
