#include "collector/launcher/sampler/helper_process.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

namespace gprof::testing {
namespace {

// As the pipe on which a watch awaits a window's summary, while another thread starts a helper.
TEST(HelperProcess, HoldsNoPipeOfOursOpen) {
  std::array<int, 2> pipe{};
  ASSERT_EQ(::pipe2(pipe.data(), O_CLOEXEC | O_NONBLOCK), 0);
  const launcher::HelperProcess helper([](int socket) {
    ::send(socket, "!", 1, 0);
    ::pause();
  });
  ::close(pipe[1]);
  char letter = 0;
  ASSERT_EQ(::recv(helper.socket(), &letter, 1, 0), 1);
  EXPECT_EQ(::read(pipe[0], &letter, 1), 0);
  ::close(pipe[0]);
}

}  // namespace
}  // namespace gprof::testing
