#include "collector/replay/protocol.h"

#include <sys/socket.h>

#include "collector/store/packing.h"

namespace gprof::cuda {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FunctionCounts, name, instructions, accesses)

}  // namespace gprof::cuda

namespace gprof::replay {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Setup, store.pid, store.descriptors, store.inodes, gpu, cupti,
                                   sanitizer, metrics)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, task, capture, step, alone, filling, carveout_percent,
                                   expected_ns, limit_ns, blocks, with_margins, wants_output,
                                   launches_in_start, group, batch)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StallCount, function, offset, reason, samples)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reply, problem.code, problem.cause, problem.way_out,
                                   problem.lasting, has_ended, shortest_ns, longest_ns, tracing_ns,
                                   output, input, values, batch_values, functions, blocks,
                                   stalls.counts, stalls.dropped)

template <class Message>
std::string encode(const Message& message) {
  return store::pack(message);
}

template <class Message>
Message decode(const std::string& bytes) {
  return nlohmann::json::from_cbor(bytes).get<Message>();
}

template std::string encode(const Setup&);
template std::string encode(const Request&);
template std::string encode(const Reply&);
template Setup decode(const std::string&);
template Request decode(const std::string&);
template Reply decode(const std::string&);

bool send_message(int socket, const std::string& bytes) {
  const std::uint64_t size = bytes.size();
  const std::string message =
      std::string(reinterpret_cast<const char*>(&size), sizeof size) + bytes;
  return ::send(socket, message.data(), message.size(), MSG_NOSIGNAL) == std::ssize(message);
}

std::optional<std::string> receive_message(int socket) {
  std::uint64_t size = 0;
  if (::recv(socket, &size, sizeof size, MSG_WAITALL) != sizeof size) return std::nullopt;
  std::string bytes(size, '\0');
  if (::recv(socket, bytes.data(), size, MSG_WAITALL) != std::ssize(bytes)) return std::nullopt;
  return bytes;
}

}  // namespace gprof::replay
