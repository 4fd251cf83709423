// Takes the place of ICU's 30 MB of tables in a portable build. The analyzer converts only between
// the forms of Unicode, which needs none.
#include <unicode/utypes.h>

#include <cstdint>

extern "C" {
extern const std::uint64_t U_ICUDATA_ENTRY_POINT[16] = {};

// Debian compiles ICU for programs: it reads these two of glibc in a way that a shared library
// can't. Nothing asks it for the time zone, so there the linker gives it these instead.
long __wrap___timezone = 0;
char* __wrap_tzname[2] = {};
}
