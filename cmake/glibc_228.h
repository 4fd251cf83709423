// What the collector uses of later releases of glibc. Glibc228.cmake puts it before every file.
#pragma once

#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

inline pid_t gettid() {
  return static_cast<pid_t>(::syscall(SYS_gettid));
}

// Null where the program runs on a glibc before 2.30.
[[gnu::weak]] int glibc_sem_clockwait(sem_t*, clockid_t, const timespec*) asm("sem_clockwait");

inline int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* deadline) {
  if (glibc_sem_clockwait != nullptr) return glibc_sem_clockwait(semaphore, clock, deadline);
  // Only the wall clock can be waited for, so setting it changes the length of this one wait.
  constexpr long long kSecond = 1'000'000'000;
  const auto nanoseconds = [](const timespec& time) {
    return time.tv_sec * kSecond + time.tv_nsec;
  };
  timespec now{};
  timespec wall{};
  ::clock_gettime(clock, &now);
  ::clock_gettime(CLOCK_REALTIME, &wall);
  const long long end = nanoseconds(wall) + (nanoseconds(*deadline) - nanoseconds(now));
  wall = {end / kSecond, end % kSecond};
  return ::sem_timedwait(semaphore, &wall);
}
