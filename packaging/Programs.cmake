# The components tools and gui.

# The command-line tools of every package, and what they load from ../lib.
set(GPROF_TOOLS)
foreach(tool gprof-collect gprof-analyze gprof-replay)
  if(TARGET ${tool})
    list(APPEND GPROF_TOOLS ${tool})
  endif()
endforeach()
set(GPROF_TOOL_PARTS)
if(GPROF_HAVE_CUDA)
  set(GPROF_TOOL_PARTS gprof-inject gprof-measure)
endif()
set(GPROF_EXAMPLES ../tests/recordings/tour.gprof ../kernels-under-test/tour.cu
                   ../kernels-under-test/example.cuh)

# gprof-collect looks for ../lib from its real path. A private folder keeps the injected library
# and the replay program off the paths, and bin/ gets links.
set(private_folder lib/gprof-cuda)
set(GPROF_ZSH_COMPLETIONS ${CMAKE_INSTALL_DATADIR}/zsh/site-functions
    CACHE STRING "Where zsh's completions are installed")

find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  message(STATUS "Python 3.9 was not found: man pages and shell completion will not be made.")
endif()

function(gprof_install_manual program component)
  set(sources ${CMAKE_CURRENT_SOURCE_DIR}/manual)
  set(made ${CMAKE_CURRENT_BINARY_DIR}/manual)
  file(GLOB generator ${sources}/*.py)
  add_custom_command(OUTPUT ${made}/${program}.1.gz ${made}/${program} ${made}/_${program}
    COMMAND Python3::Interpreter -B ${sources}/generate.py $<TARGET_FILE:${program}> ${made}
    DEPENDS ${program} ${generator} ${sources}/${program}.1.in)
  add_custom_target(${program}-manual DEPENDS ${made}/${program}.1.gz)
  add_dependencies(installable ${program}-manual)
  install(FILES ${made}/${program}.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1
          COMPONENT ${component})
  install(FILES ${made}/${program} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
          COMPONENT ${component})
  install(FILES ${made}/_${program} DESTINATION ${GPROF_ZSH_COMPLETIONS} COMPONENT ${component})
endfunction()

function(gprof_install_program program component)
  add_dependencies(installable ${program})
  install(TARGETS ${program} DESTINATION ${private_folder}/bin COMPONENT ${component})
  # Relative, so that the prefix can be moved.
  file(RELATIVE_PATH target ${CMAKE_INSTALL_FULL_BINDIR}
       ${CMAKE_INSTALL_PREFIX}/${private_folder}/bin/${program})
  file(CREATE_LINK ${target} ${CMAKE_CURRENT_BINARY_DIR}/${program} SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${program} TYPE BIN COMPONENT ${component})
  if(Python3_FOUND)
    gprof_install_manual(${program} ${component})
  endif()
endfunction()

# These libraries are compiled in, and their licences ask that their notices go with the programs.
# Further arguments go to install().
function(gprof_install_notices folder component)
  foreach(package libcli11-dev libfmt-dev libiberty-dev libicu-dev libsqlite3-dev libutf8proc-dev
          libxxhash-dev libzstd-dev nlohmann-json3-dev rapidjson-dev zlib1g-dev libdw-dev liblzma-dev
          libbz2-dev)
    set(notice /usr/share/doc/${package}/copyright)
    if(GPROF_PORTABLE AND NOT EXISTS ${notice})
      message(WARNING "${notice} is missing: add that notice before you pass the packages on.")
    endif()
    install(FILES ${notice} OPTIONAL RENAME ${package}
            DESTINATION ${folder}/third-party COMPONENT ${component} ${ARGN})
  endforeach()
  # Some notices, such as libdw's, only point to their licences' texts.
  if(GPROF_PORTABLE)
    install(FILES /usr/share/common-licenses/LGPL-3 /usr/share/common-licenses/GPL-3 OPTIONAL
            DESTINATION ${folder}/third-party COMPONENT ${component} ${ARGN})
  endif()
endfunction()

if(GPROF_PORTABLE)
  add_library(gprof_no_icu_data STATIC no_icu_data.cpp)
  target_include_directories(gprof_no_icu_data SYSTEM PRIVATE ${ICU_INCLUDE_DIR})
  set_property(TARGET ICU::uc APPEND PROPERTY INTERFACE_LINK_LIBRARIES gprof_no_icu_data)
  # Qt must go on using its own copies, and ICU's real tables.
  set_property(TARGET ICU::uc APPEND PROPERTY INTERFACE_LINK_OPTIONS
    LINKER:--exclude-libs=libgprof_no_icu_data.a:libicuuc.a:libsqlite3.a:libz.a)
endif()

function(gprof_link_portably)
  if(GPROF_PORTABLE)
    set_property(TARGET ${ARGN} APPEND PROPERTY LINK_OPTIONS -static-libstdc++)
  endif()
endfunction()

gprof_link_portably(${GPROF_TOOLS} ${GPROF_TOOL_PARTS})
foreach(tool IN LISTS GPROF_TOOLS)
  gprof_install_program(${tool} tools)
endforeach()
install(TARGETS ${GPROF_TOOL_PARTS} DESTINATION ${private_folder}/lib COMPONENT tools)

foreach(output report summary diff)
  set(schema ${CMAKE_CURRENT_BINARY_DIR}/${output}.schema.json)
  add_custom_command(OUTPUT ${schema} COMMAND gprof-analyze schema ${output} > ${schema}
    DEPENDS gprof-analyze)
  add_custom_target(${output}-schema DEPENDS ${schema})
  add_dependencies(installable ${output}-schema)
  install(FILES ${schema} DESTINATION ${CMAKE_INSTALL_DATADIR}/gprof-cuda/schemas COMPONENT tools)
endforeach()

install(FILES ${GPROF_EXAMPLES} DESTINATION ${CMAKE_INSTALL_DATADIR}/gprof-cuda/examples
        COMPONENT tools)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE licences/tools/copyright
        TYPE DOC COMPONENT tools)
install(DIRECTORY ../docs TYPE DOC COMPONENT tools)
# What the manual links to.
install(FILES ../kernels-under-test/tour.cu ../kernels-under-test/transpose.cu
              ../kernels-under-test/training_step.py
              ../kernels-under-test/example.cuh ../kernels-under-test/gallery.cuh
        DESTINATION ${CMAKE_INSTALL_DOCDIR}/kernels-under-test COMPONENT tools)
gprof_install_notices(${CMAKE_INSTALL_DOCDIR} tools)

if(TARGET gprof-gui)
  gprof_install_program(gprof-gui gui)
  target_link_options(gprof-gui PRIVATE ${GPROF_GUI_LINK_OPTIONS})  # from cmake/Glibc228.cmake
  set(data ${CMAKE_INSTALL_DATADIR})
  install(FILES desktop/gprof-gui.desktop DESTINATION ${data}/applications COMPONENT gui)
  install(FILES desktop/gprof-cuda.xml DESTINATION ${data}/mime/packages COMPONENT gui)
  install(FILES desktop/gprof-cuda.svg DESTINATION ${data}/icons/hicolor/scalable/apps
          COMPONENT gui)
  install(FILES ../gui/LICENSE licences/gui/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR}-gui
          COMPONENT gui)
  gprof_install_notices(${CMAKE_INSTALL_DOCDIR}-gui gui)
endif()
