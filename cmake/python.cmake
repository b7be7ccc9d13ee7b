# The Python package: `cmake --install` lays out what the wheel holds. The extension, the command
# and JAX all use one shared library, so that LLVM is there once.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

# The layers that define the public functions come as objects, since nothing in an archive is exported.
add_library(frit_library SHARED $<TARGET_OBJECTS:frit_base> $<TARGET_OBJECTS:frit_runtime>
            $<TARGET_OBJECTS:frit_compiler> $<TARGET_OBJECTS:frit_pjrt>)
target_link_libraries(frit_library PRIVATE frit_compiler)
frit_export(frit_library "runtime;compiler" GetPjrtApi)
set_target_properties(frit_library PROPERTIES OUTPUT_NAME frit)

Python_add_library(frit_extension MODULE python/frit/_native.c)
target_compile_definitions(frit_extension PRIVATE Py_LIMITED_API=0x030b0000 PY_SSIZE_T_CLEAN)
target_link_libraries(frit_extension PRIVATE frit_library)
set_target_properties(frit_extension PROPERTIES OUTPUT_NAME _native SUFFIX .abi3.so)

add_executable(frit_command src/cli/main.c $<TARGET_OBJECTS:frit_cli>)
target_link_libraries(frit_command frit_library PkgConfig::CJSON m)
set_target_properties(frit_command PROPERTIES OUTPUT_NAME frit RUNTIME_OUTPUT_DIRECTORY package)
set_target_properties(frit_extension frit_command PROPERTIES INSTALL_RPATH $ORIGIN)

install(TARGETS frit_library frit_extension frit_command DESTINATION frit)
install(DIRECTORY python/frit python/jax_plugins DESTINATION .
        PATTERN *.c EXCLUDE PATTERN __pycache__ EXCLUDE)
# Debian has no archive of cJSON, so the command gets a copy of its library.
file(REAL_PATH ${CJSON_LINK_LIBRARIES} cjson)
install(FILES ${cjson} DESTINATION frit RENAME libcjson.so.1)

if(SKBUILD)
  install(PROGRAMS python/scripts/frit DESTINATION ${SKBUILD_SCRIPTS_DIR})
  # The terms of what is linked in, where the system keeps them as Debian does.
  foreach(package llvm-19-dev libcjson-dev libxxhash-dev libzstd-dev zlib1g-dev)
    install(FILES /usr/share/doc/${package}/copyright DESTINATION ${SKBUILD_METADATA_DIR}/licenses
            RENAME ${package}.txt OPTIONAL)
  endforeach()
endif()

if(FRIT_TESTS)
  set(site ${CMAKE_BINARY_DIR}/site)
  add_test(NAME python_install COMMAND ${CMAKE_COMMAND} --install ${CMAKE_BINARY_DIR} --prefix ${site})
  set_tests_properties(python_install PROPERTIES FIXTURES_SETUP site)
  file(GLOB tests CONFIGURE_DEPENDS tests/python/*_test.py)
  foreach(test ${tests})
    get_filename_component(name ${test} NAME_WE)
    add_test(NAME python_${name} COMMAND ${CMAKE_SOURCE_DIR}/tests/vulkan/validated
             ${Python_EXECUTABLE} -B -m pytest ${test})
    set_tests_properties(python_${name} PROPERTIES FIXTURES_REQUIRED site ENVIRONMENT PYTHONPATH=${site})
  endforeach()
endif()
