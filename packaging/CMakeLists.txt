# What is installed, and where, in four components: tools, gui, development and wheel.
include(GNUInstallDirs)

# Builds all that is installed, and none of the gallery.
add_custom_target(installable ALL)

include(Programs.cmake)
include(Library.cmake)
include(Wheel.cmake)
include(Packages.cmake)
