# The component wheel, which is installed only by name. pyproject.toml makes the wheel of it, and
# its backend sets SKBUILD. Without that, the layout is that of `pip install --target`.

if(SKBUILD AND GPROF_CUDA AND NOT GPROF_HAVE_CUDA)
  message(FATAL_ERROR "Building gprof-collect needs the CUDA toolkit, 12.6 or later: put nvcc on "
    "PATH, or set CUDA_HOME. To only read traces, give pip -C cmake.define.GPROF_CUDA=OFF.")
endif()

set(commands bin)
set(licences gprof_cuda/licenses)
if(SKBUILD)
  set(commands ${SKBUILD_SCRIPTS_DIR})
  set(licences ${SKBUILD_METADATA_DIR}/licenses)
endif()
set(in_wheel COMPONENT wheel EXCLUDE_FROM_ALL)

add_executable(gprof_wheel_command wheel/command.cpp)
set_target_properties(gprof_wheel_command PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_options(gprof_wheel_command PRIVATE -s LINKER:--gc-sections)
gprof_link_portably(gprof_wheel_command)
foreach(tool IN LISTS GPROF_TOOLS)
  install(PROGRAMS $<TARGET_FILE:gprof_wheel_command> RENAME ${tool} DESTINATION ${commands}
          ${in_wheel})
endforeach()

set(parts ${GPROF_TOOL_PARTS})
if(TARGET gprof-tables)
  list(APPEND parts gprof-tables)
  gprof_link_portably(gprof-tables)
  if(GPROF_PORTABLE)  # no_icu_data.cpp says why
    target_link_options(gprof-tables PRIVATE LINKER:--wrap=__timezone,--wrap=tzname,-z,defs)
  endif()
endif()
install(TARGETS ${GPROF_TOOLS} DESTINATION gprof_cuda/bin ${in_wheel})
install(TARGETS ${parts} DESTINATION gprof_cuda/lib ${in_wheel})
install(FILES ${GPROF_EXAMPLES} DESTINATION gprof_cuda/examples ${in_wheel})
install(FILES ../LICENSE licences/tools/copyright DESTINATION ${licences} ${in_wheel})
gprof_install_notices(${licences} wheel EXCLUDE_FROM_ALL)

add_custom_target(wheel-contents)
add_dependencies(wheel-contents gprof_wheel_command ${GPROF_TOOLS} ${parts})
