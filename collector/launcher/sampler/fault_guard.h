// Keeps a crash of one thread from ending the process.
#pragma once

#include <semaphore.h>

namespace gprof::launcher {

// From now on, a fault on the calling thread posts `crashed` and stops that thread for good. One on
// any other thread is as fatal as before. For one thread at a time.
void stop_alone_on_fault(sem_t& crashed);

}  // namespace gprof::launcher
