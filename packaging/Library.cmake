# The component development: the analyzer as static libraries, for find_package(gprof-cuda).
include(CMakePackageConfigHelpers)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/gprof-cuda)

# Only one header is installed, so the rest of the analyzer can change without breaking anyone.
install(FILES ../analyzer/library/profile.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/gprof-cuda
        COMPONENT development)
set_target_properties(gprof_library PROPERTIES EXPORT_NAME analyzer)
target_compile_features(gprof_library INTERFACE $<INSTALL_INTERFACE:cxx_std_17>)
install(TARGETS gprof_library EXPORT gprof-cuda-targets
        ARCHIVE COMPONENT development INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
foreach(name format loops analyzer compare)
  set_target_properties(gprof_${name} PROPERTIES EXPORT_NAME private-${name})
  install(TARGETS gprof_${name} EXPORT gprof-cuda-targets ARCHIVE COMPONENT development)
endforeach()
install(EXPORT gprof-cuda-targets NAMESPACE gprof-cuda:: DESTINATION ${package}
        COMPONENT development)
add_dependencies(installable gprof_library)

write_basic_package_version_file(gprof-cuda-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES gprof-cuda-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/gprof-cuda-config-version.cmake
        DESTINATION ${package} COMPONENT development)

install(FILES ../LICENSE licences/tools/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR}-dev
        COMPONENT development)
gprof_install_notices(${CMAKE_INSTALL_DOCDIR}-dev development)
install(DIRECTORY example DESTINATION ${CMAKE_INSTALL_DOCDIR}-dev COMPONENT development)
