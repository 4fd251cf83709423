# The component development: the analyzer as static libraries, for find_package(gprof-cuda).
include(CMakePackageConfigHelpers)

set(headers ${CMAKE_INSTALL_INCLUDEDIR}/gprof-cuda)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/gprof-cuda)

foreach(name format analyzer compare)
  set_target_properties(gprof_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(gprof_${name} INTERFACE $<INSTALL_INTERFACE:cxx_std_20>)
  install(TARGETS gprof_${name} EXPORT gprof-cuda-targets
          ARCHIVE COMPONENT development INCLUDES DESTINATION ${headers})
endforeach()
install(EXPORT gprof-cuda-targets NAMESPACE gprof-cuda:: DESTINATION ${package}
        COMPONENT development)

install(DIRECTORY ../analyzer DESTINATION ${headers} COMPONENT development
        FILES_MATCHING PATTERN *.h PATTERN cli EXCLUDE PATTERN views EXCLUDE)
install(DIRECTORY ../collector/format DESTINATION ${headers}/collector COMPONENT development
        FILES_MATCHING PATTERN *.h PATTERN checksum.h EXCLUDE)

write_basic_package_version_file(gprof-cuda-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES gprof-cuda-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/gprof-cuda-config-version.cmake
        DESTINATION ${package} COMPONENT development)

install(FILES ../LICENSE licences/tools/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR}-dev
        COMPONENT development)
gprof_install_notices(${CMAKE_INSTALL_DOCDIR}-dev development)
install(DIRECTORY example DESTINATION ${CMAKE_INSTALL_DOCDIR}-dev COMPONENT development)
