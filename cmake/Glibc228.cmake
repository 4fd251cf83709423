# A toolchain file: conda-forge's GCC and its glibc 2.28, which scripts/package installs in
# GPROF_TOOLCHAIN. All other libraries are still the distribution's.

list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES GPROF_TOOLCHAIN)
file(GLOB CMAKE_CXX_COMPILER ${GPROF_TOOLCHAIN}/bin/*-conda-linux-gnu-g++)
cmake_path(GET CMAKE_CXX_COMPILER FILENAME compiler)
string(REGEX MATCH "^[^-]+" processor ${compiler})

# The distribution's headers come last, so that its own glibc's are never read.
set(CMAKE_CXX_FLAGS_INIT
    "-idirafter /usr/include -include \"${CMAKE_CURRENT_LIST_DIR}/glibc_228.h\" -pthread")
set(CMAKE_LIBRARY_ARCHITECTURE ${processor}-linux-gnu)

# The app uses the distribution's Qt, so it is linked with the glibc that Qt needs.
set(GPROF_GUI_LINK_OPTIONS --sysroot=/ -B/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}
    LINKER:-rpath-link,/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE})
