# What is installed, and where, in three components: tools, gui and development.
include(GNUInstallDirs)

# Builds all that is installed, and none of the gallery.
add_custom_target(installable ALL)

include(Programs.cmake)
include(Library.cmake)
include(Packages.cmake)
