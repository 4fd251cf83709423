#include "collector/launcher/sampler/nvml_process.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <map>
#include <optional>
#include <stdexcept>

#include "collector/inject/host.h"
#include "collector/launcher/sampler/nvml.h"

namespace gprof::launcher {
namespace {

struct NvmlAnswer {
  NvmlReading reading;
  std::array<char, 128> problem{};
};

// Each question is a UUID.
void answer_from_nvml(int socket) {
  std::optional<Nvml> nvml;
  std::map<std::string, Nvml::Gpu> gpus;
  std::array<char, 256> question{};
  for (ssize_t size = 0; (size = ::recv(socket, question.data(), question.size(), 0)) > 0;) {
    NvmlAnswer answer;
    try {
      const std::string uuid(question.data(), size);
      if (!nvml) nvml.emplace();
      if (!gpus.contains(uuid)) gpus.emplace(uuid, nvml->find(uuid));
      const std::uint64_t time = inject::now();
      answer.reading.state = nvml->read(gpus.at(uuid));
      answer.reading.state.time = time;
      answer.reading.use = nvml->read_use(gpus.at(uuid), inject::now());
    } catch (const std::exception& error) {
      std::string_view(error.what()).copy(answer.problem.data(), answer.problem.size() - 1);
    }
    ::send(socket, &answer, sizeof answer, MSG_NOSIGNAL);
  }
}

}  // namespace

NvmlProcess::NvmlProcess() : process_(answer_from_nvml) {}

NvmlReading NvmlProcess::read(const std::string& uuid, const std::atomic<bool>& is_to_stop) const {
  constexpr int kMillisecondsBetweenLooks = 20;
  const int socket = process_.socket();
  ::send(socket, uuid.data(), uuid.size(), MSG_NOSIGNAL);
  for (pollfd answered{socket, POLLIN, 0}; ::poll(&answered, 1, kMillisecondsBetweenLooks) == 0;) {
    if (is_to_stop) throw std::runtime_error("NVML did not answer");
  }
  NvmlAnswer answer;
  if (::recv(socket, &answer, sizeof answer, 0) != sizeof answer)
    throw std::runtime_error("the process that reads NVML crashed, or could not start");
  if (answer.problem.front() != 0) throw std::runtime_error(answer.problem.data());
  return answer.reading;
}

}  // namespace gprof::launcher
