# Captured launches, and the memory in which gprof-collect holds them.
add_library(gprof_store STATIC host_memory.cpp landmarks.cpp launch_file.cpp log_codec.cpp store.cpp)
target_link_libraries(gprof_store PUBLIC gprof_format nlohmann_json::nlohmann_json)
