# gprof_sources(VARIABLE FOLDER...) finds the sources in and below these folders.
function(gprof_sources variable)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

gprof_sources(sources model text load stats rules job present report export)
add_library(gprof_analyzer STATIC analysis.cpp summary.cpp ${sources})
target_link_libraries(gprof_analyzer PUBLIC gprof_format PRIVATE gprof_loops ${GPROF_FMT} nlohmann_json::nlohmann_json
  Threads::Threads SQLite::SQLite3 ZLIB::ZLIB ICU::uc
  $<BUILD_INTERFACE:${GPROF_UTF8PROC_LIBRARY}> $<INSTALL_INTERFACE:utf8proc>
  $<BUILD_INTERFACE:${GPROF_IBERTY_LIBRARY}> $<INSTALL_INTERFACE:iberty>)
target_include_directories(gprof_analyzer SYSTEM PRIVATE ${GPROF_RAPIDJSON_INCLUDE})

gprof_sources(sources compare)
add_library(gprof_compare STATIC ${sources})
target_link_libraries(gprof_compare
  PUBLIC gprof_analyzer PRIVATE ${GPROF_FMT} nlohmann_json::nlohmann_json)

gprof_sources(sources queries)
add_library(gprof_queries STATIC ${sources})
target_link_libraries(gprof_queries PUBLIC gprof_analyzer PRIVATE ${GPROF_FMT})

add_subdirectory(html)
add_subdirectory(library)
add_subdirectory(cli)
add_subdirectory(arrow)
