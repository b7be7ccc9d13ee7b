# What `make install` gives. In a build of the Python package, only `--component frit` installs it.
if(SKBUILD)
  return()
endif()
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(component COMPONENT frit)
if(FRIT_PYTHON)
  list(APPEND component EXCLUDE_FROM_ALL)
endif()

# Installs the shared library frit_PART_shared as frit::PART, with its header and frit-PART.pc.
function(frit_install part description)
  # Until 1.0, each minor version may change the layout of structs.
  set_target_properties(frit_${part}_shared PROPERTIES EXPORT_NAME ${part} VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  install(TARGETS frit_${part}_shared EXPORT frit ${component}
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(FILES include/frit/${part}.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/frit ${component})
  # Relative paths let the installed tree be moved.
  file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  file(WRITE ${CMAKE_BINARY_DIR}/frit-${part}.pc
       "libdir=\${pcfiledir}/..\nincludedir=\${pcfiledir}/${headers}\n\n"
       "Name: frit-${part}\nDescription: ${description}\nVersion: ${PROJECT_VERSION}\n"
       "Cflags: -I\${includedir}\nLibs: -L\${libdir} -lfrit_${part}\nLibs.private: -lm -pthread\n")
  install(FILES ${CMAKE_BINARY_DIR}/frit-${part}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
          ${component})
endfunction()

frit_install(runtime "Loads and calls modules compiled by Frit")
set_target_properties(frit_runtime_static PROPERTIES EXPORT_NAME runtime_static)
install(TARGETS frit_runtime_static EXPORT frit ${component}
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

if(TARGET frit_compiler)
  add_library(frit_compiler_shared SHARED $<TARGET_OBJECTS:frit_base> $<TARGET_OBJECTS:frit_runtime>
              $<TARGET_OBJECTS:frit_compiler>)
  target_link_libraries(frit_compiler_shared PRIVATE frit_compiler)
  set_target_properties(frit_compiler_shared PROPERTIES OUTPUT_NAME frit_compiler
                        LIBRARY_OUTPUT_DIRECTORY lib)
  frit_export(frit_compiler_shared "runtime;compiler" "")
  frit_install(compiler "Frit's compiler of tensor programs, with its runtime")
  install(TARGETS frit ${component})
  install(FILES docs/frit.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 ${component})
endif()

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/frit)
install(EXPORT frit NAMESPACE frit:: FILE fritConfig.cmake DESTINATION ${package} ${component})
write_basic_package_version_file(fritConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_BINARY_DIR}/fritConfigVersion.cmake DESTINATION ${package} ${component})

if(FRIT_TESTS AND NOT FRIT_SANITIZE AND TARGET frit_compiler)
  add_test(NAME runtime_install_test
           COMMAND ${CMAKE_SOURCE_DIR}/tests/runtime/install_test.sh ${CMAKE_BINARY_DIR})
endif()
