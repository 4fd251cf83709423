# CPack's settings for the tarball and the .deb packages, which scripts/package makes.

set(CPACK_PACKAGE_VENDOR gprof-cuda)
set(CPACK_PACKAGE_CONTACT gprof-cuda CACHE STRING "The packages' maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "CUDA profiler that finds slow source lines")
set(CPACK_PACKAGE_FILE_NAME gprof-cuda-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_GENERATOR TGZ)
get_cmake_property(CPACK_COMPONENTS_ALL COMPONENTS)
list(REMOVE_ITEM CPACK_COMPONENTS_ALL wheel)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_DEBIAN_TOOLS_PACKAGE_NAME gprof-cuda)
set(CPACK_DEBIAN_TOOLS_PACKAGE_SUGGESTS gprof-cuda-gui)
set(CPACK_DEBIAN_TOOLS_DESCRIPTION
"gprof-collect records a CUDA program, and gprof-analyze reports on the trace.
Recording needs NVIDIA's driver and CUPTI, which are found at run time.")

set(CPACK_DEBIAN_GUI_PACKAGE_NAME gprof-cuda-gui)
# Plug-ins and fonts are loaded at run time, where dpkg-shlibdeps can't see them.
set(CPACK_DEBIAN_GUI_PACKAGE_DEPENDS "qt6-qpa-plugins, fonts-dejavu-core")
set(CPACK_DEBIAN_GUI_PACKAGE_RECOMMENDS "gprof-cuda (= ${PROJECT_VERSION}), shared-mime-info")
set(CPACK_DEBIAN_GUI_DESCRIPTION
"gprof-gui shows a trace's timeline, kernels and findings.
It needs neither a GPU nor CUDA.")

set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME gprof-cuda-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS "libfmt-dev, libiberty-dev, libicu-dev, \
libsqlite3-dev, libutf8proc-dev, libzstd-dev, nlohmann-json3-dev, zlib1g-dev")
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION
"The analyzer's static libraries, headers and CMake package.")

include(CPack)
