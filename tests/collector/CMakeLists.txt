if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/format/CMakeLists.txt)
add_subdirectory(format)
endif()
