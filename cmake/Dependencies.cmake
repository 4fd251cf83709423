# Libraries from the distribution. scripts/install-deps installs them with apt.

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(CLI11 REQUIRED)
find_path(GPROF_RAPIDJSON_INCLUDE rapidjson/reader.h REQUIRED)

# A portable build takes the static ones.
block(SCOPE_FOR VARIABLES PROPAGATE GPROF_DW_LIBRARIES)
  if(GPROF_PORTABLE)
    set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
  endif()
  find_package(SQLite3 REQUIRED)
  find_package(ZLIB REQUIRED)
  find_package(ICU REQUIRED COMPONENTS uc)
  find_library(GPROF_UTF8PROC_LIBRARY utf8proc REQUIRED)
  find_library(GPROF_IBERTY_LIBRARY iberty REQUIRED)
  # For gprof-collect alone. The archive needs all that debug files may be compressed with.
  find_path(GPROF_DW_INCLUDE elfutils/libdwfl.h)
  set(dw_names dw elf)
  if(GPROF_PORTABLE)
    list(APPEND dw_names lzma bz2 z zstd)
  endif()
  foreach(name IN LISTS dw_names)
    find_library(GPROF_DW_${name}_LIBRARY ${name})
    list(APPEND GPROF_DW_LIBRARIES ${GPROF_DW_${name}_LIBRARY})
  endforeach()
endblock()

find_path(GPROF_XXHASH_INCLUDE xxhash.h REQUIRED)
find_path(GPROF_ZSTD_INCLUDE zstd.h REQUIRED)
# Static by preference: the injected library must not decide which zstd the program gets.
find_library(GPROF_ZSTD_LIBRARY NAMES libzstd.a zstd REQUIRED)

# Distributions have no static fmt, so a portable build compiles it in.
set(GPROF_FMT fmt::fmt)
if(GPROF_PORTABLE)
  set(GPROF_FMT fmt::fmt-header-only)
endif()

set(GPROF_HAVE_QT OFF)
if(GPROF_GUI)
  find_package(Qt6 QUIET COMPONENTS Widgets PrintSupport Test)
  if(Qt6_FOUND)
    find_package(QCustomPlotQt6 CONFIG QUIET)
  endif()
  if(QCustomPlotQt6_FOUND)
    set(GPROF_HAVE_QT ON)
  else()
    message(STATUS "Qt 6 or QCustomPlot was not found: gprof-gui will not be built.")
  endif()
endif()
