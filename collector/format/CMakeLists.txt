add_library(gprof_format STATIC
  allowance.cpp
  chunk.cpp
  file.cpp
  growing_trace.cpp
  library_files.cpp
  metadata_json.cpp
  pack.cpp
  part_folders.cpp
  part_writer.cpp
  payload_codec.cpp
  permissions.cpp
  reader.cpp
  redaction.cpp
  secret_options.cpp
  secret_words.cpp
  trace_header.cpp
  trace_index.cpp
  user_code.cpp
  window_records.cpp)
target_include_directories(gprof_format SYSTEM PRIVATE ${GPROF_ZSTD_INCLUDE} ${GPROF_XXHASH_INCLUDE})
target_link_libraries(gprof_format PRIVATE
  $<BUILD_INTERFACE:${GPROF_ZSTD_LIBRARY}> $<INSTALL_INTERFACE:zstd> nlohmann_json::nlohmann_json)
target_compile_definitions(gprof_format PUBLIC GPROF_VERSION="${PROJECT_VERSION}")
